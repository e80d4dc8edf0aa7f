package engine

import (
	"cmp"
	"context"
	"strings"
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
		return e.explain(c.Store.WithRecoveryFiles(ctx, cmp.Or(err, lost)), inputs)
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
	if err := gate.CheckImported(ctx, e.root, c.Store, records); err != nil {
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
	return p.engine.lookups.WithFiles(ctx, p.screened, func(input lang.Input) error {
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

// planBesideApplies plans, and keeps a proposal's plan clear of what other applies are doing at that moment.
func (p *planning) planBesideApplies(ctx context.Context) (planner.Result, error) {
	result, err := p.plan(ctx)
	if err != nil || len(result.Plan.Edits) == 0 || p.request.Only != nil || len(p.request.Forget) > 0 {
		return result, err
	}
	busy, rest, err := planner.BeingApplied(ctx, p.call.Store, p.request, result.Plan)
	if err != nil || len(busy) == 0 || len(rest) == 0 {
		return result, err
	}
	result, err = p.planAgain(ctx, rest)
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.InvalidArgument) {
		// The caller gave no only, and must not be refused for ours: it may have asked to replace what is busy.
		return p.planAgain(ctx, nil)
	}
	if err != nil {
		return result, err
	}
	names := strings.Join(plan.Abridged(addr.Strings(busy)), ", ")
	result.Plan.Hints = append(result.Plan.Hints, "The plan leaves out what another apply was changing: "+names)
	return result, nil
}

// planAgain plans a part, or with nil everything, on the records as they are now.
func (p *planning) planAgain(ctx context.Context, only []addr.Addr) (planner.Result, error) {
	if _, err := p.writeBack(ctx); err != nil {
		return planner.Result{}, err
	}
	records, err := p.call.Store.Snapshot(ctx)
	if err != nil {
		return planner.Result{}, err
	}
	p.request.State = records
	p.request.Only = only
	return p.plan(ctx)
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
