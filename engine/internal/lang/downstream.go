package lang

import "github.com/plangate/plangate/engine/internal/model/addr"

// Downstream visits the dependents of a that are not yet seen, as far as the nearest resources.
func (g *Graph) Downstream(a addr.Addr, seen map[addr.Addr]bool, visit func(*Node)) {
	for _, dependent := range g.Dependents(a) {
		if node, _ := g.Nodes.Get(dependent); !seen[dependent] {
			seen[dependent] = true
			visit(node)
			if node.Kind != Resource {
				g.Downstream(dependent, seen, visit)
			}
		}
	}
}
