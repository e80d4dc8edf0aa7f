package cue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// findCycle returns the members of a cycle that one of the starts leads to, or nil.
func findCycle(g *Graph, starts []addr.Addr) []*Node {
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
