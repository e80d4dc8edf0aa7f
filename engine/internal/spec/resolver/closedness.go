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
	// firm fences apply whatever the guards say. An open one has an ellipsis, and undoes the others of its owner.
	firm, open bool
}

func (f fence) owns(c conjunct) bool {
	return f.group != nil && f.group == c.group || f.closing != nil && f.closing == c.closing
}

// enclose marks c as the argument of close. One that is embedded allows the fields around it too.
func (v *vertex) enclose(c conjunct) conjunct {
	if (c.closing == nil || c.closing.at != v) && (c.group == nil || !c.group.embedded) {
		c.closing = &closing{v}
	}
	return c
}

func (v *vertex) addFences(c conjunct, decls []ast.Decl) {
	open := slices.ContainsFunc(decls, func(decl ast.Decl) bool { _, ok := decl.(*ast.Ellipsis); return ok })
	firm := c.rank.task == 0 && len(c.guards) == 0
	if c.group != nil && (c.closed || open) {
		v.fences = append(v.fences, fence{group: c.group, firm: firm, open: open})
	}
	if c.closing != nil && c.closing.at == v {
		v.fences = append(v.fences, fence{closing: c.closing, firm: firm, open: open})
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
			return other.open && other.group == f.group && other.closing == f.closing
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
