package resolver

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// addDisjunction leaves a disjunction to CUE, unless it chooses between nodes, or the structure of v decides it.
func (r *resolver) addDisjunction(v *vertex, c conjunct) {
	branches := disjuncts(c.expr)
	lists := isListChoice(branches)
	if !lists && !r.isNullable(branches, c.env) && (!v.placed(r.root) || !slices.ContainsFunc(branches, func(b ast.Expr) bool { return r.mayBeStruct(b, c.env) })) {
		v.addAtom(c, defaultWeight)
		return
	}
	v.checked, v.computed = true, true
	v.write(c, defaultWeight)
	r.schedule(v, c, &task{heads: anyHead, embeds: !lists}, func(c conjunct, _ *task) {
		if lists {
			r.runTasks(v, func() []*task { return v.tasks }, always) // A loop may give the elements.
		}
		branch := v.onlyFit(c, branches)
		if branch == nil && v.placed(r.root) {
			branch = r.choose(v, c, branches)
		}
		if c.chosen = branch != nil; c.chosen {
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
		if c.embedded {
			trial = compose("{%v, ...}", trial) // It allows the fields around it.
		}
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

// isListChoice reports whether the branches of a disjunction are lists, with perhaps some literals such as null.
func isListChoice(branches []ast.Expr) (some bool) {
	for _, branch := range branches {
		switch expr, _ := undefault(branch); expr.(type) {
		case *ast.ListLit:
			some = true
		case *ast.BasicLit:
		default:
			return false
		}
	}
	return some
}

// isNullable reports whether a disjunction offers null beside what may be a struct.
func (r *resolver) isNullable(branches []ast.Expr, env *frame) bool {
	return slices.ContainsFunc(branches, isNull) && slices.ContainsFunc(branches, func(b ast.Expr) bool { return r.mayBeStruct(b, env) })
}

func isNull(expr ast.Expr) bool {
	expr, _ = undefault(expr)
	lit, ok := expr.(*ast.BasicLit)
	return ok && lit.Kind == token.NULL
}

// onlyFit returns the one branch that has room for the fields or elements which v is certain to have, or nil.
// In `*[] | [...string]` and `*null | {...}` that settles the choice, whatever their values turn out to be.
func (v *vertex) onlyFit(c conjunct, branches []ast.Expr) ast.Expr {
	elements := 0
	isStruct := slices.ContainsFunc(v.links, func(link conjunct) bool {
		return link.ref.input == nil && !link.ref.isListed() && len(link.guards) == 0
	})
	for _, arc := range v.arcs {
		if arc.certain(nil) && arc.label.kind == element {
			elements++
		}
		isStruct = isStruct || arc.certain(nil) && arc.label.kind == regular
	}
	var fits []ast.Expr
	for _, branch := range branches {
		expr, _ := undefault(branch)
		switch x := expr.(type) {
		case *ast.BasicLit:
			if isStruct || elements > 0 {
				continue
			}
		case *ast.StructLit:
			if len(x.Elts) == 0 && v.overfills(c) {
				continue
			}
		case *ast.ListLit:
			if isStruct || len(x.Elts) < elements && !slices.ContainsFunc(x.Elts, mayBeMany) {
				continue
			}
		}
		fits = append(fits, expr)
	}
	if len(fits) != 1 {
		return nil
	}
	return fits[0]
}

// overfills reports whether v has a field from outside the definition that c belongs to, which an empty struct there refuses.
func (v *vertex) overfills(c conjunct) bool {
	inside := func(other conjunct) bool { return other.group == c.group }
	return c.closed && c.group != nil && !c.group.embedded && slices.ContainsFunc(v.arcs, func(arc *vertex) bool {
		return arc.label.kind == regular && arc.certain(nil) && !slices.ContainsFunc(arc.conjuncts, inside)
	}) && !slices.ContainsFunc(v.fences, func(f fence) bool { return f.group == c.group })
}

func (v *vertex) isListed() bool { return v.members != nil && v.isList }

func mayBeMany(element ast.Expr) bool {
	switch element.(type) {
	case *ast.Ellipsis, *ast.Comprehension:
		return true
	}
	return false
}
