package resolver

import (
	"regexp"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// file is one version of a file of the snapshot.
type file struct {
	snapshot.File
	// The rest is set by parse.
	syntax   *ast.File
	units    []*unit
	spine    *part
	problems []fault.Diagnostic
	tags     []*ast.Attribute
	// dynamic holds the declarations at the top that are not fields with a written label.
	dynamic []ast.Decl
	imports []*ast.ImportSpec
	trail   *trail
	parsed  bool
}

// parse reads the file. Positions in it carry its name relative to the root.
func (f *file) parse(name string) {
	f.parsed, f.trail = true, &trail{files: []string{f.Path}}
	syntax, err := parser.ParseFile(name, f.Data)
	if err != nil {
		for _, e := range errors.Errors(err) {
			format, args := e.Msg()
			at := position(e.Position())
			at.File = name
			problem, hint := outline.Diagnose(at, "", format, args...), syntaxHint(f.Data, at.Line)
			problem.Message += hint
			if f.problems = append(f.problems, problem); hint != "" {
				break // The rest of the file was read with its strings inside out.
			}
		}
		return
	}
	f.syntax, f.imports = syntax, slices.Collect(syntax.ImportSpecs())
	f.units, f.problems = scan(f)
	f.spine = &part{file: f}
	f.spine.gather(syntax.Decls, nil)
	for _, decl := range syntax.Decls {
		switch x := decl.(type) {
		case *ast.Field:
			if _, static := staticLabel(x.Label, ""); !static {
				f.dynamic = append(f.dynamic, x)
			}
		case *ast.EmbedDecl, *ast.Comprehension:
			f.dynamic = append(f.dynamic, x)
		}
	}
}

func (f *file) text(node ast.Node) []byte {
	return f.Data[node.Pos().Offset():min(node.End().Offset(), len(f.Data))]
}

var selectors = regexp.MustCompile(`^[\w$#.]+$`)

// excerpt returns an expression's text if it is a plain reference, which cannot hold a secret.
func (f *file) excerpt(expr ast.Expr, name string) string {
	if text := f.text(expr); selectors.Match(text) {
		return string(text)
	}
	return "... " + name + " ..."
}

var predeclared = regexp.MustCompile(
	`^(_|(__)?(string|bytes|bool|float(32|64)?|number|u?int(8|16|32|64|128)?|rune|error|len|close|matchIf|matchN|and|or|div|mod|quo|rem))$`)

func isPredeclared(name string) bool { return predeclared.MatchString(name) }

func undefined(ident *ast.Ident, names []string) fault.Diagnostic {
	return outline.Diagnose(position(ident.Pos()), "", "%s%s", notFound(ident.Name), outline.Suggest(ident.Name, names))
}
