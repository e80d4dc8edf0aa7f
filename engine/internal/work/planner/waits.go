package planner

import (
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
		if found := w.pendingAt(w.run.Node(a), false); found != "" {
			pending = append(pending, found)
		}
	}
	return addr.Sorted(pending)
}

type pendingKey struct {
	addr addr.Addr
	deep bool
}

// pendingAt returns a resource with a pending change that the node is or gathers or, if deep, depends on at all.
// A provider gathers all that it depends on. The pass must have left the node behind.
func (w *pass) pendingAt(node *lang.Node, deep bool) addr.Addr {
	key := pendingKey{node.Addr, deep}
	if found, known := w.pending.Load(key); known {
		return found.(addr.Addr)
	}
	found := w.findPending(node, deep)
	w.pending.Store(key, found)
	return found
}

func (w *pass) findPending(node *lang.Node, deep bool) addr.Addr {
	if c := w.changes[node.Addr]; c != nil && (c.Action == report.Create || c.Overwrites()) {
		return node.Addr
	}
	if deleted := w.deletedUnder(node.Whole); deleted != "" {
		return deleted
	}
	deep = deep || node.Kind == lang.Provider
	if !deep && node.Kind != lang.Value {
		return ""
	}
	for _, dep := range node.Deps {
		if !deep && node.Whole != "" && !node.Whole.Covers(dep) {
			continue // A block without instances comes after what its count reads, which is not of the block.
		}
		if found := w.pendingAt(w.run.Node(dep), deep); found != "" {
			return found
		}
	}
	return ""
}

// deletedUnder returns a record that the plan deletes from a block, or "". A record that is moved and deleted,
// as when its module gains a count, belongs to the block that it is moved to.
func (w *pass) deletedUnder(block addr.Addr) addr.Addr {
	if block == "" {
		return ""
	}
	isDeleted := func(a addr.Addr) bool { return w.undeclared(a) && (w.Only == nil || addr.AnyCovers(w.Only, a)) }
	for a := range w.Baseline.strays.Under(block) {
		if w.moves.ends[a] == "" && isDeleted(a) {
			return a
		}
	}
	var moved []addr.Addr
	for a, end := range w.moves.ends {
		if block.Covers(end) && isDeleted(a) {
			moved = append(moved, a)
		}
	}
	if len(moved) == 0 {
		return ""
	}
	return slices.Min(moved)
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
