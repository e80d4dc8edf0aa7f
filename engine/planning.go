package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// planning is the part that plan, why and drift share.
type planning struct {
	*surroundings
	engine *Engine
	call   *call
	// request is for the use case to complete before it calls plan or sweep.
	request planner.Request
	// reads is what the planner read and has not been written back yet.
	reads planner.Reads
}

// planned runs a use case that plans. Whatever comes of it, what its reads found is kept.
func (e *Engine) planned(ctx context.Context, caller Caller, act string, arguments any, inputs Inputs, use func(*planning) error) error {
	var listeners audience
	defer listeners.join(caller)()
	err := e.call(ctx, caller, act, arguments, func(c *call) error {
		if len(inputs.Files) > 0 {
			c.entry.Message = "proposes " + strings.Join(slices.Sorted(maps.Keys(inputs.Files)), ", ")
		}
		p, err := e.newPlanning(ctx, caller, c, inputs)
		if err != nil {
			return e.located(err)
		}
		p.request.Emit = listeners.emit
		err = e.explainProposedImports(fault.Contain(func() error { return use(p) }), inputs)
		_, lost := p.writeBack(context.WithoutCancel(ctx))
		return e.located(cmp.Or(err, lost))
	})
	return e.blameEmptyRoot(err, inputs)
}

func (e *Engine) newPlanning(ctx context.Context, caller Caller, c *call, inputs Inputs) (*planning, error) {
	around, err := e.surroundings(ctx, caller, c.store)
	if err != nil {
		return nil, err
	}
	input, edits, err := e.read(ctx, inputs, around.catalog)
	if err != nil {
		return nil, err
	}
	// The baseline is taken first, so that the snapshot is no older than it.
	var baseline *planner.Baseline
	if last := e.baseline.Load(); last != nil && last.estate == c.store.Estate() {
		baseline = last.learned
	}
	snapshot, err := c.store.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	p := &planning{surroundings: around, engine: e, call: c}
	p.request = planner.Request{
		World:    eval.NewWorld(e.parts(around, c.store)),
		Checker:  &checker{planning: p},
		Input:    input,
		State:    snapshot,
		Baseline: baseline,
		Estate:   c.store.Estate(),
		Actor:    caller.Actor,
		Command:  caller.Command,
		Now:      time.Now().UTC(),
		Edits:    edits,
	}
	return p, nil
}

// plan makes the plan, and keeps what it learned for the next.
func (p *planning) plan(ctx context.Context) (planner.Result, error) {
	result, err := planner.Plan(ctx, p.request)
	p.reads = result.Reads
	if err != nil {
		return planner.Result{}, err
	}
	p.engine.baseline.Store(&estateBaseline{p.request.Estate, result.Baseline})
	return result, nil
}

// sweep reads the overdue records.
func (p *planning) sweep(ctx context.Context, limit int) (planner.SweepResult, error) {
	result, err := planner.Sweep(ctx, p.request, limit)
	p.reads = result.Reads
	return result, err
}

// writeBack stores the reads in a transaction of their own, and lists the records whose revisions that raised.
func (p *planning) writeBack(ctx context.Context) (raised []addr.Addr, err error) {
	reads := p.reads
	if reads.Empty() {
		return nil, nil
	}
	p.reads = planner.Reads{}
	err = p.call.store.Update(ctx, func(tx *state.Tx) (err error) {
		raised, err = reads.Store(tx)
		return err
	})
	return raised, err
}

// checkReserved refuses pending changes on another actor's reservation.
func (p *planning) checkReserved(ctx context.Context, changes []*plan.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return p.call.store.View(ctx, func(tx *state.Tx) error { return tx.CheckReserved(p.request.Actor, plan.Writes(changes)) })
}
