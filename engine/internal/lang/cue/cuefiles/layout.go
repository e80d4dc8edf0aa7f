package cuefiles

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/source"

	"github.com/plangate/plangate/engine/internal/lang/cue/cuemod"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// ModuleFile is the file that names a CUE module.
const ModuleFile = cuemod.File

// Layout is CUE's source.Layout.
type Layout struct{}

// Name returns "CUE".
func (Layout) Name() string { return "CUE" }

// Extension returns ".cue".
func (Layout) Extension() string { return ".cue" }

// IsSource reports whether path names a .cue file.
func (Layout) IsSource(path string) bool { return strings.HasSuffix(path, ".cue") }

// ModuleDir returns the nearest directory at or above root that holds cue.mod, or else root.
func (Layout) ModuleDir(root string) string {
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

// OwnFileProblem accepts the .cue files in and beneath the root, but for those in cue.mod.
func (l Layout) OwnFileProblem(rel string) string {
	parts := strings.Split(rel, "/")
	if l.IsSource(rel) && parts[0] != "" && parts[0] != "cue.mod" && !slices.Contains(parts, "..") {
		return ""
	}
	return "is not a .cue file inside the root and outside cue.mod"
}

// ProposalProblem accepts what CUE would read as a file of a package, and files of data.
func (l Layout) ProposalProblem(rel string) string {
	// Windows takes "CUE.mod." for cue.mod.
	isModuleDir := func(part string) bool { return strings.EqualFold(strings.TrimRight(part, ". "), "cue.mod") }
	switch {
	case !l.IsSource(rel) && (source.IsAnySource(rel) || isHidden(rel) || strings.Contains(rel, "~")):
		return "it is not a .cue file"
	case slices.ContainsFunc(strings.Split(rel, "/"), isModuleDir):
		return "it is inside cue.mod"
	case !l.IsSource(rel):
	case isHidden(rel) || !IsPackageFile(path.Base(rel)):
		return "CUE leaves hidden, _test and _tool files out of a package"
	}
	return ""
}

// IsPackageFile follows CUE's own rule, and leaves out editors' backup and lock files.
func IsPackageFile(name string) bool {
	switch {
	case strings.HasPrefix(name, "."), strings.HasPrefix(name, "_"), strings.HasPrefix(name, "~$"):
		return false
	case strings.HasSuffix(name, "_test.cue"), strings.HasSuffix(name, "_tool.cue"):
		return false
	}
	return strings.HasSuffix(name, ".cue")
}

// isHidden reports whether any part of a path starts with a dot.
func isHidden(path string) bool { return strings.Contains("/"+path, "/.") }
