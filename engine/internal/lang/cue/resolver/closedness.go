package resolver

import (
	"slices"

	"cuelang.org/go/cue/ast"
)

// CUE does not ask whether a field is allowed while its value, or a comprehension beside it, waits
// for an input. There the resolver decides it, and lets a field pass whenever it cannot be sure.

// closing is one call of close, which holds for one vertex.
type closing struct{ at *vertex }

// fence is what one struct literal says about a definition or a closing that it belongs to.
type fence struct {
	group   *group
	closing *closing
	// outer and via are the group and the embedding of the literal. The rest of that group may add fields.
	outer *group
	via   *ast.EmbedDecl
	// firm fences apply whatever the guards say. An open one has an ellipsis, and undoes the others of its owner.
	firm, open bool
}

func (f fence) owns(c conjunct) bool {
	return f.outer != nil && f.outer == c.group && f.via != c.via ||
		f.group != nil && (f.group == c.group || slices.Contains(c.inner, f.group)) || f.closing != nil && f.closing == c.closing
}

// enclose marks c as the argument of close. One that is embedded allows the fields around it too.
func (v *vertex) enclose(c conjunct) conjunct {
	if (c.closing == nil || c.closing.at != v) && !c.embedded {
		c.closing = &closing{v}
	}
	return c
}

// operand returns one side of c, which is a conjunction. Embedded or not, a definition there closes the other side.
func (c conjunct) operand(expr ast.Expr) conjunct {
	c.embedded = c.embedded && !isPath(expr)
	return c.sub(expr)
}

// innerOf returns the inner definitions of a part of what c refers to.
func (c conjunct) innerOf(part conjunct) []*group {
	switch {
	case c.embedded:
		return c.inner
	case c.group != nil && part.group != nil && part.closed:
		return union(union(c.inner, part.inner), []*group{part.group})
	}
	return union(c.inner, part.inner)
}

func isEllipsis(decl ast.Decl) bool {
	_, ok := decl.(*ast.Ellipsis)
	return ok
}

func (v *vertex) addFences(c conjunct, open bool) {
	m := v.grow()
	firm := (c.rank.task == 0 || c.chosen) && len(c.guards) == 0 && (c.group == nil || !c.group.yielded)
	add := func(g *group, call *closing) {
		m.fences = append(m.fences, fence{group: g, closing: call, outer: c.group, via: c.via, firm: firm && (g == nil || !g.yielded), open: open})
	}
	for _, g := range c.inner {
		add(g, nil)
	}
	if c.group != nil && (c.closed || open) {
		add(c.group, nil)
	}
	if c.closing != nil && c.closing.at == v {
		add(nil, c.closing)
	}
}

// forbids reports whether a definition or a call of close is certain not to allow a field of v.
func (v *vertex) forbids(arc *vertex) bool {
	for around := v; around != nil; around = around.parent {
		if around.merged || around != v && around.members != nil && around.hides(around.stepTo(v)) {
			return false
		}
	}
	if arc.label.kind != regular || v.marker != nil || v.hides(arc.label) {
		return false
	}
	return slices.ContainsFunc(v.fences, func(f fence) bool {
		return f.firm && !slices.ContainsFunc(arc.conjuncts, f.owns) && !slices.ContainsFunc(v.fences, func(other fence) bool {
			return other.open && (other.group == f.group && other.closing == f.closing || f.via != nil && other.group == f.outer)
		})
	})
}

// stepTo returns the label of the field of v that a vertex lies beneath.
func (v *vertex) stepTo(inner *vertex) label {
	for inner.parent != v {
		inner = inner.parent
	}
	return inner.label
}

// hides reports whether anything that the resolver has not seen may declare a field of v.
func (v *vertex) hides(l label) bool {
	return len(v.links) > 0 || v.clouded(l) || slices.ContainsFunc(v.hazes, func(h haze) bool { return h.heads.has(l) })
}
