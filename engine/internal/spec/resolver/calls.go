package resolver

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/spec/outline"
)

// validators are the builtins that constrain a struct or list and add nothing to it.
var validators = map[string]int{
	"matchN": 2, "matchIf": 3, "struct.MinFields": 1, "struct.MaxFields": 1,
	"list.MinItems": 1, "list.MaxItems": 1, "list.UniqueItems": 0, "list.MatchN": 2,
}

// callee returns the name of a builtin, such as len or list.Range.
func (r *resolver) callee(call *ast.CallExpr, env *frame) string {
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		if fun.Node == nil && !env.pkg.declares(fun.Name) {
			return fun.Name
		}
	case *ast.SelectorExpr:
		if ident, ok := fun.X.(*ast.Ident); ok {
			if spec, ok := ident.Node.(*ast.ImportSpec); ok {
				name, _, _ := ast.LabelName(fun.Sel)
				return importPath(spec) + "." + name
			}
		}
	}
	return ""
}

// givesData reports whether a builtin's result is mere data: no default, hidden field or constraint.
func givesData(name string) bool {
	return name == "list.Range" || name == "list.SortStrings" ||
		slices.ContainsFunc([]string{"encoding/", "strings.", "regexp."}, func(p string) bool { return strings.HasPrefix(name, p) })
}

func (r *resolver) addCall(v *vertex, c conjunct, call *ast.CallExpr) {
	name := r.callee(call, c.env)
	v.checked = true
	if count, ok := validators[name]; ok && count == len(call.Args) {
		if v.validators = append(v.validators, c); c.embedded {
			v.addFences(c, true)
		}
		return
	}
	if name == "close" && len(call.Args) == 1 {
		r.add(v, v.enclose(c.sub(call.Args[0])))
		return
	}
	if name != "list.Concat" && !givesData(name) {
		v.addAtom(c, valueWeight)
		return
	}
	v.computed = true
	v.write(c, valueWeight)
	r.schedule(v, c, &task{heads: anyHead}, func(c conjunct, _ *task) {
		if name == "list.Concat" && r.concatenate(v, c, call) || givesData(name) && r.fold(v, c) {
			return
		}
		v.addAtom(c, 0)
	})
}

// fold replaces a call that reads no node by its result, so that each part of a
// large result is a value of its own, with a fingerprint of its own.
func (r *resolver) fold(v *vertex, c conjunct) bool {
	t := r.declared(r.valueOf(c.expr, c.env))
	if t.has(dynamic) {
		return false
	}
	result := r.evaluate(t)
	if result.Kind != outline.List && result.Kind != outline.Struct {
		return false
	}
	c.env = c.env.with(t.allTrail())
	r.add(v, c.sub(syntax(result)))
	return true
}

func (r *resolver) concatenate(v *vertex, c conjunct, call *ast.CallExpr) bool {
	if len(call.Args) != 1 {
		return false
	}
	outer := r.valueOf(call.Args[0], c.env)
	if !r.transparent(outer, nil) || !outer.isList {
		return false
	}
	var elements []conjunct
	for _, list := range r.fields(outer) {
		if !r.transparent(list, nil) || !list.isList {
			return false
		}
		for _, arc := range r.fields(list) {
			e := c.sub(nil)
			e.ref, e.field = arc, nil
			elements = append(elements, e)
		}
	}
	v.grow().isList = true
	r.setElements(v, c, elements, nil)
	return true
}

// addDisjunction leaves a disjunction to CUE, unless it chooses between nodes.
func (r *resolver) addDisjunction(v *vertex, c conjunct) {
	branches := disjuncts(c.expr)
	if !v.placed(r.root) || !slices.ContainsFunc(branches, func(b ast.Expr) bool { return r.mayBeStruct(b, c.env) }) {
		v.addAtom(c, defaultWeight)
		return
	}
	v.checked, v.computed = true, true
	v.write(c, defaultWeight)
	r.schedule(v, c, &task{heads: anyHead, embeds: true}, func(c conjunct, _ *task) {
		if branch := r.choose(v, c, branches); branch != nil {
			r.add(v, c.sub(branch))
		} else {
			v.addAtom(c, 0)
		}
	})
}

// placed reports whether v has a path of regular fields from the root.
func (v *vertex) placed(root *vertex) bool {
	for v.parent != nil && v.label.visible() {
		v = v.parent
	}
	return v == root
}

func disjuncts(expr ast.Expr) []ast.Expr {
	if x, ok := expr.(*ast.BinaryExpr); ok && x.Op == token.OR {
		return append(disjuncts(x.X), disjuncts(x.Y)...)
	}
	return []ast.Expr{expr}
}

func undefault(branch ast.Expr) (ast.Expr, bool) {
	if x, ok := branch.(*ast.UnaryExpr); ok && x.Op == token.MUL {
		return x.X, true
	}
	return branch, false
}

func (r *resolver) mayBeStruct(branch ast.Expr, env *frame) bool {
	branch, _ = undefault(branch)
	switch x := branch.(type) {
	case *ast.BasicLit, *ast.Interpolation, *ast.UnaryExpr:
		return false
	case *ast.Ident:
		return x.Node != nil || env.pkg.declares(x.Name)
	}
	return true
}

// choose returns the branch that CUE takes, if the value holds nodes and no input can change the choice.
func (r *resolver) choose(v *vertex, c conjunct, branches []ast.Expr) ast.Expr {
	whole := r.declared(v)
	if !r.inTerritory(v) || !whole.has(marked) || len(c.guards) > 0 {
		return nil
	}
	var possible, preferred []ast.Expr
	for _, branch := range branches {
		expr, isDefault := undefault(branch)
		alone := c.sub(expr)
		trial := r.declared(anonymous(alone))
		if len(r.validate([]*term{compose("%v & %v", whole, trial)})[0]) > 0 {
			continue
		}
		if possible = append(possible, expr); isDefault {
			preferred = append(preferred, expr)
		}
	}
	switch {
	case len(possible) == 1:
		return possible[0]
	case len(preferred) == 1 && !r.readsOutside(v, c):
		return preferred[0]
	}
	return nil
}

// readsOutside reports whether anything unified with the disjunction c reads a node, and so might
// rule out its default; or c itself does, and another conjunct might then conflict with it.
func (r *resolver) readsOutside(v *vertex, c conjunct) bool {
	alone := len(v.conjuncts) == 1 && v.conjuncts[0].expr == c.expr
	return !alone && r.declared(v).has(dynamic)
}
