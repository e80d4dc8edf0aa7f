package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// planning is the part that plan, why and drift share.
type planning struct {
	engine *Engine
	call   *state.Call
	terms  gate.Terms
	// screened is the source, which grows as the evaluation asks for files.
	screened *gate.Screened
	// caller and inputs decide which workers evaluate, and in whose turn.
	caller Caller
	inputs Inputs
	// request is for the use case to complete before it calls plan or sweep.
	request planner.Request
	// reads is what the planner read and has not been written back yet.
	reads planner.Reads
}

// estateBaseline is what the last plan learned, and of which estate.
type estateBaseline struct {
	estate  string
	learned *planner.Baseline
}

// planned runs a use case that plans. Whatever comes of it, what its reads found is kept.
func (e *Engine) planned(
	ctx context.Context, caller Caller, act string, arguments any, inputs Inputs, use func(*planning) error,
) error {
	ctx = caller.evaluating(ctx, inputs)
	var listeners report.Listeners
	leave := listeners.Join(caller.Progress)
	defer leave()
	err := e.call(ctx, caller, act, e.withoutSecretTags(arguments, inputs), func(c *state.Call) error {
		inputs, err := e.drafted(ctx, c.Store, caller, inputs)
		if err != nil {
			return e.root.Located(err)
		}
		if inputs.proposes() {
			c.Entry.Message = inputs.proposedPaths()
		}
		p, err := e.newPlanning(ctx, caller, c, inputs)
		if err != nil {
			return e.root.Located(err)
		}
		p.request.Emit = listeners.Emit
		err = fault.Contain(func() error { return use(p) })
		_, lost := p.writeBack(context.WithoutCancel(ctx))
		return e.explain(withRecoveryFiles(ctx, c.Store, cmp.Or(err, lost)), inputs)
	})
	return e.blameEmptyRoot(err, inputs)
}

func (e *Engine) newPlanning(ctx context.Context, caller Caller, c *state.Call, inputs Inputs) (*planning, error) {
	terms, err := e.gate.Terms(ctx, c.Store, caller.atGate())
	if err != nil {
		return nil, err
	}
	screened, err := e.read(ctx, c.Store, inputs, terms)
	if err != nil {
		return nil, err
	}
	// The baseline is taken first, so that the records are no older than it.
	var baseline *planner.Baseline
	if last := e.baseline.Load(); last != nil && last.estate == c.Store.Estate() {
		baseline = last.learned
	}
	records, err := c.Store.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.checkImported(ctx, c.Store, records); err != nil {
		return nil, err
	}
	request := planner.Request{
		World:    eval.NewWorld(terms.Bind(e.parts, c.Store)),
		Input:    screened.Input,
		State:    records,
		Baseline: baseline,
		Estate:   c.Store.Estate(),
		Actor:    caller.Actor,
		Command:  caller.Command,
		Now:      time.Now().UTC(),
		Edits:    screened.Edits,
		Root:     e.gate.Root.Dir(),
		Checkout: e.gate.Checkout(),
	}
	if quoter, ok := e.root.Language.(lang.Quoter); ok {
		request.Quoting = planner.Quoting{Language: quoter, Cache: &e.excerpts, Store: c.Store}
	}
	return &planning{
		engine: e, call: c, terms: terms, screened: screened, caller: caller, inputs: inputs, request: request,
	}, nil
}

// run hands the finished request to the planner, with the gate's checks in it, and again if it asks for files.
func (p *planning) run(ctx context.Context, work func(context.Context, planner.Request) error) error {
	ctx = p.caller.evaluating(ctx, p.inputs)
	return p.engine.withFiles(ctx, p.screened, func(input lang.Input) error {
		p.caller.Source.note(input.Source, p.screened.Edits)
		p.request.Input = input
		p.request.Checker = p.screened.Checker(p.request.Only)
		return work(ctx, p.request)
	})
}

// plan makes the plan, and keeps what it learned for the next.
func (p *planning) plan(ctx context.Context) (planner.Result, error) {
	var result planner.Result
	err := p.run(ctx, func(ctx context.Context, request planner.Request) (err error) {
		result, err = planner.Plan(ctx, request)
		return err
	})
	p.reads = result.Reads
	if err != nil {
		return planner.Result{}, err
	}
	result.Plan.Language = p.engine.languageUnlessCUE()
	result.Plan.SecretTags = p.engine.gate.SecretTags(p.request.Input.Source, p.request.Input.Tags)
	p.engine.baseline.Store(&estateBaseline{p.request.Estate, result.Baseline})
	return result, nil
}

// sweep reads the overdue records.
func (p *planning) sweep(ctx context.Context, limit int) (planner.SweepResult, error) {
	var result planner.SweepResult
	err := p.run(ctx, func(ctx context.Context, request planner.Request) (err error) {
		result, err = planner.Sweep(ctx, request, limit)
		return err
	})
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
	err = p.call.Store.Update(ctx, func(tx *state.Tx) (err error) {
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
	return p.call.Store.View(ctx, func(tx *state.Tx) error {
		return tx.CheckReserved(p.request.Actor, plan.Writes(changes))
	})
}
