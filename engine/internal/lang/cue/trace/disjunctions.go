package trace

import (
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// branch is one side of a disjunction.
type branch struct {
	outer *branch
	// all lists the sides of the same disjunction.
	all *[]*branch
	// roomy says that it can hold fields or elements.
	roomy bool
	taken *condition
}

func (b *branch) within(all *[]*branch) *branch {
	for b != nil && b.all != all {
		b = b.outer
	}
	return b
}

func sides(slot *ast.Expr) []*ast.Expr {
	switch x := (*slot).(type) {
	case *ast.BinaryExpr:
		if x.Op == token.OR {
			return slices.Concat(sides(&x.X), sides(&x.Y))
		}
	case *ast.UnaryExpr:
		if x.Op == token.MUL {
			return sides(&x.X)
		}
	case *ast.ParenExpr:
		return sides(&x.X)
	}
	return []*ast.Expr{slot}
}

func isRoomy(expr ast.Expr) bool {
	switch x := expr.(type) {
	case *ast.ListLit:
		return len(x.Elts) > 0
	case *ast.StructLit:
		return len(x.Elts) > 0
	case *ast.BasicLit, *ast.BottomLit, *ast.UnaryExpr, *ast.Interpolation:
		return false
	case *ast.BinaryExpr:
		return x.Op == token.AND && isRoomy(x.X) && isRoomy(x.Y) || x.Op == token.OR
	}
	return !isType(expr) && !isFailure(expr)
}

// expandDisjunction gives a place the items of every branch, since an unknown value may change which one CUE takes.
// Scalars need no more: `*80 | p.result` reads what either does. The fields of a struct also read the choice.
func (t *tracer) expandDisjunction(p *place, it item) {
	all := new([]*branch)
	slots := sides(it.slot)
	for _, slot := range slots {
		b := &branch{outer: it.branch, all: all, roomy: isRoomy(*slot)}
		b.taken = t.unless(func() bool { return t.isRuledOut(p, b) })
		*all = append(*all, b)
	}
	if slices.ContainsFunc(*all, func(b *branch) bool { return b.roomy }) {
		p.fragile = true
		// Asking opens all within the place, so that each value there is watched.
		t.checkLater(func() { t.solve(t.ask(p, wholly)) })
		choice := newCell(func(c *cell) { t.visitChoice(c, p, all) })
		it = it.under(&condition{exact: choice, rough: t.ask(p, roughly), pos: it.expr().Pos()})
	}
	for i, slot := range slots {
		side := it.with(it.scope, slot).under((*all)[i].taken)
		side.branch = (*all)[i]
		t.expand(p, side)
	}
}

// visitChoice finds what can decide between the branches of a disjunction. In `(*null | {host: string}) & {host: p.id}`
// nothing can: only one branch has room for a field. Otherwise each field that a branch constrains can.
func (t *tracer) visitChoice(c *cell, p *place, all *[]*branch) {
	left := slices.DeleteFunc(slices.Clone(*all), func(b *branch) bool { return b.taken.isOff() })
	roomy := countFunc(left, func(b *branch) bool { return b.roomy })
	isAround := func(it item) bool {
		return (it.branch == nil || it.branch == (*all)[0].outer) && t.isAlive(it)
	}
	firm := slices.ContainsFunc(p.atoms, func(it item) bool { return isAround(it) && it.isContainer() })
	if len(left) < 2 || roomy == 0 || roomy == 1 && firm {
		return
	}
	inBranch := func(it item) bool { return it.branch.within(all) != nil }
	holdsNodes := p.isOutsideNodes() && len(t.nodesIn(p)) > 0 ||
		p.isNode() && slices.ContainsFunc(p.atoms, func(it item) bool { return it.marker.isNode() && inBranch(it) })
	if holdsNodes && (!p.chosen || p.isNode()) {
		return // What the source says has left one branch.
	}
	for _, it := range p.atoms {
		if it.marker == nil && (!it.isSource() || isFailure(it.expr())) && t.useGuards(c, it.guard, false) {
			t.visitAtom(c, it, itself)
		}
	}
	for _, k := range t.members(p) {
		constrains := func(it item) bool {
			return inBranch(it) && it.isSource() && (!holdsNodes || !isType(it.expr()))
		}
		switch {
		case holdsNodes && t.holdsMarker(k):
		case slices.ContainsFunc(k.items, constrains):
			t.use(c, k.label.Key(), t.ask(k, wholly))
		case !slices.ContainsFunc(k.items, inBranch):
			t.use(c, k.label.Key(), t.ask(k, exists))
		}
	}
}

// isRuledOut reports whether a branch has a literal field that the rest of the struct sets otherwise:
// {kind: "a", …} in a struct with kind: "b".
func (t *tracer) isRuledOut(p *place, b *branch) bool {
	for i := 0; b.roomy && i < len(p.order); i++ {
		for _, own := range p.order[i].items {
			if _, isLiteral := own.expr().(*ast.BasicLit); !isLiteral || own.branch != b ||
				own.guard.condition != b.taken {
				continue
			}
			for _, other := range p.order[i].items {
				if other.expr() == nil || other.branch != nil || other.optional || !t.isCertain(other.guard, false) {
					continue
				}
				if t.isStatic(t.mentioned(other.scope, other.expr())) && t.conflict(own, other) {
					return true
				}
			}
		}
	}
	return false
}

func (t *tracer) conflict(literal, other item) bool {
	wanted, _ := t.evaluate(literal.scope, literal.expr())
	holder := t.inline(other.scope, new(ast.Expr(ast.NewList(other.expr()))))
	v, ok := holder.value()
	return ok && v.Err() == nil && v.LookupPath(cue.MakePath(cue.Index(0))).Unify(wanted).Validate() != nil
}
