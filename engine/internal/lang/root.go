package lang

import (
	"path/filepath"

	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Root is the directory that holds one specification. It is safe for concurrent use.
type Root struct {
	*source.Reader
	Language Language

	dir string
	// typed is the directory as the user wrote it, for messages.
	typed string
}

// NewRoot returns the root at the absolute path dir. Nothing at or beneath an excluded path is source.
func NewRoot(language Language, dir, typed string, exclude ...string) *Root {
	return &Root{Reader: source.NewReader(language, dir, exclude...), Language: language, dir: dir, typed: typed}
}

// Dir returns the root's absolute path.
func (r *Root) Dir() string { return r.dir }

// Absolute resolves a path from a root's directory. No path stays none.
func Absolute(root, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}

// Module returns the directory of the module that the root is in now, and where its generated files go.
func (r *Root) Module() (dir, generated string) {
	dir = r.Language.ModuleDir(r.dir)
	return dir, r.Language.GeneratedDir(dir)
}

// IsSource reports whether a file of that name is written in the root's language.
func (r *Root) IsSource(path string) bool { return r.Language.IsSource(path) }

// StatePath returns where the root's settings put the state. It is "" if they do not say, or cannot be read.
func (r *Root) StatePath() string {
	src, err := r.Read()
	if err != nil {
		return ""
	}
	return r.Language.StatePath(src)
}

// ChangedSince lists the edited files that are no longer as the edits found them.
func (r *Root) ChangedSince(edits []snapshot.Edit) []string { return source.CheckEdits(r.dir, edits) }

// CheckNotEmpty refuses source that has no file in the root.
func (r *Root) CheckNotEmpty(src *snapshot.Snapshot) error {
	shown := filepath.Clean(r.typed)
	if shown == "." {
		shown = r.dir
	}
	return r.Language.CheckNotEmpty(src, r.dir, shown)
}

// Located rewrites a mistake in the specification to name its places as the user would open them.
func (r *Root) Located(err error) error { return Located(err, r.typed) }

// ExplainProposal lets the language correct its advice about a mistake in files that are not on disk.
func (r *Root) ExplainProposal(mistake error, drafts []snapshot.Draft, providers []Package) error {
	if len(drafts) == 0 || !fault.Is(mistake, fault.InvalidSpec) {
		return mistake
	}
	proposed, err := r.Propose(drafts)
	if err != nil {
		return mistake
	}
	return r.Language.ExplainProposal(mistake, Input{Source: proposed.Source, Providers: providers}, proposed.Before)
}
