package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// checkSource loads the source that was planned, and notes how the root and the providers have moved on from it.
// The graph is nil when the plan is outdated.
func (a *applicant) checkSource(ctx context.Context, around *surroundings) (*lang.Graph, error) {
	a.Outdated = gate.ChangedProviders(a.Plan, a.Part, around.catalog)
	for _, path := range source.CheckEdits(a.engine.Root(), a.Plan.Edits) {
		a.Outdated = append(a.Outdated, path+" changed after the plan proposed new text for it")
	}
	if len(a.Outdated) > 0 {
		// Approvals and locks are checked before this is reported.
		return nil, a.engine.checkRootNotEmpty(inputsOf(a.Plan))
	}
	input, _, err := a.engine.read(ctx, inputsOf(a.Plan), around.catalog)
	if err != nil {
		return nil, err
	}
	current := input.Source
	var records *state.Snapshot
	err = a.call.store.View(ctx, func(tx *state.Tx) (err error) {
		if a.FromFile {
			input.Source = a.file.Snapshot()
		} else if input.Source, err = tx.PlanSource(a.Plan.ID, current); err != nil {
			return err
		}
		records, err = tx.Snapshot()
		return err
	})
	if err != nil {
		return nil, err
	}
	if input.Source.Digest != a.Plan.SourceDigest {
		return nil, fault.New(fault.StateError, "Make the plan again.", "the source kept with the plan is not the one that was planned")
	}
	input.System, input.Given = a.Plan.System, a.Plan.Given
	graph, err := a.engine.evaluator.Load(ctx, input)
	if err != nil {
		return nil, err
	}
	check := gate.SourceCheck{Evaluator: a.engine.evaluator, Input: input, Graph: graph, Part: a.Part, Determinants: gate.Determinants(graph, a.Part, records)}
	a.proposal = gate.ProposalCheck{
		Evaluator: a.engine.evaluator, Input: input, Graph: graph, Edited: a.Plan.Edited,
		Unattended: !a.caller.Direct && a.Verdict.Decision == report.Allow,
	}
	if a.Outdated, err = check.Changed(ctx, current); err == nil && len(a.Outdated) == 0 {
		a.Outdated, err = a.checkProposal(ctx)
	}
	if err != nil || around.limits == nil {
		return graph, err
	}
	if err := around.limits.CheckPermitted(graph, a.Plan.Permitted); err != nil {
		return nil, err
	}
	return graph, around.limits.Vet(ctx, graph, func(a addr.Addr) bool { return check.Determinants[a] })
}
