package cuefiles

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"

	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// ProviderImport is one file's import of a provider's package.
type ProviderImport struct {
	// Source is the provider's, such as "hashicorp/random".
	Source string
	Pos    fault.Position
}

// ProviderImports lists the imports of providers. It reads only the head of each file, so the rest need not parse.
func ProviderImports(src *snapshot.Snapshot) []ProviderImport {
	var found []ProviderImport
	for _, file := range src.Files {
		if !(Layout{}).IsSource(file.Path) {
			continue
		}
		for _, imported := range scanHead(file.Data).Imports {
			if name, ok := strings.CutPrefix(imported.Path, "pravo.dev/providers/"); ok {
				pos := fault.Position{File: src.Rel(file.Path), Line: imported.Line, Column: imported.Column}
				found = append(found, ProviderImport{Source: name, Pos: pos})
			}
		}
	}
	return found
}

// ImportedProviders returns the sources of the providers that the files import, sorted.
func ImportedProviders(src *snapshot.Snapshot) []string {
	var sources []string
	for _, imported := range ProviderImports(src) {
		sources = append(sources, imported.Source)
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// Scan returns a file's package, imports and @embed attributes.
func (Layout) Scan(text []byte) source.Head {
	head := scanHead(text)
	for _, attribute := range Attributes(text, "embed") {
		head.Embeds = append(head.Embeds, embeddingsOf(attribute)...)
	}
	return head
}

// scanHead reads what comes before a file's first declaration. What parses of a broken file still counts.
func scanHead(data []byte) (head source.Head) {
	syntax, err := parser.ParseFile("", data, parser.ImportsOnly)
	if err != nil && syntax.PackageName() == "" {
		// The parser gives up on an import that is not closed. The file must still count, so that its mistake is seen.
		syntax, _ = parser.ParseFile("", data, parser.PackageClauseOnly)
	}
	head.Package = syntax.PackageName()
	for spec := range syntax.ImportSpecs() {
		if text, err := literal.Unquote(spec.Path.Value); err == nil {
			parts := ast.ParseImportPath(text)
			head.Imports = append(head.Imports, source.Import{
				Path: parts.Path, Package: parts.Qualifier, Version: parts.Version,
				Line: spec.Pos().Line(), Column: spec.Pos().Column(),
			})
		}
	}
	return head
}

// embeddingsOf has CUE read the attribute's arguments, so that quoting means what it means to the evaluator.
func embeddingsOf(attribute *ast.Attribute) []source.Embed {
	renamed := &ast.Attribute{Text: "@args" + strings.TrimPrefix(attribute.Text, "@embed")}
	field := &ast.Field{Label: ast.NewIdent("x"), Value: ast.NewNull(), Attrs: []*ast.Attribute{renamed}}
	arguments := cuecontext.New().BuildExpr(ast.NewStruct(field)).LookupPath(cue.ParsePath("x")).Attribute("args")
	var found []source.Embed
	for _, key := range []string{"file", "glob"} {
		if name, ok, err := arguments.Lookup(0, key); ok && err == nil {
			found = append(found, source.Embed{Name: name, Glob: key == "glob"})
		}
	}
	return found
}
