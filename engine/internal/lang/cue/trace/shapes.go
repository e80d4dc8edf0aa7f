package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// A shape is what the set of nodes reads: `if p.on {w: #File}`. The planner finds those values and loads again.
// While one is not known the shape is open, and nothing beneath it is planned.

// addShape notes what decides whether a place is a node, and reports whether anything does.
func (w *walker) addShape(p *place) bool { return w.addShapeOf(p, w.ask(p, presence)) }

// addLabels notes the computed labels of a group that may add to its nodes, and reports whether one is unknown.
func (w *walker) addLabels(p *place) (isOpen bool) {
	if len(p.contested) == 0 {
		return false
	}
	labels := w.anyOf(p.contested).exact
	return w.addShapeOf(w.kid(p, anyLabel), labels) && labels.dynamic
}

func (w *walker) addShapeOf(p *place, there *cell) bool {
	if !w.solve(there).dynamic {
		w.reportBlame(p, there)
	}
	if !there.readsNodes() {
		return false
	}
	shape := outline.Shape{Pos: w.declaration(p), Under: under(p)}
	for _, it := range slices.Concat(p.atoms, p.items) {
		for g := it.guard; g != nil; g = g.outer {
			if g.pos.IsValid() && g.exact.done && (g.exact.readsNodes()) && !it.optional {
				shape.Pos = slicing.Position(g.pos)
			}
		}
	}
	views := there.views()
	shape.Reads = readsOf(views)
	if there.dynamic {
		shape.Open = w.whyOpen(views)
	}
	w.Shapes = append(w.Shapes, shape)
	return true
}

// reportBlame reports the mistakes among the facts of a cell.
func (w *walker) reportBlame(p *place, c *cell) {
	for f := range c.only(mistake) {
		w.problem(p, f.problem.Position(), "%s", f.problem.Message)
	}
}

// under returns the address that covers all which a place may turn out to be.
func under(p *place) addr.Addr {
	path := p.path()
	if i := slices.Index(path, anyLabel); i >= 0 {
		path = path[:i]
	} else if p.label.Kind == outline.Element {
		path = path[:len(path)-1]
	}
	return outline.Address(path)
}

// widest leaves out each shape that another from the same position covers.
func widest(shapes []outline.Shape) (kept []outline.Shape) {
	slices.SortStableFunc(shapes, func(a, b outline.Shape) int { return len(a.Under) - len(b.Under) })
	for _, shape := range shapes {
		i := slices.IndexFunc(kept, func(other outline.Shape) bool {
			return other.Pos == shape.Pos && other.Under.Covers(shape.Under) && (other.Open != "" || shape.Open == "")
		})
		if i < 0 {
			kept = append(kept, shape)
			continue
		}
		for _, read := range shape.Reads {
			if !slices.ContainsFunc(kept[i].Reads, func(other outline.Read) bool {
				return other.Name() == read.Name()
			}) {
				kept[i].Reads = append(kept[i].Reads, read)
			}
		}
	}
	return kept
}

func (w *walker) whyOpen(views []*place) string {
	var unknown, upstream []string
	for _, view := range views {
		name := readOf(view).Name()
		switch value := w.known(view); {
		case value.Holds(outline.Secret):
			return "which resources exist would depend on " + name +
				", which is secret; a secret may not shape addresses"
		case value.Holds(outline.Unknown):
			unknown = append(unknown, name)
			upstream = append(upstream, string(view.of.identity.Addr))
		}
	}
	if len(unknown) == 0 {
		return "which resources exist depends on resources that cannot be told yet"
	}
	return fmt.Sprintf("this loop, guard or label decides which resources exist, and reads %s, which is not known "+
		"until apply; apply %s first with `only`, then plan again",
		strings.Join(slices.Compact(unknown), ", "), strings.Join(slices.Compact(upstream), ", "))
}
