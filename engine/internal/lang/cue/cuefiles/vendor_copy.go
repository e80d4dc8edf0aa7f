package cuefiles

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"

	"github.com/plangate/plangate/engine/internal/lang/cue/cuemod"
	"github.com/plangate/plangate/engine/internal/lang/source"
)

// copyPackage adds a package's files. As in any module, those of its name in the directories above it belong to it.
func (v *vendor) copyPackage(pkg vendoredPackage) error {
	if v.copied[pkg] {
		return nil
	}
	v.copied[pkg] = true
	to := path.Join(vendorDir, v.places[pkg.Package])
	for from := pkg.Package; ; from.Dir = path.Dir(from.Dir) {
		above := from != pkg.Package
		files, err := v.packageFiles(onDisk(from), pkg.name)
		if err != nil || (len(files) == 0 && !above) {
			return err
		}
		for _, e := range files {
			name := path.Base(e.Path)
			if above {
				// The name sorts as CUE orders the files: from the top down.
				name = fmt.Sprintf("0-above-%02d-%s", strings.Count(path.Join("top", from.Dir), "/"), name)
			}
			if err := v.copyFile(pkg.Module, e, path.Join(to, name)); err != nil {
				return err
			}
		}
		if from.Dir == "." {
			return nil
		}
	}
}

func (v *vendor) copyFile(m *cuemod.Module, e *source.Entry, to string) error {
	moved := map[int]string{}
	for i, imported := range e.Imports {
		provided, err := v.addImport(imported)
		if err != nil {
			return err
		}
		if provided {
			continue
		}
		pkg, err := v.find(m, imported)
		if err != nil {
			v.unresolved(foreignImport{imported, e.At(to)}, err)
			moved[i] = path.Join(movedPrefix, "missing", imported.Path) + ":" + imported.Package
			continue
		}
		if place := v.place(pkg, imported.Path); place != imported.Path {
			moved[i] = place + ":" + imported.Package
		}
		if err := v.copyPackage(vendoredPackage{pkg, imported.Package}); err != nil {
			return err
		}
	}
	copied := e.At(to)
	if len(moved) > 0 {
		copied = v.tree.NewEntry(to, withImports(e.Data, moved))
	}
	if _, err := v.tree.Keep(copied); err != nil {
		return err
	}
	return v.copyEmbedded(e, path.Dir(to))
}

func (v *vendor) copyEmbedded(e *source.Entry, to string) error {
	from := path.Dir(e.Path)
	for _, embed := range e.Embeds {
		files, err := v.embeddedFiles(from, embed)
		if err != nil {
			return err
		}
		for _, file := range files {
			if _, err := v.tree.Keep(file.At(to + strings.TrimPrefix(file.Path, from))); err != nil {
				return err
			}
		}
	}
	return nil
}

// withImports returns a file's text with other paths for some imports, which are given by their numbers.
func withImports(text []byte, paths map[int]string) []byte {
	file, err := parser.ParseFile("", text, parser.ImportsOnly)
	if err != nil {
		return text // The evaluator reports it.
	}
	specs := slices.Collect(file.ImportSpecs())
	for i, spec := range slices.Backward(specs) {
		if importPath, ok := paths[i]; ok {
			start := spec.Path.Pos().Offset()
			end := start + len(spec.Path.Value)
			text = slices.Concat(text[:start], []byte(literal.String.Quote(importPath)), text[end:])
		}
	}
	return text
}
