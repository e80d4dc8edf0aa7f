package cue

import (
	"cmp"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/bearing"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// head mirrors the version of the specification that the worker loaded last, valid or not.
type head struct {
	graph    *lang.Graph
	problems map[addr.Addr][]fault.Diagnostic
	// rewired holds the nodes whose dependencies have changed since no cycle was found.
	rewired []addr.Addr
	// general holds the mistakes in the settings and the shapes.
	general []fault.Diagnostic
}

func (h *head) apply(delta *outline.Delta, in lang.Input) error {
	if delta.Stopped {
		return nil
	}
	if delta.Fresh {
		h.graph = &lang.Graph{}
		h.problems = map[addr.Addr][]fault.Diagnostic{}
		h.rewired = nil
	}
	c, err := newCatalog(in.Providers)
	if err != nil {
		return err
	}
	for _, reads := range delta.Shared {
		c.addList(reads)
	}
	all, err := c.nodes(delta)
	if err != nil {
		return err
	}
	nodes := make([]*lang.Node, 0, len(all))
	for a, one := range all {
		nodes = append(nodes, one.node)
		if len(one.problems) > 0 {
			h.problems[a] = one.problems
		} else {
			delete(h.problems, a)
		}
		if old, ok := h.graph.Nodes.Get(a); !ok || !slices.Equal(old.Deps, one.node.Deps) {
			h.rewired = append(h.rewired, a)
		}
	}
	for _, a := range delta.Removed {
		delete(h.problems, a)
	}
	h.edit(c, nodes, delta.Removed)
	h.graph.Settings, h.general = settings(delta.Settings)
	h.graph.Warnings = lang.Ordered(delta.Warnings)
	h.graph.FindOutsideInput = findOutsideInput
	h.addShapes(c, delta.Shapes)
	return nil
}

// edit sets and removes nodes. A group stays for as long as a node depends on it.
func (h *head) edit(c *catalog, nodes []*lang.Node, removed []addr.Addr) {
	for _, group := range c.groups.Range {
		nodes = append(nodes, group.(*lang.Node))
	}
	h.graph = h.graph.Edit(nodes, removed)
	var unused []addr.Addr
	for group := range h.graph.OfKind(lang.Value) {
		if len(h.graph.Dependents(group.Addr)) == 0 {
			unused = append(unused, group.Addr)
		}
	}
	if len(unused) > 0 {
		h.graph = h.graph.Edit(nil, unused)
	}
}

func (h *head) addShapes(c *catalog, shapes []outline.Shape) {
	slices.SortFunc(shapes, func(a, b outline.Shape) int {
		return cmp.Or(
			outline.ComparePositions(a.Pos, b.Pos),
			cmp.Compare(a.Under, b.Under),
			cmp.Compare(a.Open, b.Open),
			slices.CompareFunc(references(a.Reads), references(b.Reads), compareReferences),
		)
	})
	for _, s := range shapes {
		shape := lang.Shape{Pos: s.Pos, Reads: references(s.Reads), Under: s.Under}
		if s.Open != "" {
			shape.Open = []fault.Diagnostic{diagnoseAt(s.Pos, s.Under, s.Open)}
		}
		h.general = append(h.general, c.checkReads(s.Under, s.Pos, s.Reads)...)
		h.graph.Shapes = append(h.graph.Shapes, shape)
	}
}

// result returns the graph, or all that is wrong with it.
func (h *head) result(delta *outline.Delta, maxNodes int) (*lang.Graph, error) {
	if delta.Stopped {
		return nil, lang.Invalid(delta.Diagnostics)
	}
	problems := withoutEchoes(delta.Diagnostics, slices.Concat(slices.Collect(maps.Values(h.problems))...))
	problems = append(problems, h.general...)
	if len(problems) > 0 {
		// A warning may name the cause.
		return nil, lang.Invalid(append(problems, delta.Warnings...))
	}
	if h.graph.Count(lang.Resource) > maxNodes {
		return nil, lang.TooManyNodes(maxNodes)
	}
	if err := h.graph.CheckCycles(h.rewired); err != nil {
		return nil, err
	}
	h.rewired = nil
	return h.graph, nil
}

func findOutsideInput(before, after *lang.Graph) string {
	versionOf := func(g *lang.Graph) bearing.Version {
		return bearing.Version{Source: g.Input.Source, Shapes: g.Shapes}
	}
	return bearing.On(versionOf(before), versionOf(after))
}
