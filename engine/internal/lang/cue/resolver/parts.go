package resolver

import (
	"slices"

	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

func (r *resolver) addPart(into *outline.Value, arc *vertex, assumed []*guard) {
	if !arc.exists() {
		r.inspect(arc, true)
		return
	}
	if into.Items = append(into.Items, r.part(arc, assumed)); into.Kind == outline.Struct {
		into.Keys = append(into.Keys, arc.label.name)
	}
}

// part outlines a value as finely as it can be split, so that an unknown input leaves the rest of it known.
// The guards that are assumed to hold were accounted for further up.
func (r *resolver) part(v *vertex, assumed []*guard) outline.Value {
	r.settle(v)
	pos := v.written
	if !pos.IsValid() {
		pos = v.pos()
	}
	if v.marker != nil && !v.isAlias() {
		return invalid(pos, "a resource cannot be declared inside another; move it to a field of its own and refer to that")
	}
	if !v.certain(assumed) {
		return r.guardedPart(v, assumed, pos)
	}
	value, ok := r.simplify(v)
	if !ok && len(assumed) > 0 {
		value, ok = r.simplifyConjuncts(v, assumed)
	}
	r.owed = r.owed.merge(v.trail)
	if ok && !r.readsItself(value) {
		value.Pos = position(pos)
		return value
	}
	if v.members != nil && !v.validated() && (!v.checked && !v.computed || r.value(v).has(dynamic|flawed|marked)) && r.transparent(v, assumed) {
		return r.splitPart(v, assumed, pos)
	}
	return r.leaf(r.value(v), false, pos)
}

func (r *resolver) splitPart(v *vertex, assumed []*guard, pos token.Pos) outline.Value {
	out := outline.Value{Kind: outline.Struct, Pos: position(pos)}
	if v.isList {
		out.Kind = outline.List
	}
	if v.checked {
		r.check(v)
	}
	for _, arc := range r.all(v) {
		if arc.label.visible() {
			r.addPart(&out, arc, assumed)
		} else {
			r.inspect(arc, false)
		}
	}
	r.report(v)
	r.owed = r.owed.merge(v.trail)
	return out
}

// guardedPart outlines a field whose existence depends on inputs.
func (r *resolver) guardedPart(v *vertex, assumed []*guard, pos token.Pos) outline.Value {
	var guards []*guard
	for _, c := range v.conjuncts {
		if c.optional {
			continue
		}
		if guards != nil && !slices.Equal(guards, c.guards) {
			return r.leaf(r.boxed(v), true, pos)
		}
		guards = c.guards
	}
	out := outline.Value{Kind: outline.Guarded, Pos: position(pos)}
	for _, g := range guards {
		if !slices.Contains(assumed, g) {
			out.Items = append(out.Items, r.part(g.condition, nil))
		}
	}
	out.Items = append(out.Items, r.part(v, union(assumed, guards)))
	return out
}

func invalid(pos token.Pos, message string) outline.Value {
	return outline.Value{Kind: outline.Invalid, Plain: true, Text: message, Pos: position(pos)}
}

// leaf outlines a value that CUE must evaluate as a whole: while loading if it reads nothing, else for each set of inputs.
func (r *resolver) leaf(t *term, boxed bool, pos token.Pos) outline.Value {
	t = r.withOwnConstants(t)
	r.owed = r.owed.merge(t.allTrail())
	if flaw := t.flaw(); flaw != nil {
		return *flaw
	}
	out := outline.Value{Kind: outline.Expression, Pos: position(pos), Formula: &outline.Formula{Boxed: boxed}}
	if t.has(reading) {
		out.Formula.Reads = reads(slices.DeleteFunc(t.inputs(), func(in *input) bool { return in.node.Kind == kindProvider }))
	}
	if t.has(open) {
		out.Kind = outline.Unknown
	} else {
		r.terms[out.Formula] = t
	}
	return out
}

func (r *resolver) readsItself(value outline.Value) bool {
	if value.Kind == outline.Reference {
		return value.Formula.Reads[0].Node.Addr == r.outlined
	}
	return slices.ContainsFunc(value.Items, r.readsItself)
}

// withOwnConstants gives the node being outlined its own source where it reads itself from outside,
// as it does through `for k, v in files if v.name == "a" {files: (k): ...}`.
func (r *resolver) withOwnConstants(t *term) *term {
	if !t.has(reading) || t.has(unfinished) {
		return t
	}
	var constants map[*input]*term
	for _, in := range t.inputs() {
		if in.node.Addr == r.outlined {
			if constants == nil {
				constants = map[*input]*term{}
			}
			constants[in] = r.written(in)
		}
	}
	if constants == nil {
		return t
	}
	return substitute(t, constants, map[*term]*term{})
}
