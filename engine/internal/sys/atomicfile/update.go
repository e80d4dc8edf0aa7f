package atomicfile

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
)

// Update is Write for a file that people also edit. It makes the directory, and keeps an existing file's mode.
// It leaves a file alone that has this content already.
func Update(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return Write(path, data, mode)
}
