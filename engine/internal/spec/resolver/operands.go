package resolver

import (
	"slices"
	"strconv"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// scalar prints an operand of which CUE may want only the scalar. Of a reference, CUE then takes the
// first scalar that it finds there and ignores bounds and disjunctions, unless it is unified once more.
func (p *printer) scalar(expr ast.Expr) {
	if !p.mayBeConstrained(expr) {
		p.operand(expr)
		return
	}
	p.t.write("(")
	p.operand(expr)
	p.t.write(" & _)")
}

// mayBeConstrained reports whether an expression refers to a field whose constraints no check has seen to.
func (p *printer) mayBeConstrained(expr ast.Expr) bool {
	switch x := expr.(type) {
	case *ast.ParenExpr:
		return p.mayBeConstrained(x.X)
	case *ast.Ident:
		if _, isLoopVariable := x.Scope.(*ast.ForClause); isLoopVariable && !p.free(x) {
			return false
		}
	case *ast.SelectorExpr, *ast.IndexExpr:
	default:
		return false
	}
	if !p.free(expr) {
		return true
	}
	v := p.r.resolve(expr, p.env)
	if v == nil {
		_, isIndex := expr.(*ast.IndexExpr)
		return isIndex
	}
	return v.input == nil && !p.r.holdsNodes(v) && p.r.value(v).has(reading) && !p.r.transparent(v, nil)
}

func (p *printer) binary(x *ast.BinaryExpr) {
	if p.presence(x) {
		return
	}
	side := p.scalar
	if x.Op == token.AND || x.Op == token.OR {
		side = p.expr
	} else if isBottom(x.X) || isBottom(x.Y) {
		side = func(expr ast.Expr) { p.print(expr, true) }
	}
	side(x.X)
	p.t.write(" " + x.Op.String() + " ")
	side(x.Y)
}

func isBottom(expr ast.Expr) bool {
	_, ok := expr.(*ast.BottomLit)
	return ok
}

// length prints a call of len as its answer, if inputs give the elements of a list and not their number.
func (p *printer) length(x *ast.CallExpr) bool {
	if p.r.callee(x, p.env) != "len" || len(x.Args) != 1 || !p.free(x.Args[0]) {
		return false
	}
	v := p.r.resolve(x.Args[0], p.env)
	if v == nil || !p.r.onlyAwaitsInputs(v) || !p.r.transparent(v, nil) || !v.isList || v.validated() || !p.r.allCertain(v) {
		return false
	}
	p.answer(strconv.Itoa(len(p.r.fields(v))), v)
	return true
}

// presence prints a comparison with _|_ as its answer, if it asks about an optional field that is certainly set.
func (p *printer) presence(x *ast.BinaryExpr) bool {
	if x.Op != token.EQL && x.Op != token.NEQ || !isBottom(x.Y) || !p.free(x.X) {
		return false
	}
	v := p.r.resolve(x.X, p.env)
	if v == nil || !slices.ContainsFunc(v.conjuncts, func(c conjunct) bool { return c.optional }) || !p.r.onlyAwaitsInputs(v) {
		return false
	}
	if !p.r.transparent(v, nil) && !v.isAttribute() {
		return false
	}
	p.answer(strconv.FormatBool(x.Op == token.NEQ), v)
	return true
}

// isAttribute reports whether v is an attribute of a node, which unlike a key of a map is always there, and at most a type besides.
func (v *vertex) isAttribute() bool {
	return len(v.links) == 1 && len(v.links[0].guards) == 0 && v.links[0].ref.input != nil && len(v.links[0].ref.input.path) == 1 &&
		!v.isStruct && !v.isList && !v.validated() &&
		!slices.ContainsFunc(v.atoms, func(c conjunct) bool { _, isType := c.expr.(*ast.Ident); return !isType })
}

// onlyAwaitsInputs reports whether v reads inputs and has no other reason to be undecided.
func (r *resolver) onlyAwaitsInputs(v *vertex) bool {
	if v.input != nil || !v.certain(nil) || r.holdsNodes(v) {
		return false
	}
	t := r.value(v)
	return t.has(reading) && !t.has(open|unfinished|flawed|lacking)
}

// answer prints a constant that the structure of v has decided.
func (p *printer) answer(text string, v *vertex) {
	p.t.write(text)
	p.t.trail = p.t.trail.merge(p.r.value(v).allTrail())
}
