package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// planning is the part that plan, why and drift share.
type planning struct {
	*surroundings
	engine  *Engine
	call    *call
	planner *planner.Planner
	edits   []snapshot.Edit
	// edited, unchecked and permitted are those of plan.Plan, once the edits have been vetted.
	edited    []addr.Addr
	unchecked string
	permitted []plan.Permitted
	// stored is set once the reads have been written back.
	stored bool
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
		p.planner.Emit = listeners.emit
		err = e.explainProposedImports(fault.Contain(func() error { return use(p) }), inputs)
		return e.located(cmp.Or(err, p.writeBack(context.WithoutCancel(ctx), nil)))
	})
	return e.blameEmptyRoot(err, inputs)
}

func (e *Engine) newPlanning(ctx context.Context, caller Caller, c *call, inputs Inputs) (*planning, error) {
	around, err := e.surroundings(ctx, caller, c.store)
	if err != nil {
		return nil, err
	}
	p := &planning{surroundings: around, engine: e, call: c}
	request := planner.Request{World: e.world(around, c.store, false), Actor: caller.Actor, Now: time.Now().UTC(), Refresh: planner.RefreshAge}
	if request.Input, p.edits, err = e.read(ctx, inputs, around.catalog); err != nil {
		return nil, err
	}
	if last := e.baseline.Load(); last != nil && last.estate == c.store.Estate() {
		request.Baseline = last.learned
	}
	if request.State, err = c.store.Snapshot(ctx); err != nil {
		return nil, err
	}
	request.Vet = func(graph *lang.Graph, covers func(addr.Addr) bool, final bool) error {
		return p.vet(ctx, graph, covers, final)
	}
	p.planner = planner.New(request)
	return p, nil
}

func (p *planning) vet(ctx context.Context, graph *lang.Graph, covers func(addr.Addr) bool, final bool) error {
	if len(p.edits) > 0 {
		if err := p.vetProposal(ctx, graph, covers, final); err != nil {
			return err
		}
	}
	if declared := graph.Settings.StatePath; p.engine.stateFromSettings && declared != p.engine.options.State {
		return fault.New(fault.InvalidSpec, "Write $settings.state.path as a plain string, and start plangate again.",
			"$settings.state.path does not name the state that this process has open")
	}
	if p.limits == nil {
		return nil
	}
	return p.limits.Vet(ctx, graph, covers)
}

// plan makes the plan, and keeps what it learned for the next.
func (p *planning) plan(ctx context.Context) (*plan.Plan, error) {
	made, err := p.planner.Plan(ctx)
	if err == nil {
		p.engine.baseline.Store(&estateBaseline{p.call.store.Estate(), p.planner.Learned()})
	}
	return made, err
}

// checkReserved refuses pending changes on another actor's reservation.
func (p *planning) checkReserved(ctx context.Context, changes []*plan.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return p.call.store.View(ctx, func(tx *state.Tx) error { return tx.CheckReserved(p.planner.Actor, plan.Writes(changes)) })
}
