//go:build unix

package realpath

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOfFollowsLinksAsFarAsThePathExists(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(err, os.MkdirAll(dir+"/far/deep", 0o700), os.Symlink("far/deep", dir+"/link")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for path, want := range map[string]string{
		".": "", "link": "/far/deep", "link/new/file": "/far/deep/new/file", "link/../new": "/far/new", dir + "/link/": "/far/deep", "new/../far": "/far",
	} {
		if got := Of(path); got != dir+want {
			t.Errorf("Of(%q) = %s, want %s", path, got, dir+want)
		}
	}
}
