package resolver

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// printer writes one expression into a term, without its layout or comments.
// Names that the expression binds itself stay; all others become references to terms.
type printer struct {
	r   *resolver
	t   *term
	env *frame
	// scopes holds those that the expression has opened so far.
	scopes []ast.Node
	// used holds the let clauses and aliases that were referred to, since CUE refuses the others.
	used map[ast.Node]bool
	// unrolled counts the loops around this point that are printed entry by entry.
	unrolled int
	// overNodes holds the loops that range over nodes and were not unrolled.
	overNodes []ast.Node
}

func (p *printer) enter(scope ast.Node) func() {
	depth := len(p.scopes)
	p.scopes = append(p.scopes, scope)
	return func() { p.scopes = p.scopes[:depth] }
}

// free reports whether an expression uses none of the names that are bound in the text printed so far.
func (p *printer) free(expr ast.Expr) bool {
	free := true
	if len(p.scopes) > 0 {
		ast.Walk(expr, func(node ast.Node) bool {
			if ident, ok := node.(*ast.Ident); ok && ident.Scope != nil && slices.Contains(p.scopes, ident.Scope) {
				free = false
			}
			return free
		}, nil)
	}
	return free
}

func (p *printer) name(name string) {
	if name != "_" && !strings.HasPrefix(name, "__") {
		name = identLabel(name, p.env.pkg.suffix).name
	}
	p.t.write(name)
}

// operand prints an expression whose value is consumed on the spot.
func (p *printer) operand(expr ast.Expr) {
	switch expr.(type) {
	case *ast.StructLit, *ast.ListLit:
		if p.free(expr) {
			p.t.refer(p.r.value(p.r.unnamed(expr, p.env)))
			return
		}
	}
	p.print(expr, true)
}

func (p *printer) expr(expr ast.Expr) { p.print(expr, false) }

func (p *printer) print(expr ast.Expr, consumed bool) {
	p.t.mark(expr.Pos())
	switch x := expr.(type) {
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		p.reference(x, consumed)
	case *ast.BasicLit:
		p.t.write(canonical(x))
	case *ast.BottomLit:
		p.t.write("_|_")
	case *ast.Interpolation:
		p.interpolation(x)
	case *ast.ParenExpr:
		p.t.write("(")
		p.print(x.X, consumed)
		p.t.write(")")
	case *ast.UnaryExpr:
		p.t.write(x.Op.String() + " ")
		if x.Op == token.MUL {
			p.expr(x.X)
		} else {
			p.scalar(x.X)
		}
	case *ast.BinaryExpr:
		p.binary(x)
	case *ast.CallExpr:
		p.call(x)
	case *ast.SliceExpr:
		p.slice(x)
	case *ast.StructLit:
		p.structure(x)
	case *ast.ListLit:
		p.list(x)
	case *ast.Comprehension:
		p.comprehension(x, false)
	case *ast.Ellipsis:
		if p.t.write("..."); x.Type != nil {
			p.expr(x.Type)
		}
	default:
		p.t.refer(flawedTerm(expr.Pos(), unsupported(expr)))
	}
}

func unsupported(node ast.Node) string {
	return "this syntax (" + strings.TrimPrefix(fmt.Sprintf("%T", node), "*ast.") + ") is not supported in a specification"
}

func (p *printer) reference(expr ast.Expr, consumed bool) {
	if p.free(expr) {
		if v := p.r.resolve(expr, p.env); v != nil {
			p.t.refer(p.r.reference(v, expr.Pos(), consumed))
			return
		}
	}
	switch x := expr.(type) {
	case *ast.Ident:
		p.ident(x)
	case *ast.SelectorExpr:
		p.selected(x.X, x.Sel)
		p.t.write(".")
		p.label(x.Sel)
	case *ast.IndexExpr:
		p.container(x.X, p.operand)
		p.t.write("[")
		p.scalar(x.Index)
		p.t.write("]")
	}
}

// selected prints what a field is selected from. A family of a provider that the expression
// binds itself cannot be followed here, but is certain to lead to a marker.
func (p *printer) selected(expr ast.Expr, field ast.Label) {
	if ident, ok := field.(*ast.Ident); ok && families[ident.Name] != "" {
		p.t.own |= marked
	} else if l, _ := staticLabel(field, ""); l.isSourceOnly() && p.isOfNodes(expr) {
		p.t.refer(sourceOnlyFlaw(l, field.Pos()))
		return
	}
	p.expr(expr)
}

func (p *printer) ident(x *ast.Ident) {
	if spec, ok := x.Node.(*ast.ImportSpec); ok {
		if path := importPath(spec); isBuiltin(path) {
			p.t.refer(&term{builtin: path})
		} else {
			p.t.refer(flawedTerm(x.Pos(), "a package cannot be used as a value; select one of its fields"))
		}
		return
	}
	if x.Node == nil && !isPredeclared(x.Name) {
		p.t.refer(flawedTerm(x.Pos(), notFound(x.Name)))
		return
	}
	if p.used == nil {
		p.used = map[ast.Node]bool{}
	}
	p.used[x.Node] = true
	p.name(x.Name)
}

func notFound(name string) string { return "reference " + quoted(name) + " not found" }

func (p *printer) call(x *ast.CallExpr) {
	if p.length(x) {
		return
	}
	// The arguments of these are unified further.
	name := p.r.callee(x, p.env)
	keeps := slices.Contains([]string{"close", "and", "or", "matchN", "matchIf"}, name)
	p.expr(x.Fun)
	p.t.write("(")
	for _, arg := range x.Args {
		switch {
		case keeps:
			p.expr(arg)
		case strings.HasPrefix(name, "list."):
			p.container(arg, p.scalar)
		default:
			p.scalar(arg)
		}
		p.t.write(",")
	}
	p.t.write(")")
}

func (p *printer) slice(x *ast.SliceExpr) {
	p.container(x.X, p.operand)
	if p.t.write("["); x.Low != nil {
		p.scalar(x.Low)
	}
	if p.t.write(":"); x.High != nil {
		p.scalar(x.High)
	}
	p.t.write("]")
}

func (p *printer) list(x *ast.ListLit) {
	p.t.write("[")
	for _, element := range x.Elts {
		if loop, ok := element.(*ast.Comprehension); ok {
			p.comprehension(loop, true)
		} else {
			p.expr(element)
		}
		p.t.write(",")
	}
	p.t.write("]")
}

func (p *printer) let(x *ast.LetClause) {
	p.t.write("let ")
	p.name(x.Ident.Name)
	p.t.write(" = ")
	p.expr(x.Expr)
}

func (p *printer) structure(x *ast.StructLit) {
	defer p.enter(x)()
	p.t.write("{")
	var drops []func()
	for _, decl := range x.Elts {
		switch d := decl.(type) {
		case *ast.Field:
			drops = append(drops, p.field(d))
		case *ast.LetClause:
			p.let(d)
		case *ast.EmbedDecl:
			p.expr(d.Expr)
		case ast.Expr:
			p.expr(d)
		default:
			continue
		}
		p.t.write(",")
	}
	for _, decl := range x.Elts {
		if let, ok := decl.(*ast.LetClause); ok && !p.used[let] {
			p.t.write("if false {_unused$: ")
			p.name(let.Ident.Name)
			p.t.write("},")
		}
	}
	for _, drop := range drops {
		drop()
	}
	p.t.write("}")
}

// alias prints "name=", and returns a function that blanks it out again if nothing referred to the node.
func (p *printer) alias(name string, node ast.Node) func() {
	start := len(p.t.text)
	p.name(name)
	p.t.write("=")
	end := len(p.t.text)
	return func() {
		if !p.used[node] {
			copy(p.t.text[start:end], strings.Repeat(" ", end-start))
		}
	}
}

// field prints a field, and returns what is left to do once its struct is printed.
func (p *printer) field(x *ast.Field) (finish func()) {
	finish = func() {}
	p.t.mark(x.Pos())
	if alias, ok := x.Label.(*ast.Alias); ok {
		finish = p.alias(alias.Ident.Name, x)
	}
	p.label(bareLabel(x.Label))
	defer p.enter(x)()
	if x.Constraint != token.ILLEGAL {
		p.t.write(x.Constraint.String())
	}
	p.t.write(": ")
	if l, _ := staticLabel(x.Label, ""); l == dependsOn {
		// Ordering is no part of any value.
		p.t.write("[]")
		return finish
	}
	p.fieldValue(x, x.Value)
	for _, c := range p.r.injected(x, p.env) {
		p.t.write(" & ")
		p.r.printConjunct(p.t, c)
	}
	return finish
}

// fieldValue prints the value of a field as an operand of &.
func (p *printer) fieldValue(field *ast.Field, value ast.Expr) {
	alias, ok := value.(*ast.Alias)
	if !ok {
		p.t.write("(")
		p.expr(value)
		p.t.write(")")
		return
	}
	// An alias of the value needs a field to be declared in.
	inline := slices.Contains(p.scopes, ast.Node(field))
	if !inline {
		defer p.enter(field)()
		p.t.write(`{"v": `)
		defer p.t.write(`}["v"]`)
	}
	defer p.alias(alias.Ident.Name, alias)()
	p.fieldValue(field, alias.Expr)
}

func (p *printer) label(node ast.Node) {
	switch x := node.(type) {
	case *ast.Ident:
		p.name(x.Name)
	case *ast.ListLit:
		p.t.write("[")
		expr := x.Elts[0]
		if alias, ok := expr.(*ast.Alias); ok {
			p.name(alias.Ident.Name)
			p.t.write("=")
			expr = alias.Expr
		}
		p.expr(expr)
		p.t.write("]")
	case *ast.ParenExpr:
		p.t.write("(")
		p.scalar(x.X)
		p.t.write(")")
	case ast.Expr:
		p.print(x, true)
	}
}
