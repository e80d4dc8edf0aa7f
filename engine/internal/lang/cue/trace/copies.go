package trace

import (
	"slices"
)

// isRepeated ends an atom that goes round a cycle of references. A link would get longer each time, so it is made
// opaque.
func (t *tracer) isRepeated(p *place, it *item, tooMuch bool) bool {
	if it.link != nil && tooMuch {
		all := it.link
		for len(all.steps) > 1 {
			all = all.parent
		}
		it.opaque = t.asking(all, wholly)
		it.link = nil
	}
	return slices.ContainsFunc(p.atoms, func(other item) bool {
		same := it.opaque != nil && other.opaque != nil && other.opaque.rough == it.opaque.rough ||
			it.marker != nil && other.marker != nil && *other.marker == *it.marker ||
			it.link != nil && other.link == it.link
		if !same || it.copies > mostCopies {
			return same
		}
		return it.guard.implies(other.guard) && (tooMuch || other.branch == it.branch && other.soft == it.soft)
	})
}

// copyKey is a place that was copied, and the innermost condition under which it was.
type copyKey struct {
	from  *place
	under *condition
}

// isNewCopy notes a copy into a place. It reports false if the same was made under only some of those conditions,
// which ends a cycle such as `a: *b | 1, b: *a | 2`.
func (p *place) isNewCopy(source *place, g *guard) bool {
	if source == p || p.copied[copyKey{from: source}] != nil {
		return false
	}
	for one := g; one != nil; one = one.outer {
		if slices.ContainsFunc(p.copied[copyKey{source, one.condition}], g.implies) {
			return false
		}
	}
	key := copyKey{from: source}
	if g != nil {
		key.under = g.condition
	}
	if p.copied == nil {
		p.copied = map[copyKey][]*guard{}
	}
	p.copied[key] = append(p.copied[key], g)
	return true
}

// copy unifies p with the items of another place. Their references to each other then bind within p, as in CUE.
// The items that the other place gets later follow too, each under the guards of the reference as well as its own.
func (t *tracer) copy(p *place, it item, source *place) {
	if !p.isNewCopy(source, it.guard) {
		return
	}
	notify := func(other item) {
		for g := it.guard; g != nil; g = g.outer {
			if !other.guard.has(g.condition) {
				other = other.under(g.condition)
			}
		}
		other.copies = max(it.copies, other.copies) + 1
		if other.branch == nil {
			other.branch = it.branch
		}
		if it.origin != nil {
			other.origin = it.origin
		}
		if source.isOutsideNodes() {
			other.via = source
		}
		if source.of != nil {
			other.slot = it.slot
		}
		t.expand(p, other)
	}
	if source.of == nil {
		source.onItem = append(source.onItem, notify)
	}
	for _, other := range source.items {
		notify(other)
	}
}
