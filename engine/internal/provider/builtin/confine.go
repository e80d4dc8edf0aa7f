package builtin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// reserved are the names of what plangate reads its instructions from or keeps its records in,
// and of the directory whose hooks git runs.
var reserved = []string{".plangate", "cue.mod", "plangate.lock.json", ".git"}

// confinement says which files builtin_file may touch.
type confinement struct {
	root string
	// protected paths are absolute or relative to the root. Empty ones are ignored.
	protected []string
}

// check returns a path in its cleanest spelling, or says why no file may have it.
func (c confinement) check(path string) (string, error) {
	clean := filepath.Clean(path)
	namesDirectory := clean == "." || path != "" && os.IsPathSeparator(path[len(path)-1])
	if !filepath.IsLocal(path) || namesDirectory || strings.ContainsRune(path, 0) {
		return "", fmt.Errorf("%q does not name a file inside the root; give a relative path that stays inside it",
			path)
	}
	// Names are compared without case, as macOS and Windows compare them.
	names := strings.Split(strings.ToLower(clean), string(filepath.Separator))
	if runtime.GOOS == "windows" && slices.ContainsFunc(names, isWindowsAlias) {
		return "", fmt.Errorf("%q may be another file's alias on Windows; choose another path", path)
	}
	isReserved := func(name string) bool { return slices.Contains(reserved, name) || strings.HasSuffix(name, ".cue") }
	if slices.ContainsFunc(names, isReserved) || c.protects(clean) || c.isOpenTofus(clean) {
		return "", fmt.Errorf("%q is part of the specification, its state or its repository; choose another path", path)
	}
	return clean, nil
}

// isOpenTofus reports whether a path is part of an OpenTofu root, or holds its secrets.
// A CUE root may write such files, for an OpenTofu root beneath it.
func (c confinement) isOpenTofus(clean string) bool {
	name := strings.ToLower(filepath.ToSlash(clean))
	isSpecial := hclfiles.IsSource(name) || hclfiles.IsPrivate(name) || strings.Contains("/"+name, "/.terraform/")
	return isSpecial && hclfiles.IsRoot(c.root, c.protected...)
}

func isWindowsAlias(name string) bool {
	return strings.Contains(name, "~") || strings.HasSuffix(name, ".") || strings.HasSuffix(name, " ")
}

// protects reports whether a clean path is a protected one or lies beneath one.
func (c confinement) protects(clean string) bool {
	root := realpath.Of(c.root)
	return slices.ContainsFunc(c.protected, func(protected string) bool {
		if protected == "" {
			return false
		}
		within, err := filepath.Rel(root, realpath.Of(realpath.Under(root, protected)))
		return err == nil && filepath.IsLocal(within) &&
			realpath.Within(strings.ToLower(within), strings.ToLower(clean))
	})
}

// place is where a permitted file is or would be.
type place struct {
	root *os.Root
	path string
	info fs.FileInfo // nil when there is no file
}

// visit runs use on a permitted path. No link is followed, since one inside the root could still lead to the state.
func (c confinement) visit(path string, use func(place) error) error {
	clean, err := c.check(path)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(c.root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	at := place{root: root}
	for name := range strings.SplitSeq(clean, string(filepath.Separator)) {
		at.path = filepath.Join(at.path, name)
		at.info, err = root.Lstat(at.path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return use(place{root: root, path: clean})
		case err != nil:
			return err
		case at.info.Mode()&fs.ModeSymlink != 0:
			return fmt.Errorf("%q is a symbolic link, which is never followed; remove it or choose another path",
				at.path)
		}
	}
	if !at.info.Mode().IsRegular() {
		return fmt.Errorf("%q is not a regular file; remove it or choose another path", at.path)
	}
	return use(at)
}
