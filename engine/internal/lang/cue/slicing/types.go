package slicing

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuefiles"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuegen"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

const (
	pravoImport    = "pravo.dev/pravo"
	providerImport = "pravo.dev/providers/"
	// NodeMark is the definition that every node has, and no data.
	NodeMark = "#$node"
)

// Families maps the definitions of a provider to the kinds of nodes that they hold.
var Families = map[string]lang.Kind{
	"#Resource": lang.Resource, "#Data": lang.Data, "#Ephemeral": lang.Ephemeral, "#Function": lang.Call,
}

// PravoKinds maps the definitions of pravo.dev/pravo to the kinds of nodes that they declare.
var PravoKinds = map[string]lang.Kind{
	"#Output": lang.Output, "#Env": lang.Env, "#SecretEnv": lang.SecretEnv, "#RemoteOutputs": lang.RemoteOutputs,
}

// selectsFamily reports whether a file may take a type from a provider, as in p.#Data or #Data.x.
// A library's own field of that name, as in `data: #Data`, declares no node.
func selectsFamily(syntax *ast.File) (found bool) {
	isFamily := func(node ast.Node) bool {
		name, ok := node.(*ast.Ident)
		return ok && Families[name.Name] != ""
	}
	ast.Walk(syntax, func(node ast.Node) bool {
		switch x := node.(type) {
		case *ast.SelectorExpr:
			found = found || isFamily(x.Sel) || isFamily(x.X)
		case *ast.IndexExpr:
			found = found || isFamily(x.X)
		}
		return !found
	}, nil)
	return found
}

// Marks returns the fields that make a struct a node of some type.
//
// They are all that CUE is told of a type. The packages that init writes for editors have `null | string`
// for an attribute, which would change the defaults of what is unified with it. Attributes are checked in Go.
func Marks(id outline.Identity) string {
	text := fmt.Sprintf("%s: true, $kind: %q, ", NodeMark, id.Kind)
	if id.Type != "" {
		text += "$type: " + literal.String.Quote(id.Type) + ", "
	}
	if id.Source != "" {
		text += "$source: " + literal.String.Quote(id.Source) + ", "
	}
	return text
}

// addOwnPackages gives the loader a file for each package under pravo.dev.
func (p *Program) addOwnPackages(files map[string][]byte) {
	const generated = "cue.mod/gen/"
	files[generated+pravoImport+"/pravo.cue"] = cuegen.Pravo()
	for _, name := range p.paths {
		if !strings.HasSuffix(name, ".cue") || files[name] == nil {
			continue // It is no source, or another file has the same head.
		}
		for _, imported := range (cuefiles.Layout{}).Scan(files[name]).Imports {
			source, ok := strings.CutPrefix(imported.Path, providerImport)
			if ok && slices.Contains(p.source.Providers, source) && ast.IsValidIdent(imported.Package) {
				file := path.Join(generated, imported.Path, "p"+imported.Package+".cue")
				files[file] = []byte("package " + imported.Package + "\n")
			}
		}
	}
}

// generateTypes writes the packages of pravo and the providers, with the types that the program names.
func (p *Program) generateTypes() {
	if p.loaded.generated {
		return
	}
	p.loaded.generated = true
	p.context = nil
	for _, pkg := range p.loaded.packages {
		if !pkg.Own {
			continue
		}
		var text strings.Builder
		fmt.Fprintf(&text, "package %s\n", pkg.PkgName)
		if pkg.Source == "" {
			text.WriteString("#Settings: {...}\n")
			for name, kind := range PravoKinds {
				fmt.Fprintf(&text, "%s: {%s...}\n", name, Marks(outline.Identity{Kind: kind}))
			}
		} else {
			p.writeProvider(&text, pkg.Source)
		}
		pkg.Files = []*ast.File{MustParse(text.String())}
	}
}

func (p *Program) writeProvider(text *strings.Builder, source string) {
	marks := Marks(outline.Identity{Kind: lang.Provider, Source: source})
	fmt.Fprintf(text, "#Lifecycle: {...}\n#Provider: {%s\n", marks)
	for name, kind := range Families {
		fmt.Fprintf(text, "%s: #%s\n", name, kind)
	}
	text.WriteString("...}\n")
	for _, kind := range Families {
		fmt.Fprintf(text, "#%s: {...}\n", kind)
	}
	for id := range p.types {
		if id.Source == source && id.Kind != lang.Provider {
			fmt.Fprintf(text, "#%s: %s: {%s...}\n", id.Kind, literal.String.Quote(id.Type), Marks(id))
		}
	}
}

// MustParse parses text that plangate wrote.
func MustParse(text string) *ast.File {
	syntax, err := parser.ParseFile(Generated, text)
	if err != nil {
		panic(fmt.Sprintf("generated CUE does not parse: %v", Message(err)))
	}
	return syntax
}

// MustParseExpr is MustParse for an expression.
func MustParseExpr(text string) ast.Expr { return MustParse("x$: " + text).Decls[0].(*ast.Field).Value }
