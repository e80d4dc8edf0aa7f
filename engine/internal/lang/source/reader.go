package source

import (
	"maps"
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
	return r.read(r.newTree())
}

func (r *Reader) read(t *Tree) (*snapshot.Snapshot, error) {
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

// Propose returns the source as it would be with the drafts written, and the edits that would make it so.
func (r *Reader) Propose(drafts []snapshot.Draft) (snapshot.Proposed, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.newTree()
	current, err := r.read(before)
	if len(drafts) == 0 {
		return snapshot.Proposed{Source: current, Before: current}, err
	}
	// The proposal may be what mends the root. Both trees see the same version of each file that both read.
	t := r.newTree()
	t.met = maps.Clone(before.met)
	proposed, err := t.propose(drafts)
	if err != nil {
		return snapshot.Proposed{}, err
	}
	files, err := t.collect()
	if err != nil {
		return snapshot.Proposed{}, err
	}
	proposed.Source = snapshot.New(t.dir, files)
	proposed.Before = current
	return proposed, r.checkUsed(before, proposed)
}

// checkUsed refuses an edit to a file that is no part of the specification. No plan
// would show its effect, and the file may be another root's, or a policy.
func (r *Reader) checkUsed(before *Tree, proposed snapshot.Proposed) error {
	for _, edit := range proposed.Edits {
		name := path.Join(proposed.Source.Dir, edit.Path)
		_, isUsed := proposed.Source.File(name)
		_, wasUsed := before.kept[name]
		isSource := r.layout.IsSource(name)
		switch {
		case isUsed, wasUsed && edit.Text == nil, isSource && path.Dir(edit.Path) == ".":
		case !isSource && before.open: // Only an evaluation tells which files its functions read.
		case !isSource:
			problem := "it is not a " + r.layout.Extension() + " file, and no source file embeds it"
			return badPath(r.layout, edit.Path, problem)
		case before.open:
			return badPath(r.layout, edit.Path, "no module block has its directory as source")
		default:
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
