package source

import (
	"bytes"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/scanner"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// ProviderImports returns the sources of the providers that the files import, such as
// "hashicorp/random", sorted. It reads only the head of each file, so the rest need not parse.
func ProviderImports(s *snapshot.Snapshot) []string {
	var sources []string
	for _, file := range s.Files {
		if !strings.HasSuffix(file.Path, ".cue") {
			continue
		}
		for _, imported := range scanHead(file.Data).imports {
			if name, ok := strings.CutPrefix(imported.Path, "pravo.dev/providers/"); ok {
				sources = append(sources, name)
			}
		}
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// head is what a CUE file says before its first declaration.
type head struct {
	pkg     string
	imports []ast.ImportPath
}

// scanHead works on tokens, because a parser gives up on a file that is being edited.
func scanHead(data []byte) head {
	var s scanner.Scanner
	s.Init(token.NewFile("", -1, len(data)), data, func(token.Pos, string, []any) {}, 0)
	var h head
	for keyword, grouped := "", false; ; {
		_, tok, text := s.Scan()
		switch {
		case tok == token.COMMA || tok == token.ATTRIBUTE:
		case keyword == "" && tok == token.IDENT && (text == "package" || text == "import"):
			keyword = text
		case keyword == "package" && tok == token.IDENT:
			h.pkg, keyword = text, ""
		case keyword != "import":
			return h
		case tok == token.IDENT:
		case tok == token.LPAREN:
			grouped = true
		case tok == token.RPAREN:
			keyword, grouped = "", false
		case tok == token.STRING:
			if path, err := literal.Unquote(text); err == nil {
				h.imports = append(h.imports, ast.ParseImportPath(path))
			}
			if !grouped {
				keyword = ""
			}
		default:
			return h
		}
	}
}

// embedding is what one @embed attribute names, relative to its file's directory.
type embedding struct {
	name string
	glob bool
}

func scanEmbeddings(data []byte) []embedding {
	if !bytes.Contains(data, []byte("@embed(")) {
		return nil
	}
	// A syntax error is the evaluator's to report.
	file, _ := parser.ParseFile("", data)
	if file == nil {
		return nil
	}
	var found []embedding
	ast.Walk(file, func(node ast.Node) bool {
		if attribute, ok := node.(*ast.Attribute); ok && strings.HasPrefix(attribute.Text, "@embed(") {
			found = append(found, embeddingsOf(attribute)...)
		}
		return true
	}, nil)
	return found
}

// embeddingsOf has CUE read the attribute's arguments, so that quoting means what it means to the evaluator.
func embeddingsOf(attribute *ast.Attribute) []embedding {
	field := &ast.Field{Label: ast.NewIdent("x"), Value: ast.NewNull(), Attrs: []*ast.Attribute{{Text: "@args" + strings.TrimPrefix(attribute.Text, "@embed")}}}
	arguments := cuecontext.New().BuildExpr(ast.NewStruct(field)).LookupPath(cue.ParsePath("x")).Attribute("args")
	var found []embedding
	for _, key := range []string{"file", "glob"} {
		if name, ok, err := arguments.Lookup(0, key); ok && err == nil {
			found = append(found, embedding{name: name, glob: key == "glob"})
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
