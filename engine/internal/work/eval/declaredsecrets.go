package eval

import "github.com/plangate/plangate/engine/internal/model/values"

// DeclaredSecrets is what a node's configuration makes secret, where nothing counts as one for repeating another.
type DeclaredSecrets struct {
	// Paths lead into the node's object. An output that is secret has one empty path.
	Paths []values.Path
	// AsApplied is set when the configuration is the one that the record or output was written for.
	AsApplied bool
	// Same names the attributes that it sets to their recorded values, whether or not it is as applied.
	Same []string
}
