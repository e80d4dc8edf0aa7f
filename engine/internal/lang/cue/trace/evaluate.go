package trace

import (
	"fmt"
	"strconv"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// free returns the longest references within an expression that do not depend on a name which it declares.
func (t *tracer) free(expr ast.Expr) []ast.Expr {
	found, ok := t.frees[expr]
	if ok {
		return found
	}
	bound := map[ast.Node]bool{}
	var isFree func(ast.Expr) bool
	isFree = func(expr ast.Expr) bool {
		switch x := expr.(type) {
		case *ast.Ident:
			return !bound[x.Scope]
		case *ast.SelectorExpr:
			return isFree(x.X)
		case *ast.IndexExpr:
			_, isLiteral := x.Index.(*ast.BasicLit)
			return isFree(x.X) && (isLiteral || isFree(x.Index))
		}
		return false
	}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch x := node.(type) {
		case *ast.StructLit:
			bound[x] = true
			return true
		case *ast.Field:
			bound[x] = true
			if _, written := outline.Written(x.Label, ""); !written {
				ast.Walk(x.Label, visit, nil)
			}
			ast.Walk(x.Value, visit, nil)
		case *ast.Alias:
			ast.Walk(x.Expr, visit, nil)
		case *ast.LetClause:
			ast.Walk(x.Expr, visit, nil)
			bound[x] = true
		case *ast.ForClause:
			ast.Walk(x.Source, visit, nil)
			bound[x] = true
		case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
			if isFree(x.(ast.Expr)) {
				found = append(found, x.(ast.Expr))
			} else if selector, ok := x.(*ast.SelectorExpr); ok {
				ast.Walk(selector.X, visit, nil)
			} else {
				return true
			}
		default:
			return true
		}
		return false
	}
	ast.Walk(expr, visit, nil)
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
	arguments := t.empty
	var bound []ast.Expr
	lacking := map[ast.Expr]bool{}
	for _, reference := range t.free(expr) {
		p := t.resolve(s, reference)
		if p == nil {
			continue
		}
		v, ok := t.valueAsRead(p)
		if !ok && !t.unalias(p).isAbsent() {
			return t.empty, false
		}
		selector, isSelector := reference.(*ast.SelectorExpr)
		if !ok && isSelector && p.parent.isReal() {
			// Whether a missing field is an error or only incomplete depends on the struct that lacks it.
			v, _ = p.parent.value()
			arguments = arguments.FillPath(cue.MakePath(cue.Str(argumentName(len(bound)))), v)
			bound = append(bound, reference)
			lacking[selector] = true
			continue
		}
		if !ok {
			v = t.missing
		} else if p.chosen {
			v, _ = p.find()
		}
		selectors := []cue.Selector{cue.Str(argumentName(len(bound)))}
		if _, isIdent := reference.(*ast.Ident); !isIdent {
			selectors = append(selectors, cue.Str("v"))
		}
		arguments = arguments.FillPath(cue.MakePath(selectors...), v)
		bound = append(bound, reference)
	}
	for i, reference := range bound {
		if lacking[reference] {
			defer set[ast.Expr](&reference.(*ast.SelectorExpr).X, ast.NewIdent(argumentName(i)))()
		} else {
			defer rename(reference, argumentName(i))()
		}
	}
	defer apply(t.probes)()
	options := []cue.BuildOption{cue.Scope(arguments), cue.ImportPath(outline.RootPackage)}
	if id := s.pkgID(); id != "" {
		options[1] = cue.ImportPath(id)
	}
	v, _ := t.context.BuildExpr(expr, options...).Default()
	return v, true
}

func argumentName(i int) string { return "argument$" + strconv.Itoa(i) }

// rename makes a reference lead to an argument, until undo is called.
func rename(reference ast.Expr, name string) (undo func()) {
	switch x := reference.(type) {
	case *ast.Ident:
		return set(x, ast.Ident{NamePos: x.NamePos, Name: name})
	case *ast.SelectorExpr:
		return set(x, ast.SelectorExpr{X: ast.NewIdent(name), Sel: ast.NewIdent("v")})
	case *ast.IndexExpr:
		return set(x, ast.IndexExpr{X: ast.NewIdent(name), Index: ast.NewString("v")})
	}
	panic(fmt.Sprintf("a %T is no reference", reference))
}

func set[T any](slot *T, value T) (undo func()) {
	old := *slot
	*slot = value
	return func() { *slot = old }
}

// unalias returns the field that an index leads to.
func (t *tracer) unalias(p *place) *place {
	for p.alias != nil {
		p = p.alias
	}
	return p
}

// valueAsRead returns the value of a place: for an attribute of a node, the recorded one.
func (t *tracer) valueAsRead(p *place) (cue.Value, bool) {
	for _, it := range p.items {
		if it.link != nil && len(it.link.steps) > 0 && it.branch == nil && len(p.items) == 1 && it.guard == nil {
			return it.link.value()
		}
	}
	return p.value()
}
