package resolver

import (
	"slices"

	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// declared returns the term of v's conjuncts as they are written. Unifying
// it with something else gives what unifying a reference to v would.
func (r *resolver) declared(v *vertex) *term {
	if v.input != nil {
		// Until it is filled in, CUE takes it for something that is not there yet.
		t := compose(outline.Missing("input")).at(v.input.pos)
		t.own, t.input = reading, v.input
		return t
	}
	if v.declared == nil {
		defer r.descend(v.pos)()
		v.used, v.declared = true, &term{own: unfinished, of: v}
		if v.certain(nil) && !v.guarded() {
			r.printConjuncts(v.declared, r.complete(v))
		} else {
			v.declared.refer(r.boxed(v))
			v.declared.write(`["v"]`)
		}
		v.declared.own &^= unfinished
	}
	return v.declared
}

// whole returns the term to select a field of v from. CUE evaluates only the field that is selected,
// unless it has to choose a branch; and what inputs add to a closed struct is checked nowhere else.
func (r *resolver) whole(v *vertex) *term {
	t := r.declared(v)
	if v.members != nil && len(v.fences) > 0 && len(v.atoms)+len(v.links) > 0 && t.has(reading) && !t.has(unfinished) {
		return compose("(*%v | %v)", t, t)
	}
	return t
}

func (v *vertex) guarded() bool {
	return slices.ContainsFunc(v.conjuncts, func(c conjunct) bool { return len(c.guards) > 0 })
}

// boxed returns the term of a struct that has v as its field "v", if v's guards let it exist.
func (r *resolver) boxed(v *vertex) *term {
	t := compose("{")
	for _, c := range r.complete(v) {
		for _, g := range c.guards {
			t.write("if (")
			t.refer(r.value(g.condition))
			t.write(" & _) ")
		}
		// Split among guards, the parts of a definition would refuse each other's fields.
		c.group, c.closed = nil, false
		t.write(`{"v"`)
		if c.optional {
			t.write("?")
		}
		t.write(": ")
		r.printConjunct(t, c)
		t.write("},")
	}
	t.write("}")
	return t
}

// printConjuncts unifies conjuncts, keeping together those of one definition or embedding.
func (r *resolver) printConjuncts(t *term, conjuncts []conjunct) {
	var printed []*group
	first := true
	for i, c := range conjuncts {
		if c.group != nil && slices.Contains(printed, c.group) {
			continue
		}
		if !first {
			t.write(" & ")
		}
		first = false
		if c.group == nil {
			r.printConjunct(t, c)
			continue
		}
		printed = append(printed, c.group)
		t.refer(r.groupTerm(slices.DeleteFunc(slices.Clone(conjuncts[i:]), func(other conjunct) bool { return other.group != c.group })))
	}
}

func (r *resolver) groupTerm(members []conjunct) *term {
	t := &term{}
	before, between, after := "", " & ", ""
	if members[0].group.embedded && len(members) > 1 {
		before, between, after = "{", ",", "}"
	}
	t.write(before)
	for i, c := range members {
		if i > 0 {
			t.write(between)
		}
		t.closed = t.closed || c.closed
		r.printConjunct(t, c)
	}
	t.write(after)
	return t
}

func (r *resolver) printConjunct(t *term, c conjunct) {
	if c.env != nil {
		t.trail = t.trail.merge(c.env.trail)
	}
	switch {
	case c.term != nil:
		t.refer(c.term)
	case c.marker != nil:
		// The schema is checked outside CUE.
		t.write("{...}")
		t.own |= marked
	case c.ref != nil:
		t.refer(r.reference(c.ref, c.pos(), false))
	default:
		p := printer{r: r, t: t, env: c.env}
		p.fieldValue(c.field, c.expr)
	}
}

// reference returns the term that a reference to v stands for. One that
// is consumed, as by a builtin, will not be unified with anything more.
func (r *resolver) reference(v *vertex, pos token.Pos, consumed bool) *term {
	switch {
	case v.input != nil:
		return r.declared(v)
	case r.isNode(v):
		return r.nodeTerm(v, pos)
	case consumed || r.holdsNodes(v):
		return r.value(v)
	}
	t := r.declared(v)
	if t.has(reading) && !t.has(unfinished) && r.transparent(v, nil) && v.bounded && !r.holdsStructs(v) {
		return r.value(v)
	}
	return t
}

func (r *resolver) nodeTerm(v *vertex, pos token.Pos) *term {
	switch v.marker.marker.kind {
	case kindProvider:
		t := compose("_").at(pos)
		t.own, t.input = provided, r.inputOf(v, pos).input
		return t
	case kindOutput:
		r.peeked[v.addr()] = true
		return r.printFields(v, &term{})
	}
	return r.declared(r.inputOf(v, pos))
}

// value returns the term of what v finally is. Where v reads nodes its loops are unrolled
// and its references followed, so that the term holds only the inputs that are really read.
func (r *resolver) value(v *vertex) *term {
	switch {
	case v.input != nil:
		return r.declared(v)
	case r.isNode(v):
		return r.nodeTerm(v, token.NoPos)
	case v.value != nil:
		return v.value
	}
	group := r.holdsNodes(v)
	if !group {
		if t := r.declared(v); !t.has(dynamic|flawed) || t.has(unfinished) {
			return t
		}
	}
	if v.value = v.waiting(); v.value != nil {
		return v.value
	}
	v.value = &term{own: unfinished, trail: v.trail}
	switch {
	case r.transparent(v, nil) && (group || !v.validated() && r.allCertain(v)):
		r.printFields(v, v.value)
	case r.isScalar(v):
		r.printConjuncts(v.value, slices.Concat(v.atoms, v.links))
	default:
		v.value.refer(r.declared(v))
	}
	v.value.trail = v.trail
	v.value.own &^= unfinished
	return v.value
}

func (r *resolver) allCertain(v *vertex) bool {
	return !slices.ContainsFunc(r.fields(v), func(arc *vertex) bool { return !arc.certain(nil) })
}

// isScalar reports whether the atoms and links of v are all there is to it.
func (r *resolver) isScalar(v *vertex) bool {
	r.all(v)
	parts := slices.Concat(v.atoms, v.links)
	return len(parts) > 0 && v.certain(nil) && v.marker == nil && !v.validated() && !v.isStruct && !v.isList && len(v.hazes) == 0 &&
		!slices.ContainsFunc(parts, func(c conjunct) bool { return len(c.guards) > 0 })
}

// printFields prints a struct or list as the values of its fields.
func (r *resolver) printFields(v *vertex, t *term) *term {
	fields := r.fields(v)
	before, after := "{", "}"
	if v.isList {
		before, after = "[", "]"
	}
	t.write(before)
	for _, arc := range fields {
		if arc.label == dependsOn {
			continue
		}
		head := quoted(arc.label.name) + ": "
		if v.isList {
			head = ""
		}
		if !arc.certain(nil) && r.awaited(arc) == nil {
			t.write("for _, x in ")
			t.refer(r.boxed(arc))
			t.write(" {" + head + "x},")
			continue
		}
		t.write(head)
		t.refer(r.value(r.member(v, arc.label, token.NoPos)))
		t.write(",")
	}
	t.write(after)
	return t
}
