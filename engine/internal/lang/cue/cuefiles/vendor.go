package cuefiles

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"cuelang.org/go/mod/module"
	"golang.org/x/mod/semver"

	"github.com/plangate/plangate/engine/internal/lang/cue/cuemod"
	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// vendorDir is where CUE looks for a package that no module provides. A snapshot has no other modules, so it holds
// the imported packages of each dependency there, and can be evaluated with nothing else at hand.
const vendorDir = "cue.mod/pkg"

// movedPrefix starts the import path of a package that only dependencies import, if its own path is taken.
const movedPrefix = "pravo.dev/modules"

// foreignImport is an import that the main module does not provide itself.
type foreignImport struct {
	source.Import
	file *source.Entry
}

// vendor copies packages of downloaded modules into a snapshot.
// One that it cannot provide is noted on the tree and left out, so that only a file that is evaluated fails for it.
type vendor struct {
	*collector
	selection *cuemod.Selection
	// places maps each package to its import path in the snapshot, and taken is the reverse.
	// A path that must stay empty is taken by the zero Package.
	places map[cuemod.Package]string
	taken  map[string]cuemod.Package
	copied map[vendoredPackage]bool
}

type vendoredPackage struct {
	cuemod.Package
	name string
}

// addDependencies adds the packages that c.foreign names, and all that they import and embed.
func (c *collector) addDependencies() error {
	if len(c.foreign) == 0 {
		return nil
	}
	selection, err := cuemod.Select(c.moduleFile, c.moduleFileOf)
	if err != nil {
		for _, imported := range c.foreign {
			c.unresolved(imported, err)
		}
		return nil
	}
	v := &vendor{
		collector: c, selection: selection,
		places: map[cuemod.Package]string{}, taken: map[string]cuemod.Package{}, copied: map[vendoredPackage]bool{},
	}
	// A dependency may import a package of the main module or of cue.mod/pkg, which brings more imports.
	for len(c.foreign) > 0 {
		imports := c.foreign
		c.foreign = nil
		wanted, err := v.placeImports(imports)
		if err != nil {
			return err
		}
		for _, pkg := range wanted {
			if err := v.copyPackage(pkg); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *collector) moduleFileOf(m module.Version) ([]byte, error) {
	e, err := c.tree.Load(path.Join(cuemod.Dir(m), ModuleFile))
	if err != nil {
		return nil, err
	}
	if e == nil {
		return nil, fmt.Errorf("the module %s is not downloaded; run plangate init", m)
	}
	return e.Data, nil
}

func (c *collector) unresolved(imported foreignImport, why error) {
	c.tree.NoteUnresolved(imported.file, imported.Import, fmt.Sprintf("cannot find package %q: %v", imported.Path, why))
}

// placeImports gives the packages that the user's own files import the paths that those files call them by.
//
// CUE ignores major versions in vendorDir. So if one import of a path cannot be provided, the path stays empty:
// "example.com/lib@v2" must not get the files of "example.com/lib@v1".
func (v *vendor) placeImports(imports []foreignImport) ([]vendoredPackage, error) {
	meant := maps.Clone(v.taken)
	empty := map[string]bool{}
	for _, imported := range imports {
		pkg, err := v.find(v.selection.Main, imported.Import)
		other, known := meant[imported.Path]
		if err == nil && known && other != pkg && other.Module != nil {
			err = fmt.Errorf("the files of a root can import one major version of a package, and not both %s and %s",
				other.Module.Version.Path(), pkg.Module.Version.Path())
		}
		if err == nil {
			meant[imported.Path] = pkg
			continue
		}
		if v.taken[imported.Path].Module != nil {
			return nil, fault.New(fault.InvalidSpec, "Correct the import.", "%s:%d: cannot import %q: %w",
				imported.file.Path, imported.Line, imported.Path, err)
		}
		v.unresolved(imported, err)
		empty[imported.Path] = true
	}
	var wanted []vendoredPackage
	for _, imported := range imports {
		if empty[imported.Path] {
			v.taken[imported.Path] = cuemod.Package{}
			continue
		}
		pkg := meant[imported.Path]
		v.places[pkg] = imported.Path
		v.taken[imported.Path] = pkg
		wanted = append(wanted, vendoredPackage{pkg, imported.Package})
	}
	return wanted, nil
}

// place returns a package's import path in the snapshot. That is its own, unless another major version has it.
func (v *vendor) place(pkg cuemod.Package, importPath string) string {
	if place, ok := v.places[pkg]; ok {
		return place
	}
	if _, taken := v.taken[importPath]; taken {
		importPath = path.Join(movedPrefix, semver.Major(pkg.Module.Version.Version()), importPath)
	}
	v.places[pkg] = importPath
	v.taken[importPath] = pkg
	return importPath
}

// find returns the one directory that an import names.
func (v *vendor) find(from *cuemod.Module, imported source.Import) (cuemod.Package, error) {
	candidates := v.selection.Candidates(from, imported.Path, imported.Version)
	found := slices.DeleteFunc(slices.Clone(candidates), func(pkg cuemod.Package) bool {
		names, _ := v.tree.List(onDisk(pkg)) // A directory that cannot be read holds no package.
		return !slices.ContainsFunc(names, IsPackageFile)
	})
	switch {
	case len(found) == 1:
		return found[0], v.checkAbove(found[0], imported.Package)
	case len(found) > 1:
		return cuemod.Package{}, fmt.Errorf("both %s and %s provide it",
			found[0].Module.Version, found[1].Module.Version)
	case len(candidates) > 0:
		return cuemod.Package{}, fmt.Errorf("%s has no such package", candidates[0].Module.Version)
	}
	for _, m := range v.selection.Modules() {
		if imported.Version == "" && strings.HasPrefix(imported.Path+"/", m.Version.BasePath()+"/") {
			return cuemod.Package{}, fmt.Errorf("add a major version to the import, such as @%s, or mark one with "+
				"default: true in %s", semver.Major(m.Version.Version()), ModuleFile)
		}
	}
	return cuemod.Package{}, errors.New("it is not in this module, and no dependency provides it; " +
		"add its module to deps in " + ModuleFile + ", then run plangate init")
}

// checkAbove refuses a package with a file above it that embeds others. In the package's directory, where the
// snapshot puts that file, its @embed could mean other files.
func (v *vendor) checkAbove(pkg cuemod.Package, name string) error {
	for pkg.Dir != "." {
		pkg.Dir = path.Dir(pkg.Dir)
		files, err := v.packageFiles(onDisk(pkg), name)
		if err != nil {
			return err
		}
		for _, e := range files {
			if len(e.Embeds) > 0 {
				return fmt.Errorf("in %s it takes %s from a directory above it, and such a file cannot use @embed",
					pkg.Module.Version, path.Base(e.Path))
			}
		}
	}
	return nil
}

func onDisk(pkg cuemod.Package) string { return path.Join(cuemod.Dir(pkg.Module.Version), pkg.Dir) }
