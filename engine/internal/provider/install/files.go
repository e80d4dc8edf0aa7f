package install

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
	"github.com/plangate/plangate/engine/internal/sys/ctime"
)

// WriteFile replaces a file in one step, so that a running server never reads half of it.
// It leaves a file alone that has this content already.
func WriteFile(path string, data []byte) error {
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
	return atomicfile.Write(path, data, mode)
}

// sameFile reports whether two looks at a path, either of which may have found nothing, saw the same content.
func sameFile(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return ctime.Same(a, b)
}

// settled reports whether a file is old enough for its next edit to get another timestamp.
func settled(info fs.FileInfo) bool {
	return info == nil || ctime.Settled(info, time.Now())
}
