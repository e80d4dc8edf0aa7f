package planner

import (
	"cmp"
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// awaited lists the pending changes that put off reading a data source, or opening an ephemeral, until the apply.
//
// In CUE that is any change just upstream. In an OpenTofu root the front end says what is awaited.
func (w *pass) awaited(node *lang.Node) []addr.Addr {
	if w.graph.Dialect != lang.OpenTofu {
		return w.pendingUpstream(node.Addr)
	}
	var pending []addr.Addr
	for _, a := range node.Awaits {
		if found := w.pendingAt(pendingQuery{addr: a, module: moduleOf(node.Addr)}); found != "" {
			pending = append(pending, found)
		}
	}
	return addr.Sorted(pending)
}

// moduleOf returns the module of a resource or data source, without keys: module.m for module.m[0].data.t.x.
func moduleOf(a addr.Addr) (module addr.Addr) {
	steps := a.WithoutKeys().Steps()
	for ; len(steps) > 2 && steps[0].Label == "module"; steps = steps[2:] {
		module = module.Name("module").Name(steps[1].Label)
	}
	return module
}

// pendingQuery asks for a resource with a pending change that a node is or gathers.
type pendingQuery struct {
	addr addr.Addr
	// deep asks for all that the node depends on. A provider is always asked so.
	deep bool
	// module is that of the data source. It does not wait for other instances of its own module.
	module addr.Addr
}

// pendingAt answers a query about a node that the pass has left behind.
func (w *pass) pendingAt(query pendingQuery) addr.Addr {
	if found, known := w.pending.Load(query); known {
		return found.(addr.Addr)
	}
	found := w.findPending(query)
	w.pending.Store(query, found)
	return found
}

func (w *pass) findPending(query pendingQuery) addr.Addr {
	node := w.run.Node(query.addr)
	if c := w.changes[node.Addr]; c != nil && (c.Action == report.Create || c.Overwrites()) {
		return node.Addr
	}
	// A block that has lost its count is one node, with the instances that it had beneath its address.
	if deleted := w.deletions().under[cmp.Or(node.Whole, node.Addr)]; deleted != "" {
		return deleted
	}
	if node.DeletionsOf != "" && moduleOf(node.DeletionsOf) != query.module {
		return w.deletions().ofBlock[node.DeletionsOf]
	}
	query.deep = query.deep || node.Kind == lang.Provider
	if !query.deep && node.Kind != lang.Value {
		return ""
	}
	for _, dep := range node.Deps {
		if !query.deep && node.Whole != "" && !node.Whole.Covers(dep) {
			continue // A block without instances comes after what its count reads, which is not of the block.
		}
		query.addr = dep
		if found := w.pendingAt(query); found != "" {
			return found
		}
	}
	return ""
}

// deletions gives one of the records that the plan deletes: for each address that covers any, and for each block.
type deletions struct{ under, ofBlock map[addr.Addr]addr.Addr }

// findDeletions counts a record that is moved and deleted, as when its module gains a count, where it is moved to.
func (w *pass) findDeletions() deletions {
	found := deletions{under: map[addr.Addr]addr.Addr{}, ofBlock: map[addr.Addr]addr.Addr{}}
	for a := range w.Baseline.strays.Under("") {
		if !w.undeclared(a) || (w.Only != nil && !addr.AnyCovers(w.Only, a)) {
			continue
		}
		end := cmp.Or(w.moves.ends[a], a)
		found.ofBlock[end.WithoutKeys()] = a
		found.under[end] = a
		for outer := range end.Ancestors() {
			found.under[outer] = a
		}
	}
	return found
}

// awaitedByProvider lists the pending changes that leave the configuration of the node's provider unknown.
func (w *pass) awaitedByProvider(ctx context.Context, node *lang.Node) ([]addr.Addr, error) {
	pending := w.pendingUpstream(node.Instance)
	reads := w.graph.Ungrouped(w.run.Node(node.Instance).Reads)
	deferred := slices.DeleteFunc(slices.Clone(reads), func(a addr.Addr) bool {
		return w.changes[a] == nil
	})
	pending = addr.Sorted(append(pending, deferred...))
	if len(pending) == 0 {
		return nil, nil
	}
	config, err := w.run.Value(ctx, node.Instance, eval.Live)
	if err != nil || config.IsWhollyKnown() {
		return nil, err
	}
	return pending, nil
}
