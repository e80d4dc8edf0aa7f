package trace

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
)

// cloud makes all within p depend on a condition: in x: json.Unmarshal(p.id), so do x.a and x.a.b.
func (t *tracer) cloud(p *place, it item, c *condition, soft bool) {
	it = it.with(it.scope, it.slot)
	it.opaque = c
	it.soft = soft
	t.expand(p, it)
}

// inherit hands a link, an opaque item or a marker on to a field. If x links to p.map, then x.k links to p.map.k.
// A marker goes from a provider to its #Resource, from there to each type, and from a type to its attributes.
func (t *tracer) inherit(k *place, it item) {
	it.optional = true
	it.field = nil
	switch m := it.marker; {
	case it.link != nil && k.label.IsData() && mayLackFields(k.parent, it):
		it.slot = nil
		it.opaque = t.asking(it.link, wholly)
		it.link = nil
	case it.link != nil:
		it.slot = nil
		target := t.child(it.link, k.label)
		if it.link = target; target.of == nil {
			it.link = nil
			it.from = target
		}
	case m == nil:
		if it.opaque != nil && (!k.label.IsData() || k.label.IsMeta()) && k.label.Kind != outline.Definition {
			it.opaque = t.withSource(it.opaque, k.label)
		}
	case m.Kind == lang.Provider && m.isNode() && slicing.Families[k.label.Name] != "":
		id := outline.Identity{Kind: slicing.Families[k.label.Name], Source: m.Source}
		it.marker = &marker{Identity: id, instance: k.parent, family: true}
	case k.label.Kind != outline.Regular && k.label != anyLabel || k.label.IsMeta() || m.owner != nil:
		return
	case m.family:
		id := outline.Identity{Kind: m.Kind, Source: m.Source, Type: k.label.Name}
		it.marker = &marker{Identity: id, instance: m.instance}
		it.optional = false
	default:
		it.marker = &marker{Identity: m.Identity, owner: k.parent}
	}
	t.add(k, it)
}

// mayLackFields reports whether the fields of a place need not be those of an attribute that it links to.
// In `x: *{a: 1} | p.id`, x.a is no part of p.id. In `{x: p.map, (x.a): x.a}` the label may be x, and yet x.a is
// no part of p.map.a.
func mayLackFields(p *place, it item) bool {
	around := slices.Collect(it.link.parent.outward())
	return len(it.link.steps) > 0 && slices.ContainsFunc(p.atoms, func(other item) bool {
		hasFields := other.isContainer() || slices.Contains(around, other.link)
		return hasFields && !other.guard.implies(it.guard)
	})
}

// withSource adds to an opaque value what a hidden field reads in each node that the value may be:
// pool[p.result]._note.
func (t *tracer) withSource(value *condition, l label) *condition {
	return &condition{rough: value.rough, exact: newCell(func(c *cell) {
		t.use(c, "", value.exact)
		for f := range value.exact.only(reads) {
			if len(f.view.steps) == 0 {
				t.use(c, string(f.view.of.identity.Addr), t.ask(t.child(t.enter(f.view.of), l), wholly))
			}
		}
	})}
}
