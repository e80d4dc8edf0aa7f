package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// maxFileSize keeps a stray dump or archive out of the server's memory and out of every stored plan.
const maxFileSize = 64 << 20

// Load returns the file at name, or nil if there is none that a specification may see.
func (t *Tree) Load(name string) (*Entry, error) {
	if e, proposed := t.overlay[name]; proposed {
		return e, nil
	}
	if e, ok := t.met[name]; ok {
		return e, nil
	}
	location, info, err := t.locate(name)
	if err != nil || info == nil {
		return nil, err
	}
	if info.Size() > maxFileSize {
		return nil, invalidFile(snapshot.Rel(t.dir, name), 1, "Split the file, or keep it out of the specification.",
			fmt.Sprintf("the file is larger than %d MiB", maxFileSize>>20))
	}
	e := t.cache[name]
	if e == nil || !e.current(info) {
		readAt := time.Now()
		data, err := os.ReadFile(location)
		if absent(err) {
			return nil, nil
		} else if err != nil {
			return nil, t.unreadable(name, err)
		}
		e = t.NewEntry(name, data)
		e.info = info
		e.readAt = readAt
	}
	t.met[name] = e
	return e, nil
}

// locate follows links to where a regular file really is. The status is nil if it is absent or hidden.
// A link that cannot be followed is an error: leaving its file out would plan to destroy what it declares.
func (t *Tree) locate(name string) (string, fs.FileInfo, error) {
	dir := path.Dir(name)
	if _, ok := t.dirs[dir]; !ok {
		t.dirs[dir] = realpath.Of(t.onDisk(dir))
	}
	location := filepath.Join(t.dirs[dir], path.Base(name))
	info, err := os.Lstat(location)
	if absent(err) {
		return "", nil, nil
	}
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		location = realpath.Of(location)
		info, err = os.Stat(location)
	}
	switch {
	case err != nil:
		return "", nil, t.unreadable(name, err)
	case !info.Mode().IsRegular():
		return "", nil, nil
	case !t.open && !realpath.Within(t.module, location):
		return "", nil, invalidFile(snapshot.Rel(t.dir, name), 1, "Copy the file into the module, or remove the link.",
			"a link leads outside the "+t.layout.Name()+" module, and is not followed")
	case t.hidden(location):
		return "", nil, nil
	}
	return location, info, nil
}

// hidden reports whether a resolved path is excluded, or lies in any root's state or in version control.
func (t *Tree) hidden(location string) bool {
	for part := range strings.SplitSeq(strings.TrimPrefix(location, t.module), string(filepath.Separator)) {
		if strings.EqualFold(part, ".plangate") || strings.EqualFold(part, ".git") {
			return true
		}
	}
	return slices.ContainsFunc(t.exclude, func(excluded string) bool {
		// Some file systems ignore case.
		return realpath.Within(strings.ToLower(excluded), strings.ToLower(location))
	})
}

// base returns the file that a proposal for the root-relative path would replace, or nil.
func (t *Tree) base(rel string) (*Entry, error) {
	name := path.Join(t.dir, rel)
	location := t.onDisk(name)
	info, err := os.Lstat(location)
	switch {
	case realpath.Of(location) != location:
		return nil, badPath(t.layout, rel, "it goes through a link")
	case t.hidden(location):
		return nil, badPath(t.layout, rel, "it belongs to the state or to a policy")
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil || !info.Mode().IsRegular():
		return nil, badPath(t.layout, rel, "a regular file cannot be written there")
	}
	return t.Load(name)
}

func (t *Tree) onDisk(name string) string {
	name = filepath.FromSlash(name)
	if t.open && filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(t.module, name)
}

func (t *Tree) unreadable(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return invalidFile(snapshot.Rel(t.dir, name), 1, "Make it readable, or remove it.", "cannot be read: "+err.Error())
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }
