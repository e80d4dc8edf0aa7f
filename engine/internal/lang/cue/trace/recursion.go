package trace

import (
	"slices"

	"cuelang.org/go/cue/ast"
)

// isOpaque reports whether to give up on a struct at a place, because it recurs in a way that CUE ends only by
// noticing the cycle. A mute can keep CUE from noticing. A struct that may declare nodes is always looked into.
func (t *tracer) isOpaque(p *place, it item, x *ast.StructLit) bool {
	if it.copies == 0 || t.givenUp[x] {
		return t.givenUp[x]
	}
	// A call is `#F: {out: (#F & {…}).out}`, and a branch `#L: {tail: #L | *null}`.
	isCall := t.isCalledFrom(p, x)
	isBranch := it.branch != nil && liesWithin(p, x)
	if !isCall && !isBranch || t.solve(t.mentioned(it.scope, x)).marked {
		return false
	}
	if isCall {
		t.abandon(x)
	}
	t.recurring[x] = true
	return isCall || p.ghosts > 1
}

func liesWithin(p *place, x ast.Expr) bool {
	for outer := range p.parent.outward() {
		if slices.ContainsFunc(outer.atoms, func(it item) bool { return it.expr() == x }) {
			return true
		}
	}
	return false
}

// isCalledFrom reports whether a place is part of an inline value that a struct calls for, directly or not.
func (t *tracer) isCalledFrom(p *place, x ast.Node) bool {
	top := p.top()
	if top == t.root || top.pkg != nil || len(top.items) == 0 {
		return false
	}
	var caller *place
	for s := top.items[0].scope; s != nil; s = s.outer {
		if s.syntax == x {
			return true
		}
		if _, isStruct := s.syntax.(*ast.StructLit); isStruct && caller == nil {
			caller = s.place
		}
	}
	return caller != nil && t.isCalledFrom(caller, x)
}

// isInRecursiveCall reports whether a place is part of an inline disjunction that was given up on.
// CUE takes very long over one that is muted, or evaluated by itself.
func (t *tracer) isInRecursiveCall(p *place) bool {
	top := p.top()
	return top != t.root && top.fragile && len(top.rest) > 0
}

// endRecursions gives up on the recursive structs that the rewrites would keep CUE from ending.
func (t *tracer) endRecursions() {
	for x := range t.recurring {
		// It takes both, as in `if tail != null`, to keep CUE from ending a recursive branch.
		hasMute, hasProbe := false, false
		ast.Walk(x, nil, func(node ast.Node) {
			switch node.(type) {
			case ast.Clause:
				hasMute = hasMute || t.muted[node]
			case *ast.BinaryExpr:
				hasProbe = hasProbe || t.muted[node]
			}
		})
		if hasMute && hasProbe {
			t.abandon(x)
		}
	}
}
