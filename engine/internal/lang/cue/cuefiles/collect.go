package cuefiles

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/source"
)

// Collect keeps the module file, the root's package, and all that it imports and embeds.
func (Layout) Collect(tree *source.Tree) error {
	c := &collector{tree: tree, visited: map[packageKey]bool{}}
	module, err := tree.Load(ModuleFile)
	if err != nil {
		return err
	}
	if module != nil {
		c.modulePath = ModulePath(module.Data)
		if _, err := tree.Keep(module); err != nil {
			return err
		}
	}
	return c.addPackage(tree.Root(), "")
}

// collector follows imports and embeddings through a tree.
type collector struct {
	tree       *source.Tree
	modulePath string
	visited    map[packageKey]bool
}

type packageKey struct{ dir, name string }

// addPackage adds the files in dir that belong to the named package, or all of them for "".
func (c *collector) addPackage(dir, name string) error {
	if c.visited[packageKey{dir, name}] {
		return nil
	}
	c.visited[packageKey{dir, name}] = true
	names, err := c.tree.List(dir)
	if err != nil {
		return err
	}
	for _, file := range names {
		if !IsPackageFile(file) {
			continue
		}
		e, err := c.tree.Load(path.Join(dir, file))
		if err != nil {
			return err
		}
		// A file that is not text may belong to any package.
		if e == nil || (name != "" && e.Package != name && e.Err == nil) {
			continue
		}
		if err := c.add(e); err != nil {
			return err
		}
		if err := c.addAbove(dir, e.Package); err != nil {
			return err
		}
	}
	return nil
}

// addAbove adds the files of the same package in the directories above dir, as CUE does.
func (c *collector) addAbove(dir, name string) error {
	if name == "" || strings.HasPrefix(dir, "cue.mod/") {
		return nil
	}
	for dir != "." {
		dir = path.Dir(dir)
		if err := c.addPackage(dir, name); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) add(e *source.Entry) error {
	if added, err := c.tree.Keep(e); !added {
		return err
	}
	for _, imported := range e.Imports {
		for _, dir := range c.importDirs(imported.Path) {
			if err := c.addPackage(dir, imported.Package); err != nil {
				return err
			}
		}
	}
	for _, embed := range e.Embeds {
		if err := c.addEmbedded(path.Dir(e.Path), embed); err != nil {
			return err
		}
	}
	return nil
}

// importDirs returns the directories in which an imported package may have files.
func (c *collector) importDirs(imported string) []string {
	if !isPlainPath(imported) {
		return nil
	}
	if rest, ok := strings.CutPrefix(imported+"/", c.modulePath+"/"); ok && c.modulePath != "" {
		return []string{path.Clean("./" + rest)}
	}
	host, _, _ := strings.Cut(imported, "/")
	if !strings.Contains(host, ".") {
		return nil // The standard library.
	}
	dirs := []string{"cue.mod/pkg/" + imported, "cue.mod/usr/" + imported}
	if host != "pravo.dev" {
		dirs = append(dirs, "cue.mod/gen/"+imported)
	}
	return dirs
}

// addEmbedded leaves out what is missing or misspelt: the evaluator reports that with its position.
func (c *collector) addEmbedded(dir string, embed source.Embed) error {
	if !isPlainPath(embed.Name) {
		return nil
	}
	names := []string{embed.Name}
	if embed.Glob {
		names = c.tree.Glob(dir, embed.Name)
		if !isHidden(embed.Name) {
			names = slices.DeleteFunc(names, isHidden)
		}
	}
	for _, name := range names {
		e, err := c.tree.Load(path.Join(dir, name))
		if err != nil {
			return err
		}
		if e == nil {
			continue
		}
		if err := c.add(e); err != nil {
			return err
		}
	}
	return nil
}

func isPlainPath(name string) bool { return fs.ValidPath(name) && !strings.Contains(name, `\`) }
