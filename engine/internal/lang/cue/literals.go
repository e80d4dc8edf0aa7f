package cue

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuefiles"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Requirements returns the imported providers, each with the $version and $path of its instances.
// It evaluates nothing: it sees literals, and the names of fields that hold one.
func (Language) Requirements(s *snapshot.Snapshot) []lang.Requirement {
	l := readLiterals(s, s.Files, "$version", "$path")
	var requirements []lang.Requirement
	for _, source := range cuefiles.ImportedProviders(s) {
		requirements = append(requirements, l.requirement(source))
	}
	return requirements
}

func (l *literals) requirement(source string) lang.Requirement {
	r := lang.Requirement{Source: source}
	for _, p := range l.providers {
		if p.source != source {
			continue
		}
		for _, version := range l.texts(p.at + "\x00$version") {
			if !slices.Contains(r.Versions, version) {
				r.Versions = append(r.Versions, version)
			}
		}
		for _, binary := range l.texts(p.at + "\x00$path") {
			r.Path = binary
		}
	}
	return r
}

// StatePath returns $settings.state.path if it is written as a literal, without evaluating anything.
func (Language) StatePath(s *snapshot.Snapshot) string {
	files := slices.DeleteFunc(slices.Clone(s.Files), func(f snapshot.File) bool {
		return path.Dir(f.Path) != s.Dir || !bytes.Contains(f.Data, []byte("$settings"))
	})
	if texts := readLiterals(s, files, "$settings").texts(s.Dir + "\x00$settings\x00state\x00path"); len(texts) > 0 {
		return texts[0]
	}
	return ""
}

// literals holds the expressions written at each path. A path is a directory and labels, joined by NUL.
type literals struct {
	exprs     map[string][]ast.Expr
	providers []struct{ at, source string }
}

// readLiterals parses the files, if one of them holds one of the words.
func readLiterals(s *snapshot.Snapshot, files []snapshot.File, words ...string) *literals {
	l := &literals{exprs: map[string][]ast.Expr{}}
	if !slices.ContainsFunc(files, func(f snapshot.File) bool {
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(f.Data, []byte(word)) })
	}) {
		return l
	}
	for _, f := range files {
		if !strings.HasSuffix(f.Path, ".cue") {
			continue
		}
		// What parses of a broken file still counts.
		if syntax, _ := parser.ParseFile(s.Rel(f.Path), f.Data); syntax != nil {
			l.add(path.Dir(f.Path), &ast.StructLit{Elts: syntax.Decls})
		}
	}
	return l
}

func (l *literals) add(at string, node ast.Node) {
	switch x := node.(type) {
	case *ast.StructLit:
		for _, decl := range x.Elts {
			l.add(at, decl)
		}
	case *ast.Field:
		name, _, _ := ast.LabelName(x.Label)
		l.add(at+"\x00"+name, x.Value)
	case *ast.Comprehension:
		l.add(at, x.Value)
	case *ast.EmbedDecl:
		l.add(at, x.Expr)
	case *ast.ParenExpr:
		l.add(at, x.X)
	case *ast.UnaryExpr:
		if x.Op == token.MUL {
			l.add(at, x.X)
		}
	case *ast.BinaryExpr:
		if x.Op == token.AND || x.Op == token.OR {
			l.add(at, x.X)
			l.add(at, x.Y)
		}
	case ast.Expr:
		pkg, name := slicing.Qualified(x)
		source, isProvider := strings.CutPrefix(ast.ParseImportPath(pkg).Path, "pravo.dev/providers/")
		if isProvider && name == "#Provider" {
			l.providers = append(l.providers, struct{ at, source string }{at, source})
		}
		l.exprs[at] = append(l.exprs[at], x)
	}
}

// texts returns the strings written at a path, directly or as the name of a field of the package.
func (l *literals) texts(at string) (texts []string) {
	dir, _, _ := strings.Cut(at, "\x00")
	for _, expr := range l.exprs[at] {
		candidates := []ast.Expr{expr}
		if start, names := slicing.Chain(expr); start != nil {
			candidates = l.exprs[strings.Join(append([]string{dir, start.Name}, names...), "\x00")]
		}
		for _, candidate := range candidates {
			if lit, ok := candidate.(*ast.BasicLit); ok {
				if text, err := literal.Unquote(lit.Value); err == nil {
					texts = append(texts, text)
				}
			}
		}
	}
	return texts
}
