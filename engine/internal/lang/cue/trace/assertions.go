package trace

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// visitAssertion adds an assertion for a constraint that reads nodes, and reports whether it has dealt with the place.
// No node need read `_ok: true & (p.result > 100)`, so it becomes a node of its own that every plan evaluates.
// If the source gives all that it reads, as in `p.min > 100`, it is judged at once.
func (w *walker) visitAssertion(p *place) bool {
	if slices.Contains(p.path(), anyLabel) {
		return false
	}
	c := w.constraint(p)
	if c == nil || w.isStatic(c) {
		return false
	}
	w.begin(nil)
	formula, isPending := w.formula(c)
	var names []addr.Addr
	constants := !isPending
	ephemeral := false
	for f := range c.only(reads) {
		constants = w.isConstant(f.view) && constants
		kind := f.view.of.identity.Kind
		ephemeral = ephemeral || kind == lang.Ephemeral || kind == lang.SecretEnv
		names = append(names, addr.Addr(readOf(f.view).Name()))
	}
	if ephemeral && slices.ContainsFunc(p.atoms, func(it item) bool { return isFailure(it.expr()) }) {
		w.problem(p, w.position(p), "this assertion would never run, since it reads an ephemeral value; "+
			"put the constraint on a value that a node reads, as in port: int & >=1024")
		return true
	}
	if constants {
		invalid := w.verdict(p)
		if invalid.Kind != outline.Invalid {
			return false
		}
		// An attribute may be sensitive, so no value that was read is quoted.
		w.problem(p, invalid.Pos, "this constraint fails on the values that the source gives to %s",
			addr.Join(addr.Sorted(names)))
		return true
	}
	w.reportBlame(p, c)
	if isPending {
		return false
	}
	node := &outline.Node{Pos: w.position(p), Path: p.path()}
	node.Kind = lang.Assertion
	node.Addr = outline.Address(node.Path).Field("$assertion")
	node.Body = outline.Value{Kind: outline.Expression, Formula: formula, Pos: node.Pos}
	w.finishNode(node)
	return false
}

// isConstant reports whether the source gives a scalar for what a view reads.
func (w *walker) isConstant(view *place) bool {
	node := view.of
	if len(view.steps) == 0 || results[node.identity.Kind] != "" || !w.sets(node, view.path()[0]) {
		return false
	}
	w.Peeked[node.identity.Addr] = true
	return w.isSetToConstant(view)
}

// constraint returns what an assertion on a place would read, if it demands more of its inputs than a type.
// That is so if two values meet there, if its labels may collide, or if a guard leads to an error.
func (w *walker) constraint(p *place) *cell {
	var failing []*guard
	values, containers, dynamic := 0, 0, false
	for _, it := range p.atoms {
		isInherited := it.optional && !it.isSource()
		switch {
		case !w.isAlive(it) || it.marker != nil || isInherited || it.soft:
		case it.isWholeNode():
			return nil
		case isFailure(it.expr()) && it.branch == nil:
			failing = append(failing, it.guard)
		case isType(it.expr()):
			if it.branch != nil {
				values -= len(*it.branch.all) - 1 // A default beside a type constrains no more than the type.
			}
		case it.isContainer():
			containers++
		default:
			values++
			dynamic = dynamic || it.link != nil || it.opaque != nil && !w.isStatic(it.opaque.exact)
		}
	}
	hasKeys := slices.ContainsFunc(p.keys, func(g *guard) bool { return w.alive(g, false) && !w.isStatic(g.exact) })
	constrained := values > 1 || values > 0 && containers > 0 && (dynamic || !p.placed || !w.holdsMarker(p)) || hasKeys
	if v, ok := p.value(); ok && p.mayFailForNow() && v.Validate() != nil && isOwn(v) {
		constrained = true // It may only be failing for want of a value.
	}
	switch {
	case constrained && p.isReal() && p != w.root && (!p.placed || !w.holdsMarker(p) || !hasKeys && !dynamic):
		return w.ask(p, wholly)
	case p.placed && p.calls && containers > 0 && w.holdsMarker(p):
		return w.configured(p)
	case len(failing) > 0:
		return w.anyOf(failing).exact
	}
	return nil
}

// configured returns what the source of a group reads. A validator on the group sees that, and not its records.
func (w *walker) configured(p *place) *cell {
	return newCell(func(c *cell) {
		for _, k := range w.members(p) {
			if k.node == nil && w.holdsMarker(k) {
				w.use(c, k.label.Key(), w.configured(k))
			} else {
				w.use(c, k.label.Key(), w.ask(k, wholly))
			}
		}
		for _, it := range p.atoms {
			if it.opaque != nil {
				w.use(c, "", it.opaque.exact)
			}
		}
	})
}
