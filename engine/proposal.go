package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// checkEmbedded refuses a proposal that embeds a file which holds a recorded secret.
// Embedded text is source, and nothing in the source is masked.
func (e *Engine) checkEmbedded(ctx context.Context, proposed *snapshot.Snapshot) error {
	current, err := e.reader.Read()
	if err != nil {
		current = snapshot.New(proposed.Dir, nil) // The proposal may be what mends the root.
	}
	var embedded []snapshot.File
	for _, file := range proposed.Files {
		if _, before := current.File(file.Path); !before && !e.language.IsSource(file.Path) {
			embedded = append(embedded, file)
		}
	}
	if len(embedded) == 0 {
		return nil
	}
	store, _, err := e.openState(ctx, false)
	if fault.Is(err, fault.StateMissing) {
		return nil
	} else if err != nil {
		return err
	}
	records, err := store.Snapshot(ctx)
	if err != nil {
		return err
	}
	recorded := eval.RecordedSecrets(records)
	for _, file := range embedded {
		if recorded.FoundIn(string(file.Data)) {
			return fault.New(fault.Forbidden, "Refer to the resource that makes the secret.",
				"the proposed files embed %s, which holds a secret", proposed.Rel(file.Path))
		}
	}
	return nil
}

func proposedFiles(p *plan.Plan) map[string]*string {
	files := map[string]*string{}
	for _, edit := range p.Edits {
		files[edit.Path] = edit.Text
	}
	return files
}

// checkProposal lists the reasons why the plan's files, if it has any, may no longer be written to the root.
func (a *applicant) checkProposal(ctx context.Context) ([]string, error) {
	if len(a.Plan.Edits) == 0 {
		return nil, nil
	}
	proposed, _, err := a.engine.reader.Propose(proposedFiles(a.Plan))
	if err != nil {
		return nil, err
	}
	current, err := a.engine.reader.Read()
	if err != nil && !fault.Is(err, fault.InvalidSpec) {
		return nil, err
	}
	return a.proposal.Changed(ctx, current, proposed)
}

// writeProposal checks the files once more and writes them, with no other proposal in between.
func (a *applicant) writeProposal(ctx context.Context) error {
	if len(a.Plan.Edits) == 0 {
		return nil
	}
	unlock, err := install.LockModule(a.engine.module())
	if err != nil {
		return err
	}
	defer unlock()
	reasons, err := a.checkProposal(ctx)
	if err != nil {
		return err
	}
	if len(reasons) > 0 {
		return plan.Stale(a.Plan.ID, reasons)
	}
	_, err = a.engine.reader.WriteEdits(a.Plan.Edits)
	return err
}

// checker is the planner.Checker of one planning.
type checker struct {
	*planning
	// proposal and permitted are what the last CheckPass found of the edits.
	proposal  gate.Proposal
	permitted []plan.Permitted
}

func (c *checker) CheckPass(ctx context.Context, graph *lang.Graph, covers func(addr.Addr) bool) error {
	if len(c.request.Edits) > 0 {
		if err := c.checkEdits(ctx, graph); err != nil {
			return err
		}
	}
	if c.engine.stateFromSettings && graph.Settings.StatePath != c.engine.options.State {
		return fault.New(fault.InvalidSpec, "Write $settings.state.path as a plain string, and start plangate again.",
			"$settings.state.path does not name the state that this process has open")
	}
	if c.limits == nil {
		return nil
	}
	return c.limits.Vet(ctx, graph, covers)
}

func (c *checker) checkEdits(ctx context.Context, graph *lang.Graph) error {
	c.proposal = gate.Proposal{Proposed: graph}
	current, err := c.engine.reader.Read()
	if err == nil {
		input := c.request.Input
		input.Source = current
		input.Given = graph.Given
		c.proposal.Current, err = c.engine.evaluator.Load(ctx, input)
	}
	if err != nil && !fault.Is(err, fault.InvalidSpec) {
		return err
	}
	if c.limits == nil {
		return nil
	}
	c.permitted, err = c.limits.VetProposal(ctx, c.proposal)
	return err
}

func (c *checker) CheckFinal(_ context.Context, graph *lang.Graph, covers func(addr.Addr) bool) (plan.Proposal, error) {
	if len(c.request.Edits) == 0 {
		return plan.Proposal{}, nil
	}
	found := plan.Proposal{
		Edited:    graph.Since(c.proposal.Current),
		Unchecked: c.proposal.Unchecked(),
		Permitted: c.permitted,
	}
	return found, c.proposal.CheckScope(func(a addr.Addr) bool { return covers(a) || addr.AnyCovers(c.request.Only, a) })
}
