package source

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// CheckEdits returns the paths of the edits whose files changed since they were proposed.
// A file that already is what its edit would make it, such as a buffer saved meanwhile, has not.
func CheckEdits(root string, edits []snapshot.Edit) []string {
	var changed []string
	root = realpath.Of(root)
	for _, edit := range edits {
		location := filepath.Join(root, filepath.FromSlash(edit.Path))
		var found, wanted string
		data, err := os.ReadFile(location)
		if err == nil {
			found = snapshot.Hash(data)
		}
		if edit.Text != nil {
			wanted = snapshot.Hash([]byte(*edit.Text))
		}
		unreadable := err != nil && !errors.Is(err, fs.ErrNotExist)
		if unreadable || realpath.Of(location) != location || (found != edit.BaseHash && found != wanted) {
			changed = append(changed, edit.Path)
		}
	}
	return changed
}

// WriteEdits makes all the edits or none.
// Each file is replaced in one step, so a reader never sees half of one.
// If someone has saved one of the files since the edits were proposed, the error is stale_plan.
func (r *Reader) WriteEdits(edits []snapshot.Edit) error {
	r.mu.Lock() // No snapshot of this process has only some of the edits.
	defer r.mu.Unlock()
	w := &writer{root: r.root}
	for _, edit := range edits {
		if problem := pathProblem(r.layout, edit.Path); problem != "" {
			return badPath(r.layout, edit.Path, problem)
		}
	}
	for _, edit := range edits {
		if CheckEdits(r.root, []snapshot.Edit{edit}) != nil {
			return cmp.Or(w.undo(), conflictError(edit.Path))
		}
		if err := w.inRoot(func(dir *os.Root) error { return w.write(dir, edit) }); err != nil {
			return fault.New(fault.StateError, "Let plangate write to the root, then apply the plan again.",
				"writing the proposed file %s: %w", edit.Path, errors.Join(err, w.undo()))
		}
	}
	return nil
}

// writer changes files and remembers how to change them back.
type writer struct {
	root    string
	reverse []func(*os.Root) error
}

func (w *writer) inRoot(do func(*os.Root) error) error {
	dir, err := os.OpenRoot(w.root)
	if err != nil {
		return err
	}
	return errors.Join(do(dir), dir.Close())
}

func (w *writer) undo() error {
	var failures []error
	for _, step := range slices.Backward(w.reverse) {
		failures = append(failures, w.inRoot(step))
	}
	return errors.Join(failures...)
}

func (w *writer) write(dir *os.Root, edit snapshot.Edit) error {
	mode := fs.FileMode(0o644)
	restore := func(dir *os.Root) error { return dir.Remove(edit.Path) }
	info, err := dir.Stat(edit.Path)
	switch {
	case err == nil:
		old, err := dir.ReadFile(edit.Path)
		if err != nil {
			return err
		}
		mode = info.Mode().Perm()
		restore = func(dir *os.Root) error { return atomicfile.WriteIn(dir, edit.Path, old, mode) }
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case edit.Text == nil:
		return nil
	}
	if err := w.change(dir, edit, mode); err != nil {
		return err
	}
	w.reverse = append(w.reverse, restore)
	return nil
}

func (w *writer) change(dir *os.Root, edit snapshot.Edit, mode fs.FileMode) error {
	if edit.Text == nil {
		return dir.Remove(edit.Path)
	}
	if err := w.makeDirs(dir, path.Dir(edit.Path)); err != nil {
		return err
	}
	return atomicfile.WriteIn(dir, edit.Path, []byte(*edit.Text), mode)
}

func (w *writer) makeDirs(dir *os.Root, name string) error {
	if _, err := dir.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := w.makeDirs(dir, path.Dir(name)); err != nil {
		return err
	}
	if err := dir.Mkdir(name, 0o755); err != nil {
		return err
	}
	w.reverse = append(w.reverse, func(dir *os.Root) error { return dir.Remove(name) })
	return nil
}
