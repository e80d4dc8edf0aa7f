package planner

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// neighbours follows a graph's edges in one direction, as far as the nearest nodes that users declare.
// If b reads a local value that reads a, then a and b are neighbours.
type neighbours struct {
	graph *lang.Graph
	edges func(*lang.Node) []addr.Addr
	// beyond holds what lies behind each node that only computes or checks, which many others may share.
	beyond map[addr.Addr][]addr.Addr
}

// usedBy finds the nodes that read a node, or are ordered after it.
func usedBy(graph *lang.Graph) *neighbours {
	edges := func(node *lang.Node) []addr.Addr { return graph.Dependents(node.Addr) }
	return &neighbours{graph, edges, map[addr.Addr][]addr.Addr{}}
}

// uses finds the nodes that a node reads, or is ordered after. Its own provider goes without saying.
func uses(graph *lang.Graph) *neighbours {
	edges := func(node *lang.Node) []addr.Addr {
		return slices.DeleteFunc(slices.Clone(node.Deps), func(a addr.Addr) bool { return a == node.Instance })
	}
	return &neighbours{graph, edges, map[addr.Addr][]addr.Addr{}}
}

// of returns a node's neighbours, sorted. The caller must not change the slice.
func (n *neighbours) of(node *lang.Node) []addr.Addr {
	var declared []addr.Addr
	var lists [][]addr.Addr
	for _, a := range n.edges(node) {
		next, ok := n.graph.Nodes.Get(a)
		switch {
		case !ok:
		case next.Checks != "": // A postcondition is part of the resource that it checks.
			declared = append(declared, next.Checks)
		case next.Kind == lang.Value || next.Kind == lang.Assertion:
			lists = append(lists, n.behind(next))
		default:
			declared = append(declared, a)
		}
	}
	all := addr.Union(append(lists, addr.Sorted(declared))...)
	if at, found := slices.BinarySearch(all, node.Addr); found {
		return slices.Concat(all[:at], all[at+1:])
	}
	return all
}

func (n *neighbours) behind(node *lang.Node) []addr.Addr {
	found, known := n.beyond[node.Addr]
	if !known {
		found = n.of(node)
		n.beyond[node.Addr] = found
	}
	return found
}
