package planner

import (
	"fmt"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// words is how the messages about a root name what its language has.
type words struct {
	importing, anImport, moving, unprotected string
	// move spells the text that moves an object.
	move func(from, to addr.Addr) string
}

var dialectWords = map[lang.Dialect]words{
	lang.CUE: {
		importing: "$import", anImport: "$import", moving: "$from", unprotected: "$lifecycle: prevent_destroy: false",
		move: func(from, _ addr.Addr) string { return fmt.Sprintf("$from: %q", string(from)) },
	},
	lang.OpenTofu: {
		importing: "the import block", anImport: "an import block",
		moving: "a moved block", unprotected: "prevent_destroy = false",
		move: func(from, to addr.Addr) string {
			return fmt.Sprintf("a moved block with from = %s and to = %s", from, to)
		},
	},
}

// words returns those of the graph that was loaded last.
func (p *planner) words() words { return dialectWords[p.Baseline.graph.Dialect] }
