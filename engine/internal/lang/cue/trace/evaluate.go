package trace

import (
	"cmp"
	"strconv"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
)

// free returns the longest references within an expression that do not depend on a name which it declares.
// Those of [for x in a.b {x.id + m[k] + m[x]}] are a.b, m[k] and m.
func (t *tracer) free(expr ast.Expr) []ast.Expr {
	found, ok := t.frees[expr]
	if ok {
		return found
	}
	within := map[ast.Node]bool{}
	ast.Walk(expr, nil, func(node ast.Node) { within[node] = true })
	var isFree func(ast.Expr) bool
	isFree = func(expr ast.Expr) bool {
		switch x := expr.(type) {
		case *ast.Ident:
			return !within[x.Scope]
		case *ast.SelectorExpr:
			return isFree(x.X)
		case *ast.IndexExpr:
			_, isLiteral := x.Index.(*ast.BasicLit)
			return isFree(x.X) && (isLiteral || isFree(x.Index))
		}
		return false
	}
	slicing.WalkUses(expr, func(node ast.Node) bool {
		if x, ok := node.(ast.Expr); ok && isFree(x) {
			found = append(found, x)
			return false
		}
		return true
	})
	t.frees[expr] = found
	return found
}

// evaluate asks CUE for the value of an expression, with each reference in it bound to what CUE has for it.
// It reports false if CUE has no value for one of those, and cannot say that there is none.
func (t *tracer) evaluate(s *scope, expr ast.Expr) (cue.Value, bool) {
	switch x := expr.(type) {
	case *ast.ParenExpr:
		return t.evaluate(s, x.X)
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		if p := t.resolve(s, x); p != nil {
			return t.valueAsRead(p)
		}
	}
	t.allowance -= evaluationCost * (1 + s.place.depth/inlineDepth)
	if t.allowance < 0 || t.abandoned {
		return t.empty, false
	}
	// CUE's API has no way to evaluate within a scope, so `a.b > n` is evaluated as `argument$0.v > argument$1`.
	arguments := t.empty
	var renames []rewrite
	for i, reference := range t.free(expr) {
		p := t.resolve(s, reference)
		if p == nil {
			continue
		}
		v, ok := t.valueAsRead(p)
		if !ok && !p.unalias().isAbsent() {
			return t.empty, false
		}
		name := "argument$" + strconv.Itoa(i)
		path, rename := toArgument(reference, name)
		switch selector, isSelector := reference.(*ast.SelectorExpr); {
		case !ok && isSelector && p.parent.isReal():
			// Whether a missing field is an error or only incomplete depends on the struct that lacks it.
			v, _ = p.parent.value()
			path = cue.MakePath(cue.Str(name))
			rename = func() func() { return set[ast.Expr](&selector.X, ast.NewIdent(name)) }
		case !ok:
			v = t.missing
		case p.chosen:
			v, _ = p.lookUp()
		}
		arguments = arguments.FillPath(path, v)
		renames = append(renames, rename)
	}
	v, _ := rewritten(append(renames, t.probes...), func() cue.Value {
		return t.context.BuildExpr(expr, cue.Scope(arguments), cue.ImportPath(cmp.Or(s.pkgID(), outline.RootPackage)))
	}).Default()
	return v, true
}

// toArgument returns where to put the value of a reference, and the rewrite that makes the reference lead there.
// It keeps its kind of syntax, since nothing tells which slot holds it.
func toArgument(reference ast.Expr, name string) (cue.Path, rewrite) {
	path := cue.MakePath(cue.Str(name), cue.Str("v"))
	switch x := reference.(type) {
	case *ast.SelectorExpr:
		return path, func() func() { return set(x, ast.SelectorExpr{X: ast.NewIdent(name), Sel: ast.NewIdent("v")}) }
	case *ast.IndexExpr:
		return path, func() func() { return set(x, ast.IndexExpr{X: ast.NewIdent(name), Index: ast.NewString("v")}) }
	}
	x := reference.(*ast.Ident)
	return cue.MakePath(cue.Str(name)), func() func() { return set(x, ast.Ident{NamePos: x.NamePos, Name: name}) }
}

// valueAsRead returns the value of a place: for an attribute of a node, the recorded one.
func (t *tracer) valueAsRead(p *place) (cue.Value, bool) {
	if len(p.items) == 1 {
		if it := p.items[0]; it.link != nil && len(it.link.steps) > 0 && it.branch == nil && it.guard == nil {
			return it.link.value()
		}
	}
	return p.value()
}
