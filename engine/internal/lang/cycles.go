package lang

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// CheckCycles returns the invalid_spec error for a dependency cycle that one of the starts leads to, or nil.
// A graph that had no cycle needs only the nodes whose Deps have changed as starts.
func (g *Graph) CheckCycles(starts []addr.Addr) error {
	search := cycleSearch{graph: g, onStack: make(map[addr.Addr]bool, len(starts))}
	if cycle := search.visitAll(starts); cycle != nil {
		return Invalid([]fault.Diagnostic{describeCycle(cycle)})
	}
	return nil
}

// cycleSearch is a depth-first search along dependencies.
type cycleSearch struct {
	graph *Graph
	stack []*Node
	// onStack has an entry for each node that was visited.
	onStack map[addr.Addr]bool
}

// visitAll returns the members of a cycle that one of the addresses leads to, or nil.
func (s *cycleSearch) visitAll(addrs []addr.Addr) []*Node {
	for _, a := range addrs {
		if cycle := s.visit(a); cycle != nil {
			return cycle
		}
	}
	return nil
}

func (s *cycleSearch) visit(a addr.Addr) []*Node {
	onStack, visited := s.onStack[a]
	if onStack {
		return s.stack[slices.IndexFunc(s.stack, func(n *Node) bool { return n.Addr == a }):]
	}
	if visited {
		return nil
	}
	node, ok := s.graph.Nodes.Get(a)
	if !ok {
		return nil
	}
	s.onStack[a] = true
	s.stack = append(s.stack, node)
	if cycle := s.visitAll(node.Deps); cycle != nil {
		return cycle
	}
	s.onStack[a] = false
	s.stack = s.stack[:len(s.stack)-1]
	return nil
}

// describeCycle starts at the lowest address, so that the message does not depend on where the search began.
func describeCycle(cycle []*Node) fault.Diagnostic {
	cycle = slices.DeleteFunc(cycle, func(node *Node) bool { return IsGroup(node.Addr) })
	lowest := slices.MinFunc(cycle, func(a, b *Node) int { return cmp.Compare(a.Addr, b.Addr) })
	first := slices.Index(cycle, lowest)
	var names []string
	var places []fault.Position
	for _, node := range slices.Concat(cycle[first:], cycle[:first]) {
		names = append(names, string(node.Addr))
		places = append(places, node.Pos)
	}
	d := Diagnose(lowest.Pos, lowest.Addr,
		"dependency cycle: %s -> %s; each reads or depends on the next, so remove one of those references",
		strings.Join(names, " -> "), lowest.Addr)
	d.Related = places[1:min(len(places), mostDiagnostics)]
	return d
}
