package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/engine"
)

// standardStream names standard input or output in place of a file.
const standardStream = "-"

// readFile reads a file that the user named, or standard input.
func (s *session) readFile(file string) ([]byte, error) {
	if file == standardStream {
		return s.await(func() ([]byte, error) { return io.ReadAll(s.stdin) })
	}
	data, err := os.ReadFile(s.path(file))
	if err != nil {
		return nil, engine.NewError(engine.InvalidArgument, "Check the path. A relative one starts in the root.",
			fmt.Sprintf("reading %s: %v", file, cause(err)))
	}
	return data, nil
}

// unwritable is the error for a file that the user named, and that cannot be written.
func unwritable(file string, err error) error {
	return engine.NewError(engine.InvalidArgument, "Name a file in a directory that you can write to.",
		fmt.Sprintf("writing %s: %v", file, cause(err)))
}

// cause drops the operation and the path from a file's error, for a message that names the file itself.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

// path resolves a file that the user named, as if the program had started in the root.
func (a *app) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.dir, name)
}
