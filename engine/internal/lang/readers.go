package lang

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// IsRead reports whether a node, guard or loop may read one top-level attribute of the node at a.
func (g *Graph) IsRead(a addr.Addr, attribute string) bool {
	covers := func(read Reference) bool {
		return read.Addr == a && (read.Attribute == "" || read.Attribute == attribute)
	}
	for _, shape := range g.Shapes {
		if slices.ContainsFunc(shape.Reads, covers) {
			return true
		}
	}
	return slices.ContainsFunc(g.Dependents(a), func(dependent addr.Addr) bool {
		node, _ := g.Nodes.Get(dependent)
		return slices.ContainsFunc(node.referencesTo(a), covers)
	})
}

// referencesTo lists what the node reads of the node at a. A read that no attribute accounts for is of the whole.
func (n *Node) referencesTo(a addr.Addr) []Reference {
	if _, reads := slices.BinarySearch(n.Reads, a); !reads {
		return nil
	}
	var found []Reference
	for _, attribute := range n.Attributes {
		for _, read := range attribute.Reads {
			if read.Addr == a {
				found = append(found, read)
			}
		}
	}
	if found == nil {
		return []Reference{{Addr: a}}
	}
	return found
}
