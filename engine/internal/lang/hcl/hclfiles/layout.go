package hclfiles

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/hcl/outline"
	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// Layout is OpenTofu's source.OpenLayout.
type Layout struct{}

// Name returns "HCL".
func (Layout) Name() string { return "HCL" }

// Extension returns ".tf".
func (Layout) Extension() string { return ".tf" }

// IsSource accepts .tf and .tofu files, in either syntax.
func (Layout) IsSource(name string) bool { return IsSource(name) }

// ModuleDir returns the root itself, which has its own lock file.
func (Layout) ModuleDir(root string) string { return realpath.Of(root) }

// Scan finds the module blocks whose source is a plain string. An evaluation asks for the others itself.
func (Layout) Scan(text []byte) source.Head {
	var head source.Head
	if !bytes.Contains(text, []byte("module")) || !bytes.Contains(text, []byte("source")) {
		return head
	}
	for _, block := range outline.Of(text) {
		if block.Name != "module" {
			continue
		}
		if written, ok := block.Literal("source"); ok {
			head.Imports = append(head.Imports, source.Import{Path: written, Line: block.Line, Column: 1})
		}
	}
	return head
}

// Collect keeps the root's source and variable files, OpenTofu's lock file, and the modules.
func (l Layout) Collect(tree *source.Tree) error {
	names, err := tree.List(".")
	if err != nil {
		return err
	}
	for _, name := range names {
		if !isAutoVariables(name) && name != LockPath {
			continue
		}
		if _, err := keep(tree, name); err != nil {
			return err
		}
	}
	manifest, err := keep(tree, ManifestPath)
	if err != nil {
		return err
	}
	dirs := []string{"."}
	if manifest != nil {
		dirs = append(dirs, ParseManifest(manifest.Data).unscannedDirs()...)
	}
	return collectDirs(tree, dirs)
}

// CollectDir keeps a module, and the local modules that it calls.
func (Layout) CollectDir(tree *source.Tree, dir string) error {
	return collectDirs(tree, []string{dir})
}

// mostModules ends a walk through a link that leads to its own directory.
const mostModules = 10_000

func collectDirs(tree *source.Tree, dirs []string) error {
	seen := map[string]bool{}
	for ; len(dirs) > 0 && len(seen) < mostModules; dirs = dirs[1:] {
		dir := dirs[0]
		if seen[dir] {
			continue
		}
		seen[dir] = true
		names, err := tree.List(dir)
		if err != nil {
			return err
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return !IsSource(name) }) {
			file, err := keep(tree, path.Join(dir, name))
			if err != nil {
				return err
			}
			dirs = append(dirs, localCalls(file, dir)...)
		}
	}
	return nil
}

func localCalls(file *source.Entry, dir string) []string {
	if file == nil {
		return nil
	}
	var dirs []string
	for _, call := range file.Imports {
		if IsLocal(call.Path) {
			dirs = append(dirs, LocalDir(dir, call.Path))
		}
	}
	return dirs
}

// keep puts a file into the snapshot and returns it, or returns nil if there is none.
func keep(tree *source.Tree, name string) (*source.Entry, error) {
	file, err := tree.Load(name)
	if err != nil || file == nil {
		return nil, err
	}
	_, err = tree.Keep(file)
	return file, err
}

// OwnFileProblem accepts the source files in and beneath the root, but for the installed modules'.
func (Layout) OwnFileProblem(rel string) string {
	if IsSource(rel) && !path.IsAbs(rel) && !isHidden(rel) {
		return ""
	}
	return "is not a .tf file inside the root and outside .terraform; variable files are not shown"
}

// ProposalProblem accepts source files and files of data, but never a variable file, a state or a lock file.
func (Layout) ProposalProblem(rel string) string {
	switch {
	case isHidden(rel):
		return "it is hidden, or inside a hidden directory such as .terraform"
	case !IsSource(rel) && (source.IsAnySource(rel) || IsPrivate(rel)):
		return "it is not a .tf or .tofu file"
	case strings.Contains(rel, "~"):
		return "a name with ~ may be another's alias on Windows"
	}
	return ""
}

// isHidden reports whether any part of a path starts with a dot, as ".." does.
func isHidden(name string) bool { return strings.Contains("/"+name, "/.") }
