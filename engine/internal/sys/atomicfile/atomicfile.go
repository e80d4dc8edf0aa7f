package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path, whose directory must exist.
// A link at path is replaced, not written through.
func Write(path string, data []byte, mode fs.FileMode) error {
	return replace(anywhere{}, path, data, mode)
}

// WriteIn is Write for a path that must not lead out of root.
func WriteIn(root *os.Root, path string, data []byte, mode fs.FileMode) error {
	return replace(root, path, data, mode)
}

func replace(files fileSystem, path string, data []byte, mode fs.FileMode) error {
	draftPath := filepath.Join(filepath.Dir(path), ".plangate-"+rand.Text())
	draft, err := files.OpenFile(draftPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close())
	if err == nil {
		err = files.Rename(draftPath, path)
	}
	if err != nil {
		return errors.Join(err, files.Remove(draftPath))
	}
	return nil
}

// fileSystem is the part of *os.Root that replace uses.
type fileSystem interface {
	OpenFile(path string, flag int, mode fs.FileMode) (*os.File, error)
	Rename(from, to string) error
	Remove(path string) error
}

// anywhere is the whole file system.
type anywhere struct{}

func (anywhere) OpenFile(path string, flag int, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag, mode)
}

func (anywhere) Rename(from, to string) error { return os.Rename(from, to) }

func (anywhere) Remove(path string) error { return os.Remove(path) }
