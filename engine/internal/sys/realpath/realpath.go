package realpath

import (
	"os"
	"path/filepath"
	"strings"
)

// Of makes a path absolute and follows the links in as much of it as exists.
// As for the system, a .. after a link leads up from the link's target.
func Of(path string) string {
	if !filepath.IsAbs(path) {
		if dir, err := os.Getwd(); err == nil {
			path = Under(dir, path)
		}
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	dir, last := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if dir == "" || last == "" {
		return filepath.Clean(path)
	}
	return filepath.Join(Of(dir), last)
}

// Under starts a relative path at dir. Unlike filepath.Join, it keeps a .. that may follow a link.
func Under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// Within reports whether path is dir or lies beneath it, going by their spelling alone.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
