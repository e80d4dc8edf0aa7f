package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/source"
	"github.com/plangate/plangate/engine/internal/spec/outline"
)

// head mirrors the version of the specification that the worker saw last, valid or not.
type head struct {
	version   uint64
	source    *source.Snapshot // nil if the worker's files are not known
	providers string
	graph     *Graph
	problems  map[addr.Addr][]fault.Diagnostic
	// rewired holds the nodes whose dependencies have changed since no cycle was found.
	rewired []addr.Addr
	// general holds the mistakes in the settings and the shapes.
	general []fault.Diagnostic
}

func (h *head) apply(delta *outline.Delta, providers []Package) error {
	if delta.Stopped {
		return nil
	}
	if delta.Fresh {
		h.graph, h.problems, h.rewired = &Graph{}, map[addr.Addr][]fault.Diagnostic{}, nil
	}
	c, err := newCatalog(providers, delta)
	if err != nil {
		return err
	}
	nodes, problems := c.nodes(delta)
	for i, o := range delta.Nodes {
		if len(problems[i]) > 0 {
			h.problems[o.Addr] = problems[i]
		} else {
			delete(h.problems, o.Addr)
		}
		if old, ok := h.graph.Nodes.Get(o.Addr); !ok || !slices.Equal(old.Deps, nodes[i].Deps) {
			h.rewired = append(h.rewired, o.Addr)
		}
	}
	for _, a := range delta.Removed {
		delete(h.problems, a)
	}
	h.graph = h.graph.edit(nodes, delta.Removed)
	h.graph.Settings, h.general = settings(delta.Settings)
	h.addShapes(c, delta.Shapes)
	return nil
}

func (h *head) addShapes(c *catalog, shapes []outline.Shape) {
	slices.SortFunc(shapes, func(a, b outline.Shape) int {
		return cmp.Or(outline.ComparePositions(a.Pos, b.Pos), cmp.Compare(a.Under, b.Under), cmp.Compare(a.Open, b.Open),
			slices.CompareFunc(references(a.Reads), references(b.Reads), compareReferences))
	})
	for _, s := range shapes {
		shape := Shape{Pos: s.Pos, Reads: references(s.Reads), Under: s.Under}
		if s.Open != "" {
			shape.Open = []fault.Diagnostic{outline.Diagnose(s.Pos, s.Under, "%s", strings.TrimPrefix(string(s.Under)+": "+s.Open, ": "))}
		}
		for _, read := range s.Reads {
			h.general = append(h.general, c.checkRead(s.Under, read)...)
		}
		h.graph.Shapes = append(h.graph.Shapes, shape)
	}
}

// result returns the graph, or all that is wrong with it.
func (h *head) result(delta *outline.Delta, maxNodes int) (*Graph, error) {
	if delta.Stopped {
		return nil, Invalid(delta.Diagnostics)
	}
	problems := slices.Concat(delta.Diagnostics, h.general, slices.Concat(slices.Collect(maps.Values(h.problems))...))
	if len(problems) > 0 {
		return nil, Invalid(problems)
	}
	if h.graph.Count(Resource) > maxNodes {
		return nil, outline.TooManyNodes(maxNodes)
	}
	if cycle := h.graph.findCycle(h.rewired); cycle != nil {
		return nil, Invalid([]fault.Diagnostic{describeCycle(cycle)})
	}
	h.rewired = nil
	return h.graph, nil
}

// findCycle returns the members of a cycle that one of the starts leads to, or nil.
func (g *Graph) findCycle(starts []addr.Addr) []*Node {
	var stack []*Node
	onStack := make(map[addr.Addr]bool, len(starts))
	var visit func(addr.Addr) []*Node
	visit = func(a addr.Addr) []*Node {
		if open, seen := onStack[a]; seen {
			if open {
				return stack[slices.IndexFunc(stack, func(n *Node) bool { return n.Addr == a }):]
			}
			return nil
		}
		node, ok := g.Nodes.Get(a)
		if !ok {
			return nil
		}
		onStack[a], stack = true, append(stack, node)
		for _, dep := range node.Deps {
			if cycle := visit(dep); cycle != nil {
				return cycle
			}
		}
		onStack[a], stack = false, stack[:len(stack)-1]
		return nil
	}
	for _, a := range starts {
		if cycle := visit(a); cycle != nil {
			return cycle
		}
	}
	return nil
}

func describeCycle(cycle []*Node) fault.Diagnostic {
	first := slices.Index(cycle, slices.MinFunc(cycle, func(a, b *Node) int { return cmp.Compare(a.Addr, b.Addr) }))
	cycle = slices.Concat(cycle[first:], cycle[:first])
	var names []string
	var related []fault.Position
	for _, node := range cycle {
		names, related = append(names, string(node.Addr)), append(related, node.Pos)
	}
	d := outline.Diagnose(cycle[0].Pos, cycle[0].Addr, "dependency cycle: %s -> %s; each reads or depends on the next, so remove one of those references",
		strings.Join(names, " -> "), names[0])
	d.Related = related[1:min(len(related), mostDiagnostics)]
	return d
}

const mostDiagnostics = 50

// Invalid returns the invalid_spec error that lists the diagnostics, in order of position.
func Invalid(diagnostics []fault.Diagnostic) *fault.Error {
	const mostPrinted = 10
	diagnostics = slices.Clone(diagnostics)
	place := func(d fault.Diagnostic) fault.Position {
		return fault.Position{File: d.File, Line: d.Line, Column: d.Column}
	}
	slices.SortFunc(diagnostics, func(a, b fault.Diagnostic) int {
		return cmp.Or(outline.ComparePositions(place(a), place(b)), cmp.Compare(a.Message, b.Message))
	})
	diagnostics = slices.CompactFunc(diagnostics, func(a, b fault.Diagnostic) bool { return place(a) == place(b) && a.Message == b.Message })
	var lines []string
	for _, d := range diagnostics[:min(len(diagnostics), mostPrinted)] {
		if d.File == "" {
			lines = append(lines, d.Message)
			continue
		}
		lines = append(lines, d.Message+":")
		for _, at := range append([]fault.Position{place(d)}, d.Related...) {
			lines = append(lines, fmt.Sprintf("    %s:%d:%d", at.File, at.Line, at.Column))
		}
	}
	if more := len(diagnostics) - mostPrinted; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return fault.New(fault.InvalidSpec, "Correct the specification at the positions given, then validate or plan again.", "%s", strings.Join(lines, "\n")).
		With(fault.Details{Diagnostics: diagnostics[:min(len(diagnostics), mostDiagnostics)]})
}
