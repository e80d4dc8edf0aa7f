package source

import (
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// Reader takes snapshots of one root, reading again only the files that changed. It is safe for concurrent use.
type Reader struct {
	layout  Layout
	root    string
	exclude []string

	mu    sync.Mutex
	cache map[string]*Entry  // guarded by mu; the files on disk that the last read met
	last  *snapshot.Snapshot // guarded by mu

	// lookedUp has a lock of its own, so that a large file keeps no Read waiting.
	lookedUp lookupCache
}

// NewReader returns a reader of root. The excluded files and directories, such as the
// state and the policies, are never read and cannot be proposed.
func NewReader(layout Layout, root string, exclude ...string) *Reader {
	exclude = slices.DeleteFunc(slices.Clone(exclude), func(path string) bool { return path == "" })
	return &Reader{layout: layout, root: root, exclude: exclude}
}

// Read returns the source as it is now: the same snapshot as last time, if nothing changed.
func (r *Reader) Read() (*snapshot.Snapshot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.newTree()
	files, err := t.collect()
	r.cache = t.met
	if err != nil {
		return nil, err
	}
	if r.last == nil || r.last.Dir != t.dir || !holds(r.last, files) {
		r.last = snapshot.New(t.dir, files)
	}
	return r.last, nil
}

// Propose returns the source as it would be with those files written, or removed where
// nil, and the edits that would make it so. Paths are relative to the root.
func (r *Reader) Propose(files map[string]*string) (*snapshot.Snapshot, []snapshot.Edit, error) {
	if len(files) == 0 {
		current, err := r.Read()
		return current, nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.newTree()
	edits, err := t.propose(files)
	if err != nil {
		return nil, nil, err
	}
	proposed, err := t.collect()
	if err != nil {
		return nil, nil, err
	}
	next := snapshot.New(t.dir, proposed)
	if err := r.checkUsed(next, edits); err != nil {
		return nil, nil, err
	}
	return next, edits, nil
}

// checkUsed refuses an edit to a file that is no part of the specification. No plan
// would show its effect, and the file may be another root's, or a policy.
func (r *Reader) checkUsed(proposed *snapshot.Snapshot, edits []snapshot.Edit) error {
	var before *Tree
	for _, edit := range edits {
		name := path.Join(proposed.Dir, edit.Path)
		if _, used := proposed.File(name); used || path.Dir(edit.Path) == "." {
			continue
		}
		if before == nil {
			before = r.newTree()
			_, _ = before.collect() // The proposal may be what mends it; what was reached is enough.
		}
		if _, used := before.kept[name]; !used || edit.Text != nil {
			if before.open {
				return badPath(r.layout, edit.Path, "no module block has its directory as source")
			}
			return badPath(r.layout, edit.Path, "the specification does not import its package")
		}
	}
	return nil
}

func (r *Reader) newTree() *Tree {
	root := realpath.Of(r.root)
	t := &Tree{
		layout: r.layout,
		module: r.layout.ModuleDir(root),
		dir:    ".",
		cache:  r.cache,
		met:    map[string]*Entry{},
		kept:   map[string]snapshot.File{},
		dirs:   map[string]string{},
	}
	_, t.open = r.layout.(OpenLayout)
	if rel, err := filepath.Rel(t.module, root); err == nil {
		t.dir = filepath.ToSlash(rel)
	}
	for _, excluded := range r.exclude {
		// A state kept in the root itself, or above it, cannot hide the root.
		excluded = realpath.Of(excluded)
		if !realpath.Within(excluded, root) {
			t.exclude = append(t.exclude, excluded)
		}
	}
	return t
}

func holds(s *snapshot.Snapshot, files []snapshot.File) bool {
	return len(files) == len(s.Files) && !slices.ContainsFunc(files, func(file snapshot.File) bool {
		held, _ := s.File(file.Path)
		return held.Hash != file.Hash
	})
}
