package planner

import (
	"context"
	"fmt"
	"iter"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/refactor"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// followMoved finds the moves of an OpenTofu root. It costs only the records that have no declaration.
func (p *planner) followMoved(graph *lang.Graph) moves {
	var strays []addr.Addr
	for a := range p.Baseline.strays.Under("") {
		if !mayYet(graph, a) {
			strays = append(strays, a)
		}
	}
	if len(strays) == 0 {
		return moves{}
	}
	outcome := refactor.Follow(graph.Refactoring, strays, p.resourceAddrs)
	found := moves{
		from: map[addr.Addr]addr.Addr{}, to: map[addr.Addr]addr.Addr{}, disputed: map[addr.Addr]addr.Addr{},
		idle: map[addr.Addr]string{}, ends: outcome.To,
	}
	for record, end := range outcome.To {
		if node := nodeAt(graph, end); node != nil && node.Kind == lang.Resource {
			found.from[end] = record
			found.to[record] = end
		} else if mayYet(graph, end) {
			found.disputed[record] = end
		}
	}
	for record, wanted := range outcome.Blocked {
		if found.to[record] == "" {
			found.idle[record] = fmt.Sprintf("it cannot move to %s, since the state already has objects there; "+
				"to keep it, first settle that with plangate state mv or state rm", wanted)
		}
	}
	return found
}

// resourceAddrs yields the addresses of the resources' records that root covers.
func (p *planner) resourceAddrs(root addr.Addr) iter.Seq[addr.Addr] {
	return func(yield func(addr.Addr) bool) {
		for a, record := range p.State.Records.Under(root) {
			if record.Mode == report.Managed && !yield(a) {
				return
			}
		}
	}
}

// convert has the node's provider take over the record that moves to it from another type.
// The rest of the plan then sees the record as of the new type.
func (w *pass) convert(ctx context.Context, node *lang.Node, at addr.Addr) error {
	record := w.managed(at)
	if at == node.Addr || !objectExists(record) || eval.Holds(record, node) {
		return nil
	}
	if len(record.Deposed) > 0 {
		return eval.Mistake(node, typeIsBusy)
	}
	resource, err := w.run.Resource(ctx, node)
	if err != nil {
		return err
	}
	object, err := resource.Move(ctx, record)
	if err != nil {
		return err
	}
	setup, err := w.run.Setup(ctx, node.Instance)
	if err != nil {
		return err
	}
	converted, err := w.World.Converted(record, node, object)
	if err != nil {
		return err
	}
	converted.ProviderHash = setup.Hash
	w.mu.Lock()
	defer w.mu.Unlock()
	w.converted[at] = converted
	return nil
}

// conversion returns the record at a as another type has taken it over, or nil.
func (p *planner) conversion(a addr.Addr) *state.Record {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.converted[a]
}
