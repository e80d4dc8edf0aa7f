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

// length prints a call of len as its answer, if nodes give the elements or fields and not their number.
func (p *printer) length(x *ast.CallExpr) bool {
	if p.r.callee(x, p.env) != "len" || len(x.Args) != 1 || !p.free(x.Args[0]) {
		return false
	}
	v := p.r.resolve(x.Args[0], p.env)
	if _, isList := x.Args[0].(*ast.ListLit); isList {
		v = p.r.unnamed(x.Args[0], p.env)
	}
	if v == nil || v.input != nil || p.r.isNode(v) || !v.certain(nil) || !p.r.awaitsInputs(v) || !p.r.transparent(v, nil) || v.validated() || !p.r.allCertain(v) {
		return false
	}
	p.answer(strconv.Itoa(len(p.r.fields(v))), v)
	return true
}

// presence prints a comparison with _|_ or null as its answer, if it asks about what is certainly there.
func (p *printer) presence(x *ast.BinaryExpr) bool {
	if x.Op != token.EQL && x.Op != token.NEQ || !isBottom(x.Y) && !isNull(x.Y) || !p.free(x.X) {
		return false
	}
	r := p.r
	v := r.resolve(x.X, p.env)
	if v == nil || v.input != nil || !v.certain(nil) || !r.awaitsInputs(v) {
		return false
	}
	isOptional := slices.ContainsFunc(v.conjuncts, func(c conjunct) bool { return c.optional })
	// A conflict in a field is an error, but one in a let clause may be the very thing that is asked about.
	isSound := r.transparent(v, nil) && (isOptional || v.anchored(r.root))
	if !isSound && !r.standsForNode(v) && (!isBottom(x.Y) || !isOptional || !v.isAttribute()) {
		return false
	}
	p.answer(strconv.FormatBool(x.Op == token.NEQ), v)
	return true
}

func (r *resolver) standsForNode(v *vertex) bool {
	return r.isNode(v) || slices.ContainsFunc(v.links, func(c conjunct) bool { return len(c.guards) == 0 && r.isNode(c.ref) })
}

// isAttribute reports whether v is an attribute of a node, which unlike a key of a map is always there, and at most a type besides.
func (v *vertex) isAttribute() bool {
	return len(v.links) == 1 && len(v.links[0].guards) == 0 && v.links[0].ref.input != nil && len(v.links[0].ref.input.path) == 1 &&
		!v.isStruct && !v.isList && !v.validated() &&
		!slices.ContainsFunc(v.atoms, func(c conjunct) bool { _, isType := c.expr.(*ast.Ident); return !isType })
}

// awaitsInputs reports whether v reads inputs and has no other reason to be undecided.
func (r *resolver) awaitsInputs(v *vertex) bool {
	t := r.value(v)
	return t.has(reading) && !t.has(open|unfinished|flawed|lacking)
}

// answer prints a constant that the structure of v has decided.
func (p *printer) answer(text string, v *vertex) {
	p.t.write(text)
	p.t.trail = p.t.trail.merge(p.r.value(v).allTrail())
}
