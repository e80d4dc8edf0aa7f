package cuefiles

import (
	"cmp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/scanner"
	"cuelang.org/go/cue/token"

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
	for _, attribute := range attributes(text, "embed") {
		head.Embeds = append(head.Embeds, embeddingsOf(attribute)...)
	}
	return head
}

// scanHead reads what comes before a file's first declaration.
// It works on tokens, because a parser gives up on a file that is being edited.
func scanHead(data []byte) source.Head {
	var s scanner.Scanner
	s.Init(token.NewFile("", -1, len(data)), data, func(token.Pos, string, []any) {}, 0)
	var (
		head    source.Head
		keyword string    // "package" or "import", while its clause is being read
		grouped bool      // within import ( … )
		alias   token.Pos // where the name before an import's path is, if it has one
	)
	for {
		pos, tok, text := s.Scan()
		switch {
		case tok == token.COMMA || tok == token.ATTRIBUTE:
		case keyword == "" && tok == token.IDENT && (text == "package" || text == "import"):
			keyword = text
		case keyword == "package" && tok == token.IDENT:
			head.Package = text
			keyword = ""
		case keyword != "import":
			return head
		case tok == token.IDENT:
			alias = pos
		case tok == token.LPAREN:
			grouped = true
		case tok == token.RPAREN:
			keyword = ""
			grouped = false
		case tok == token.STRING:
			if path, err := literal.Unquote(text); err == nil {
				head.Imports = append(head.Imports, importAt(path, cmp.Or(alias, pos)))
			}
			alias = token.NoPos
			if !grouped {
				keyword = ""
			}
		default:
			return head
		}
	}
}

func importAt(path string, pos token.Pos) source.Import {
	parts := ast.ParseImportPath(path)
	return source.Import{
		Path: parts.Path, Package: parts.Qualifier, Version: parts.Version, Line: pos.Line(), Column: pos.Column(),
	}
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

// ModulePath returns the module path that cue.mod/module.cue declares, without its major version.
func ModulePath(data []byte) string {
	file, err := parser.ParseFile("", data)
	if err != nil {
		return ""
	}
	for _, declaration := range file.Decls {
		field, ok := declaration.(*ast.Field)
		if !ok {
			continue
		}
		name, _, _ := ast.LabelName(field.Label)
		if value, ok := field.Value.(*ast.BasicLit); ok && name == "module" {
			path, _ := literal.Unquote(value.Value)
			path, _, _ = strings.Cut(path, "@")
			return path
		}
	}
	return ""
}
