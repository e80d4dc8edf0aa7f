package source

import (
	"os"
	"path/filepath"

	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// ModuleDir returns the nearest directory at or above root that holds cue.mod, or else root.
// The result is absolute, with links resolved.
func ModuleDir(root string) string {
	root = realpath.Of(root)
	for dir := root; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, "cue.mod")); err == nil && info.IsDir() {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return root
		}
	}
}
