package planner

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state"
)

// claims indexes the $from fields of a graph. It is immutable.
//
// A $from usually stays in the source after its move, and then names no record. Only the others cost a plan anything.
type claims struct {
	// claimants maps each address that a $from names to the nodes that name it, sorted.
	claimants addr.Tree[[]addr.Addr]
	// recorded holds those of the addresses where the state has a resource.
	recorded addr.Tree[struct{}]
}

// followSource carries the index over to a graph in which those nodes have changed.
func (c claims) followSource(old, graph *lang.Graph, changed []addr.Addr, records *state.Snapshot) claims {
	claimants := c.claimants.Edit()
	var touched []addr.Addr
	for _, a := range changed {
		before := claimOf(nodeAt(old, a))
		after := claimOf(nodeAt(graph, a))
		if before == after {
			continue
		}
		if before != "" {
			nodes, _ := claimants.Get(before)
			nodes = slices.DeleteFunc(slices.Clone(nodes), func(node addr.Addr) bool { return node == a })
			claimants.Set(before, nodes)
			if len(nodes) == 0 {
				claimants.Delete(before)
			}
			touched = append(touched, before)
		}
		if after != "" {
			nodes, _ := claimants.Get(after)
			claimants.Set(after, addr.Sorted(append(slices.Clone(nodes), a)))
			touched = append(touched, after)
		}
	}
	c.claimants = claimants.Done()
	return c.followState(touched, records)
}

// followState carries the index over to a state in which those addresses have changed.
func (c claims) followState(changed []addr.Addr, records *state.Snapshot) claims {
	if c.claimants.Len() == 0 {
		return claims{}
	}
	recorded := c.recorded.Edit()
	for _, a := range changed {
		record, _ := records.Records.Get(a)
		if _, claimed := c.claimants.Get(a); claimed && countManaged(record) > 0 {
			recorded.Set(a, struct{}{})
		} else {
			recorded.Delete(a)
		}
	}
	c.recorded = recorded.Done()
	return c
}

// on lists the nodes whose $from names a.
func (c claims) on(a addr.Addr) []addr.Addr {
	nodes, _ := c.claimants.Get(a)
	return nodes
}

// claimOf returns the other address that a resource's $from names, or "".
func claimOf(node *lang.Node) addr.Addr {
	if node == nil || node.Kind != lang.Resource || node.From == node.Addr {
		return ""
	}
	return node.From
}
