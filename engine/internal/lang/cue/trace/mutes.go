package trace

import (
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
)

// While p has no result, CUE gives no field at all of {name: "n", if p.result > 1 {size: 2}}. A mute makes it pass
// over what it cannot evaluate, so that it gives name. The tracer has seen to it that size is unknown.

// These succeed if CUE can evaluate a guard, or the source of a loop.
const (
	guardTest = "((A) && true)"
	loopTest  = "__len((A))"
)

// watchGate watches a clause or a label, which is the innermost condition of g. CUE withholds the whole struct
// while one is undecided. mute is nil for a gate that cannot be muted.
func (t *tracer) watchGate(g *guard, syntax ast.Node, mute rewrite) {
	t.checkLater(func() {
		if t.isStatic(g.rough) || !t.isPossible(g.outer) {
			return
		}
		answer := t.solve(g.exact)
		if _, isGuard := syntax.(*ast.IfClause); !isGuard && answer.readsNodes() && !t.unsure[syntax] {
			t.unsure[syntax] = true
			t.changed = true
		}
		if mute != nil && !t.isAnswered(answer) {
			t.rewriteOnce(&t.mutes, syntax, syntax.Pos(), mute)
		}
	})
}

// isAnswered reports whether CUE has all that a cell reads: it is known, or a constant in the slice.
func (t *tracer) isAnswered(c *cell) bool {
	return t.solve(c).readsOnly(func(view *place) bool { return t.isKnown(view) || t.isSetToConstant(view) })
}

func (t *tracer) isSetToConstant(view *place) bool {
	if t.IsStub(view.of.identity.Addr) || len(view.steps) == 0 || view.label == anyLabel {
		return false
	}
	p := t.at(view.of, view.path())
	return p.isScalar() && !t.isFed(view.of, view.path()[0]) && t.isStatic(t.ask(p, wholly))
}

// muteClause puts `if TEST != _|_` before a guard or a loop.
func muteClause(x *ast.Comprehension, clause ast.Clause, test string, slot *ast.Expr) rewrite {
	return func() func() {
		var guard ast.Clause = &ast.IfClause{Condition: quote(test+" != _|_", slot)()}
		return set(&x.Clauses, slices.Insert(slices.Clone(x.Clauses), slices.Index(x.Clauses, clause), guard))
	}
}

// muteLabel puts a field with a computed label under `if LABEL != _|_`.
// One with an alias must stay where its readers find it, so it gets a label that nothing else has instead.
func muteLabel(slot *ast.Decl, field *ast.Field) rewrite {
	if alias, ok := field.Label.(*ast.Alias); ok {
		return wrap(&alias.Expr, `([if (A) != _|_ {(A)}, "\u0000"][0])`)
	}
	return func() func() {
		return set[ast.Decl](slot, slicing.When(quote("(A) != _|_", new(outline.LabelOf(field)))(), field))
	}
}

// mutePattern adds a branch that matches no field, which is what CUE is left with while the pattern is incomplete.
func mutePattern(slot *ast.Expr) rewrite { return wrap(slot, `(A) | "\u0000"`) }

// watchValue makes an item _ while it reads something unknown, if it would do harm as an incomplete value.
// reads returns its cell.
func (t *tracer) watchValue(p *place, it item, reads func() *cell) {
	t.checkLater(func() {
		if it.slot == nil || t.muted[it.slot] || t.isInRecursiveCall(p) {
			return
		}
		if source := t.resolved[use{it.scope, *it.slot}]; source != nil && t.isInRecursiveCall(source) {
			return
		}
		if !t.isHarmful(p, it) || t.isAnswered(reads()) {
			return
		}
		tested := it.slot
		if bound, ok := (*tested).(*ast.UnaryExpr); ok {
			tested = &bound.X // CUE does not compile (>n) != _|_.
		}
		t.rewriteOnce(&t.mutes, it.slot, (*it.slot).Pos(), wrap(it.slot, "[if (B) != _|_ {(A)}, _][0]", tested))
	})
}

// isHarmful reports whether an incomplete item makes CUE answer wrongly about more than its own place.
func (t *tracer) isHarmful(p *place, it item) bool {
	// CUE selects nothing from a struct that embeds something incomplete: {p.map, z: 1}.z.
	if slices.ContainsFunc(p.atoms, item.isContainer) && len(p.atoms) > 1 {
		return true
	}
	for outer := range p.parent.outward() {
		// It drops the branch in *{a: p.id} | null, and a validator fails on such a struct.
		if (outer.fragile || outer.calls) && (it.branch == nil || !p.fragile) {
			return true
		}
		// A guard that finds x there, and then adds p.id to it, seems to have been wrong.
		if outer.failsWith("changed after evaluation") {
			return true
		}
	}
	// A closed struct does not refuse a field that it has no room for while the field's value is incomplete.
	if p.parent != nil && !p.parent.isNode() && len(p.parent.atoms) > 1 && countFunc(p.items, t.isAlive) == 1 {
		if around, ok := p.parent.value(); ok && !around.Allows(cue.Str("\x00")) {
			return true
		}
	}
	// Some builtins, such as list.Sort, fail for good on what is only incomplete. That spoils the struct around.
	v, ok := p.value()
	return ok && v.Err() != nil && v.Validate() != nil
}

// verify keeps a mute from hiding a mistake. A template's clause is muted in every instance,
// so one in which it reads nothing unknown is tried by itself.
func (t *tracer) verify(c *condition, clause ast.Node, it item, test string, slot *ast.Expr) {
	if !t.muted[clause] && (len(t.Known) == 0 || len(t.targets) > 0) {
		return
	}
	inner := c.exact
	c.exact = newCell(func(outer *cell) {
		t.use(outer, "", inner)
		if !t.isStatic(inner) || !t.muted[clause] && !inner.decided || !t.isAlive(it) {
			return
		}
		if v, ok := t.evaluate(it.scope, quote(test, slot)()); ok && v.Err() != nil {
			t.blame(outer, clause.Pos(), "this guard or loop does not evaluate: %s", slicing.Describe(v.Err()).Text)
		}
	})
}

// checkMove turns a group's $from into a definition, if the group is closed and does not allow it.
func (t *tracer) checkMove(p *place, field *ast.Field) {
	if v, ok := p.value(); ok && p.isOutsideNodes() && v.Err() != nil && isNotAllowed(v.Err()) {
		t.rewriteOnce(&t.mutes, field, field.Pos(), func() func() {
			return set[ast.Label](&field.Label, &ast.Ident{NamePos: field.Pos(), Name: movedLabel.Name})
		})
	}
}
