package slicing

import (
	"bytes"
	"regexp"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// file is one version of a file of the snapshot.
type file struct {
	snapshot.File
	// name is the path from the root, which positions carry.
	name string

	// The rest is set for the files in and above the root's directory.
	syntax   *ast.File
	problems []fault.Diagnostic
	// head is the text before the first declaration.
	head []byte
	// injected says that CUE's loader adds values to the file, so that syntax must be the loader's.
	injected bool
}

var injection = regexp.MustCompile(`@(tag|embed)\(`)

func (f *file) parse(version string) {
	syntax, err := parser.ParseFile(f.name, f.Data, parser.Version(version))
	f.problems = nil
	for _, e := range errors.Errors(err) {
		at := Position(e.Position())
		at.File = f.name
		hint := syntaxHint(f.Data, at.Line)
		f.problems = append(f.problems, lang.Diagnose(at, "", "%s%s", Message(e), hint))
		if hint != "" {
			break // The rest of the file was read with its strings inside out.
		}
	}
	if err != nil {
		return
	}
	f.syntax = syntax
	f.injected = bytes.IndexByte(f.Data, '@') >= 0 && injection.Match(f.Data)
	f.head = f.Data
	if count := len(syntax.Preamble()); count < len(syntax.Decls) {
		f.head = f.Data[:syntax.Decls[count].Pos().Offset()]
	}
}

var spacesAfterQuotes = regexp.MustCompile(`("""|''')[ \t]+$`)

// syntaxHint names the cause of a syntax error on a line, where the eye cannot see it.
func syntaxHint(data []byte, line int) string {
	lines := bytes.Split(data, []byte("\n"))
	if line > 0 && line <= len(lines) && spacesAfterQuotes.Match(lines[line-1]) {
		return "; this line ends in spaces or tabs, which may not follow the opening quotes: remove them"
	}
	return ""
}

// Position converts a position of CUE's. It is zero for text that no user wrote.
func Position(pos token.Pos) fault.Position {
	if !pos.IsValid() || pos.Filename() == "" || IsGenerated(pos) {
		return fault.Position{}
	}
	at := pos.Position()
	return fault.Position{File: at.Filename, Line: at.Line, Column: at.Column}
}

// Generated is the name of every file that plangate adds to a slice.
const Generated = "<plangate>"

// IsGenerated reports whether a position lies in such a file.
func IsGenerated(pos token.Pos) bool { return pos.Filename() == Generated }

// OrderingLabel takes the place of $depends_on in what CUE evaluates.
const OrderingLabel = "#$depends_on"

// Ordering returns the value that a field gave to $depends_on, if prepare has set it aside.
func Ordering(field *ast.Field) (*ast.Expr, bool) {
	if label, ok := field.Label.(*ast.Ident); !ok || label.Name != OrderingLabel {
		return nil, false
	}
	list, ok := field.Value.(*ast.ListLit)
	if !ok || len(list.Elts) != 1 || list.Pos().IsValid() {
		return nil, false
	}
	body := list.Elts[0].(*ast.Comprehension).Value.(*ast.StructLit)
	return &body.Elts[0].(*ast.EmbedDecl).Expr, true
}

// prepare readies a parsed file for evaluation, and refuses the syntax that cannot be traced.
//
// `$depends_on: [a]` becomes `#$depends_on: [if false {[a]}]`. It is no value, only an order: so a closed
// template accepts it, a loop over a group does not meet it, and CUE does not copy a group for each reader.
func prepare(syntax *ast.File) (problems []fault.Diagnostic) {
	refuse := func(node ast.Node) {
		problems = append(problems, lang.Diagnose(Position(node.Pos()), "",
			"this experimental syntax is not supported in a specification, since what it reads cannot be traced"))
	}
	ast.Walk(syntax, func(node ast.Node) bool {
		switch x := node.(type) {
		case *ast.TryClause, *ast.PostfixExpr, *ast.PostfixAlias, *ast.FallbackClause:
			refuse(node)
			return false
		case *ast.Ident:
			if x.Name == "self" && x.Node == nil && x.Pos().Experiment().AliasV2 {
				refuse(node)
			}
		case *ast.Field:
			label, ok := x.Label.(*ast.Ident)
			if ok && label.Name == "$depends_on" && x.Constraint == token.ILLEGAL && refers(x.Value) {
				x.Label = &ast.Ident{NamePos: label.NamePos, Name: OrderingLabel}
				x.Value = &ast.ListLit{Elts: []ast.Expr{When(ast.NewBool(false), &ast.EmbedDecl{Expr: x.Value})}}
			}
		}
		return true
	}, nil)
	return problems[:min(1, len(problems))]
}

// When returns the comprehension `if condition {body}`.
func When(condition ast.Expr, body ast.Decl) *ast.Comprehension {
	clause := &ast.IfClause{Condition: condition}
	return &ast.Comprehension{Clauses: []ast.Clause{clause}, Value: &ast.StructLit{Elts: []ast.Decl{body}}}
}

// refers reports whether a value can name a node.
func refers(value ast.Expr) bool {
	switch x := value.(type) {
	case *ast.ListLit:
		return slices.ContainsFunc(x.Elts, refers)
	case *ast.BasicLit, *ast.Ellipsis, *ast.Alias:
		return false
	}
	return true
}

// Chain takes a.b.c apart into a and the names that follow. The identifier is nil for any other kind of expression.
func Chain(expr ast.Expr) (*ast.Ident, []string) {
	if x, ok := expr.(*ast.SelectorExpr); ok {
		start, names := Chain(x.X)
		name, _, _ := ast.LabelName(x.Sel)
		return start, append(names, name)
	}
	start, _ := expr.(*ast.Ident)
	return start, nil
}

// Qualified returns the import path and the name of pkg.Name, or "" for any other expression.
func Qualified(expr ast.Expr) (importPath, name string) {
	if start, names := Chain(expr); start != nil && len(names) == 1 {
		if spec, ok := start.Node.(*ast.ImportSpec); ok {
			return ImportPath(spec), names[0]
		}
	}
	return "", ""
}

// WalkUses is ast.Walk without the names that syntax declares or selects. Each identifier that it meets is a
// reference: in `a: [for x in b {x.c}]` those are b and the second x.
func WalkUses(node ast.Node, visit func(ast.Node) bool) {
	ast.Walk(node, func(node ast.Node) bool {
		if !visit(node) {
			return false
		}
		switch x := node.(type) {
		case *ast.Field:
			if !isWritten(x) {
				WalkUses(x.Label, visit)
			}
			WalkUses(x.Value, visit)
		case *ast.Alias:
			WalkUses(x.Expr, visit)
		case *ast.LetClause:
			WalkUses(x.Expr, visit)
		case *ast.ForClause:
			WalkUses(x.Source, visit)
		case *ast.SelectorExpr:
			WalkUses(x.X, visit)
		default:
			return true
		}
		return false
	}, nil)
}
