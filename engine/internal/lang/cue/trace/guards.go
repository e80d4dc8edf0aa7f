package trace

import (
	"slices"
	"strconv"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// condition is a value that the tracer asks what it reads: a guard, a label, an index or an opaque expression.
// The exact answer opens places. The rough one only follows names, so it is cheap and may name too much.
type condition struct {
	exact, rough *cell
	// test reports whether CUE finds it false. It is nil for one that never is.
	test        func() bool
	off, tested bool
	// undecided says that the test found it neither true nor false.
	undecided bool
	// ghost says that it stands for the entries that a loop has yet to meet.
	ghost bool
	pos   token.Pos
}

func (c *condition) isOff() bool {
	if !c.tested && c.test != nil {
		c.tested = true
		c.off = c.test()
	}
	return c.off
}

// guard is the list of conditions that an item stands under, the innermost first. nil is the empty list.
type guard struct {
	*condition
	outer *guard
}

func (g *guard) has(c *condition) bool {
	for g != nil && g.condition != c {
		g = g.outer
	}
	return g != nil
}

// implies reports whether g has every condition of another guard.
func (g *guard) implies(other *guard) bool {
	for other != nil && g.has(other.condition) {
		other = other.outer
	}
	return other == nil
}

// fixed returns the condition that has one cell for both ways of asking.
func fixed(c *cell) *condition { return &condition{exact: c, rough: c} }

func (c *condition) of(rough bool) *cell {
	if rough {
		return c.rough
	}
	return c.exact
}

// either returns the condition whose two cells are both visited by one function.
func (t *tracer) either(visit func(c *cell, rough bool)) *condition {
	return &condition{
		exact: newCell(func(c *cell) { visit(c, false) }),
		rough: newCell(func(c *cell) { visit(c, true) }),
	}
}

// anyOf returns the condition that reads what the guards do.
func (t *tracer) anyOf(guards []*guard) *condition {
	return t.either(func(c *cell, rough bool) {
		for _, g := range guards {
			t.useGuards(c, g, rough)
		}
	})
}

// asking returns the condition for one question about a place.
func (t *tracer) asking(p *place, q question) *condition {
	if q == exists {
		return &condition{exact: t.ask(p, exists), rough: t.ask(p, existsRoughly)}
	}
	return &condition{exact: t.ask(p, q), rough: t.ask(p, roughly)}
}

// decidedBy is asking for what a loop meets, which known values can settle.
func (t *tracer) decidedBy(p *place, q question, pos token.Pos) *condition {
	c := t.either(func(c *cell, rough bool) { t.use(c, "", t.asking(p, q).of(rough)) })
	c.exact.decides = true
	c.pos = pos
	return c
}

// unless returns a condition that reads nothing, and ends an item if the test holds.
func (t *tracer) unless(test func() bool) *condition {
	return &condition{exact: t.nothing, rough: t.nothing, test: test}
}

// reading returns the condition for the value of an expression.
func (t *tracer) reading(s *scope, slot *ast.Expr) *condition {
	expr := *slot
	exact := newCell(func(c *cell) {
		t.noteSyntax(c, expr)
		t.visitExpr(c, s, slot, new(int))
	})
	return &condition{exact: exact, rough: t.mentioned(s, expr), pos: expr.Pos()}
}

// deciding is reading for a guard, a label or an index.
func (t *tracer) deciding(s *scope, slot *ast.Expr) *condition {
	c := t.reading(s, slot)
	c.exact.decides = true
	return c
}

// mentioned returns the cell for all that an expression refers to.
func (t *tracer) mentioned(s *scope, expr ast.Expr) *cell {
	return newCell(func(c *cell) { t.visitMentions(c, s, expr) })
}

func (t *tracer) visitMentions(c *cell, s *scope, expr ast.Expr) {
	t.noteSyntax(c, expr)
	if s.top.pkg != nil && t.isPlainScope(s) {
		for depth := 0; s != nil; s, depth = s.outer, depth+1 {
			t.use(c, "scope "+strconv.Itoa(depth), t.ask(s.place, roughly))
			if s.key != nil {
				t.use(c, "key "+strconv.Itoa(depth), t.ask(s.key, roughly))
			}
		}
		return
	}
	for i, reference := range t.free(expr) {
		if p := t.resolve(s, reference); p != nil {
			t.use(c, strconv.Itoa(i), t.ask(p, roughly))
		}
	}
}

// isPlainScope reports whether no name of a scope can lead to a node. That is so throughout lib.#App & {name: "a"},
// if lib declares none. The references of a large library then need not be followed.
func (t *tracer) isPlainScope(s *scope) bool {
	return s == nil || t.isPlainScope(s.outer) && t.isPlain(s.place) && (s.key == nil || t.isPlain(s.key))
}

// alive reports whether an item under those guards can count. A guard that is false and reads nothing ends it.
// One that reads a node does not: CUE finds `p.id != _|_` false now, and will find it true later.
func (t *tracer) alive(g *guard, rough bool) bool {
	for one := g; one != nil && !rough; one = one.outer {
		if one.exact == t.nothing && one.isOff() {
			return false
		}
	}
	return t.passes(g, rough)
}

func (t *tracer) isAlive(it item) bool { return t.alive(it.guard, false) }

// anyAlive reports whether one of the items passes a test, and is alive.
func (t *tracer) anyAlive(items []item, passes func(item) bool) bool {
	return slices.ContainsFunc(items, func(it item) bool { return passes(it) && t.isAlive(it) })
}

// passes tries the guards from the outermost in, since an inner one may make sense only where the outer holds.
func (t *tracer) passes(g *guard, rough bool) bool {
	if g == nil {
		return true
	}
	if !t.passes(g.outer, rough) {
		return false
	}
	if rough && !g.ghost {
		return true
	}
	return g.test == nil && !g.off || !t.isStatic(g.of(rough)) || !g.isOff()
}

// useGuards makes c depend on the guards of an item, and reports whether the item is alive.
// A given value that has ended the item still has a say: with another, the answer would differ.
func (t *tracer) useGuards(c *cell, g *guard, rough bool) bool {
	alive := t.alive(g, rough)
	for ; g != nil; g = g.outer {
		if alive || !rough && g.exact.done && g.exact.decided {
			t.use(c, "", g.of(rough))
		}
	}
	return alive
}

// isCertain reports whether an item is alive whatever is read.
func (t *tracer) isCertain(g *guard, rough bool) bool {
	for one := g; one != nil; one = one.outer {
		if !t.isStatic(one.of(rough)) || one.of(rough).decided || one.ghost {
			return false
		}
	}
	return g == nil || !rough && t.alive(g, false)
}

// isPossible is alive, but also true of an item that only a given value has ended.
func (t *tracer) isPossible(g *guard) bool {
	for ; g != nil; g = g.outer {
		if !t.alive(&guard{condition: g.condition}, false) && !g.exact.decided {
			return false
		}
	}
	return true
}

// isSettled reports whether CUE can tell now whether all the guards hold.
func (t *tracer) isSettled(g *guard) bool {
	for g != nil && t.isStatic(g.exact) && !g.undecided {
		g = g.outer
	}
	return g == nil
}
