package cuefiles

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/cue/cuegen"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuemod"
	"github.com/plangate/plangate/engine/internal/lang/source"
)

const cidrImport = "pravo.dev/pravo/cidr"

// Collect keeps the module file, the root's package, and all that it imports and embeds.
func (Layout) Collect(tree *source.Tree) error {
	c := &collector{tree: tree, exists: map[packageKey]bool{}}
	module, err := tree.Load(ModuleFile)
	if err != nil {
		return err
	}
	if module != nil {
		c.moduleFile = module.Data
		name, language, _ := cuemod.Describe(module.Data, ModuleFile) // The evaluator reports what is wrong.
		c.modulePath, _, _ = strings.Cut(name, "@")
		c.language = language
		if _, err := tree.Keep(module); err != nil {
			return err
		}
	}
	if err := c.addPackage(tree.Root(), ""); err != nil {
		return err
	}
	return c.addDependencies()
}

// collector follows imports and embeddings through a tree.
type collector struct {
	tree       *source.Tree
	moduleFile []byte
	// modulePath has no major version.
	modulePath, language string
	// exists holds each package that was looked for, and whether it has files.
	exists map[packageKey]bool
	// foreign lists the imports that are left for the module's dependencies to provide.
	foreign []foreignImport
}

type packageKey struct{ dir, name string }

// addPackage adds the files in dir that belong to the named package, or all of them for "".
func (c *collector) addPackage(dir, name string) error {
	if _, visited := c.exists[packageKey{dir, name}]; visited {
		return nil
	}
	files, err := c.packageFiles(dir, name)
	if err != nil {
		return err
	}
	c.exists[packageKey{dir, name}] = len(files) > 0
	for _, e := range files {
		if err := c.add(e); err != nil {
			return err
		}
		if err := c.addAbove(dir, e.Package); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) packageFiles(dir, name string) ([]*source.Entry, error) {
	names, err := c.tree.List(dir)
	if err != nil {
		return nil, err
	}
	var files []*source.Entry
	for _, file := range names {
		if !IsPackageFile(file) {
			continue
		}
		e, err := c.tree.Load(path.Join(dir, file))
		if err != nil {
			return nil, err
		}
		// A file that is not text may belong to any package.
		if e != nil && (name == "" || e.Package == name || e.Err != nil) {
			files = append(files, e)
		}
	}
	return files, nil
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
		provided, err := c.addImport(imported)
		if err != nil {
			return err
		}
		if !provided {
			c.foreign = append(c.foreign, foreignImport{imported, e})
		}
	}
	for _, embed := range e.Embeds {
		files, err := c.embeddedFiles(path.Dir(e.Path), embed)
		if err != nil {
			return err
		}
		for _, file := range files {
			if err := c.add(file); err != nil {
				return err
			}
		}
	}
	return nil
}

// addImport adds an imported package from the main module. It reports false if only a dependency can provide it.
func (c *collector) addImport(imported source.Import) (provided bool, err error) {
	dirs := c.importDirs(imported.Path)
	// The standard library, the main module's own paths and pravo.dev are never a dependency's.
	provided = !slices.Contains(dirs, "cue.mod/gen/"+imported.Path)
	for _, dir := range dirs {
		if err := c.addPackage(dir, imported.Package); err != nil {
			return false, err
		}
		provided = provided || c.exists[packageKey{dir, imported.Package}]
	}
	if imported.Path == cidrImport && !c.exists[packageKey{path.Join(vendorDir, cidrImport), imported.Package}] {
		// The program brings this package, so it needs no init, and a stored plan keeps the text that made it.
		text := cuegen.CIDR(c.language)
		_, err = c.tree.Keep(c.tree.NewEntry(path.Join(vendorDir, cidrImport, "cidr.cue"), text))
	}
	return provided, err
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

// embeddedFiles leaves out what is missing or misspelt: the evaluator reports that with its position.
func (c *collector) embeddedFiles(dir string, embed source.Embed) ([]*source.Entry, error) {
	if !isPlainPath(embed.Name) {
		return nil, nil
	}
	names := []string{embed.Name}
	if embed.Glob {
		names = c.tree.Glob(dir, embed.Name)
		if !isHidden(embed.Name) {
			names = slices.DeleteFunc(names, isHidden)
		}
	}
	var files []*source.Entry
	for _, name := range names {
		e, err := c.tree.Load(path.Join(dir, name))
		if err != nil {
			return nil, err
		}
		if e != nil {
			files = append(files, e)
		}
	}
	return files, nil
}

func isPlainPath(name string) bool { return fs.ValidPath(name) && !strings.Contains(name, `\`) }
