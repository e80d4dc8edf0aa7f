package trace

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// isReordered reports whether a place lies in a list that is made from a struct which CUE orders
// otherwise than its source does.
func (w *walker) isReordered(p *place) bool {
	for ; p.parent != nil; p = p.parent {
		list := p.parent
		if p.label.Kind != outline.Element {
			continue
		}
		if list.reordered == nil {
			list.reordered = new(slices.ContainsFunc(list.ranges, w.isOutOfOrder))
		}
		if *list.reordered {
			return true
		}
	}
	return false
}

// isOutOfOrder compares CUE's order of a struct with that of the source, with computed labels last.
func (w *walker) isOutOfOrder(source *place) bool {
	if source.of != nil {
		return false
	}
	isWritten := func(k *place) bool {
		return slices.ContainsFunc(k.items, func(it item) bool {
			if it.field == nil || it.optional {
				return false
			}
			_, written := outline.Written(it.field.Label, "")
			return written
		})
	}
	var last *place
	for _, l := range w.loopOrder(source) {
		k := w.child(source, l)
		if l.Kind == outline.Regular && last != nil && isWritten(k) {
			if !isWritten(last) || outline.ComparePositions(w.declaration(last), w.declaration(k)) > 0 {
				return true
			}
		}
		last = k
	}
	return false
}
