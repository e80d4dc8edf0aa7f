package eval

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Upstream lists the nearest resources that the node at a depends on, through any other kinds of node.
func (r *Run) Upstream(a addr.Addr) []addr.Addr {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.upstreamLocked(a, false)
}

// Dependencies is Upstream as a record holds it: a whole resource or module is one address.
func (r *Run) Dependencies(a addr.Addr) []addr.Addr {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.upstreamLocked(a, r.Graph.Dialect == lang.OpenTofu)
}

// upstreamKey is the same for nodes that share one list of Deps.
type upstreamKey struct {
	deps    addr.ListID
	whole   addr.Addr
	grouped bool
}

func (r *Run) upstreamLocked(a addr.Addr, grouped bool) []addr.Addr {
	node := r.Node(a)
	if node == nil {
		return nil
	}
	key := upstreamKey{addr.IDOf(node.Deps), node.Whole, grouped}
	found, ok := r.upstream[key]
	if ok {
		return found
	}
	var through [][]addr.Addr
	for _, dep := range node.Deps {
		if other := r.Node(dep); other != nil && other.Kind == lang.Resource {
			found = append(found, dep)
		} else {
			through = append(through, r.upstreamLocked(dep, grouped))
		}
	}
	found = addr.Union(append(through, addr.Sorted(found))...)
	if grouped && node.Whole != "" && slices.ContainsFunc(found, node.Whole.Covers) {
		outside := slices.DeleteFunc(slices.Clone(found), node.Whole.Covers)
		found = addr.Union(outside, []addr.Addr{node.Whole})
	}
	r.upstream[key] = found
	return found
}

// UpstreamOfAll lists what Upstream gives for any of the nodes, sorted. It visits nothing twice.
func (r *Run) UpstreamOfAll(nodes []*lang.Node) []addr.Addr {
	var found []addr.Addr
	seen := map[addr.Addr]bool{}
	taken := map[addr.ListID]bool{}
	var visit func(node *lang.Node)
	visit = func(node *lang.Node) {
		if taken[addr.IDOf(node.Deps)] {
			return
		}
		taken[addr.IDOf(node.Deps)] = true
		for _, dep := range node.Deps {
			if seen[dep] {
				continue
			}
			seen[dep] = true
			if other := r.Node(dep); other.Kind == lang.Resource {
				found = append(found, dep)
			} else {
				visit(other)
			}
		}
	}
	for _, node := range nodes {
		visit(node)
	}
	return addr.Sorted(found)
}
