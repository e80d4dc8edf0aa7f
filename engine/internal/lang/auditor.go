package lang

import (
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Auditor is a Language whose roots take variables and files from outside their source. It tells the gate what
// no graph shows, from the text alone, so that the gate can ask before anything is evaluated.
type Auditor interface {
	// Settings picks, from the entries of an environment, those that set variables of the source.
	Settings(src *snapshot.Snapshot, environment []string) []snapshot.Setting
	// Ephemeral returns, for each ephemeral variable that the input sets, a setting with only the value that wins.
	Ephemeral(input Input) map[string]snapshot.Setting
	// Without takes the values of some variables out of an input's settings and variable files. It leaves the tags.
	Without(input Input, variables []string) Input
	// Audit compares proposed source with the root's. editsData says that a file of data is proposed too.
	Audit(current *snapshot.Snapshot, proposed Input, editsData bool) Audit
	// Variables describes the root's variables, by name.
	Variables(src *snapshot.Snapshot) map[string]Variable
	// IsPrivate reports whether a path with slashes names a file of secrets, such as a state or a variable file.
	IsPrivate(path string) bool
}

// Audit is what proposed files do beyond changing nodes. It errs on the side of finding too much.
type Audit struct {
	// Unreadable lists the files of which nothing can be said, because they are not valid JSON.
	Unreadable []Finding
	// Backends lists the blocks that change where the state is kept.
	Backends []Finding
	// Uninstalled lists the new calls of modules that init has not installed.
	Uninstalled []Finding
	// Exposed lists the variables that come to take a value from the operator, or stop being secret.
	Exposed []Finding
	// Reveals lists the calls that make a secret public, and whose arguments the files can change.
	Reveals []Finding
	// Outside lists the variables and files on which the effect of the edits depends.
	Outside []Finding
}

// Finding is a name in the source.
type Finding struct {
	Name string
	Pos  fault.Position
}

// Variable is what the gate has to know of a root's variable before a caller may set it.
type Variable struct {
	Secret bool
	// Configures is set if its value can reach the configuration of a provider.
	Configures bool
}

// Auditor returns the root's language as an Auditor, or nil if it is none.
func (r *Root) Auditor() Auditor {
	auditor, _ := r.Language.(Auditor)
	return auditor
}
