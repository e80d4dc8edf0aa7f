package source

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Tree is a module's files as one read sees them: those on disk, with any proposed ones in their place.
// Its paths are relative to the module, with slashes.
type Tree struct {
	layout Layout
	// open is set for an OpenLayout.
	open bool
	// module and exclude are absolute, with links resolved.
	module  string
	exclude []string
	dir     string
	// overlay holds the proposed files, and nil for those to remove.
	overlay map[string]*Entry

	// cache holds the files on disk that the last read met, and met those that this one has.
	cache, met map[string]*Entry
	kept       map[string]snapshot.File
	// dirs remembers where each directory really is.
	dirs map[string]string
	// unresolved says why some imports are not in the snapshot.
	unresolved []fault.Diagnostic
}

// Root returns the root's place within the module, such as "." or "envs/prod".
func (t *Tree) Root() string { return t.dir }

// Keep puts a file into the snapshot, and reports whether it was not there yet.
func (t *Tree) Keep(e *Entry) (added bool, err error) {
	if e.Err != nil {
		return false, e.Err
	}
	if _, kept := t.kept[e.Path]; kept {
		return false, nil
	}
	t.kept[e.Path] = e.File
	return true, nil
}

// List returns the names in dir, on disk or proposed, sorted.
func (t *Tree) List(dir string) ([]string, error) {
	listing, err := os.ReadDir(t.onDisk(dir))
	if err != nil && !absent(err) {
		return nil, t.unreadable(dir, err)
	}
	var names []string
	for _, item := range listing {
		names = append(names, item.Name())
	}
	for proposed := range t.overlay {
		if path.Dir(proposed) == dir {
			names = append(names, path.Base(proposed))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Glob returns the paths, on disk or proposed, that match a pattern. Both are relative to dir.
// A malformed pattern matches nothing.
func (t *Tree) Glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(t.onDisk(dir)), pattern)
	for proposed := range t.overlay {
		name := snapshot.Rel(dir, proposed)
		if matches, _ := path.Match(pattern, name); matches && fs.ValidPath(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// collect returns the files that the layout keeps.
func (t *Tree) collect() ([]snapshot.File, error) {
	if info, err := os.Stat(t.onDisk(t.dir)); err != nil || !info.IsDir() {
		return nil, fault.New(fault.InvalidSpec, "Name the directory that holds the specification with -C.",
			"the root %s is not a directory that can be read", t.onDisk(t.dir))
	}
	if err := t.layout.Collect(t); err != nil {
		return nil, err
	}
	return t.files(), nil
}

func (t *Tree) files() []snapshot.File { return slices.Collect(maps.Values(t.kept)) }
