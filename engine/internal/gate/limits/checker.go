package limits

import (
	"cmp"
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Checker checks each graph of one plan, before the planner starts a provider for it.
type Checker struct {
	// Limits is nil for a caller who has none. Its proposals are still held to the plan's scope.
	Limits    *Limits
	Evaluator lang.Evaluator
	// Input is what is planned, and Only the addresses that the plan was asked to cover.
	Input lang.Input
	Only  []addr.Addr
	// StatePath, if set, is what the settings must still say of the state's place.
	StatePath *string
	// ReadRoot reads the source without the proposed files. It is nil if there are none.
	ReadRoot func() (*snapshot.Snapshot, error)
	// Audit is what their text shows.
	Audit lang.Audit
	// NewData lists the files that they create, and that are not source.
	NewData []string

	// proposal and permitted are what the last CheckPass found of the files, and tagged what it permitted the tags.
	proposal          Proposal
	permitted, tagged []plan.Permitted
}

// CheckPass refuses what is forbidden among the covered nodes, or in the proposed files.
func (c *Checker) CheckPass(ctx context.Context, graph *lang.Graph, covers func(addr.Addr) bool) error {
	if c.ReadRoot != nil {
		if err := c.checkFiles(ctx, graph); err != nil {
			return err
		}
	}
	if c.StatePath != nil && *c.StatePath != graph.Settings.StatePath {
		return fault.New(fault.InvalidSpec, "Write $settings.state.path as a plain string, and start plangate again.",
			"$settings.state.path does not name the state that this process has open")
	}
	if c.Limits == nil {
		return nil
	}
	var err error
	if c.tagged, err = c.Limits.vetTags(ctx, c.Input, graph); err != nil {
		return err
	}
	return c.Limits.Vet(ctx, graph, covers)
}

func (c *Checker) checkFiles(ctx context.Context, proposed *lang.Graph) error {
	c.proposal = Proposal{Proposed: proposed}
	current, err := c.ReadRoot()
	if err == nil {
		input := c.Input
		input.Source = current
		input.Given = proposed.Given
		c.proposal.Current, err = c.Evaluator.Load(ctx, input)
	}
	// The proposal may be what mends the root.
	if err != nil && !fault.Is(err, fault.InvalidSpec) {
		return err
	}
	if c.Limits == nil {
		return nil
	}
	c.permitted, err = c.Limits.vetProposal(ctx, c.proposal)
	c.permitted = append(c.permitted, permittedBy(c.Audit)...)
	return err
}

// CheckFinal refuses files that change a node outside the plan, and says what they do.
func (c *Checker) CheckFinal(_ context.Context, graph *lang.Graph, covers func(addr.Addr) bool) (plan.Proposal, error) {
	if c.ReadRoot == nil {
		return plan.Proposal{Permitted: c.tagged}, nil
	}
	inScope := func(a addr.Addr) bool { return covers(a) || addr.AnyCovers(c.Only, a) }
	if err := c.proposal.checkScope(inScope); err != nil {
		return plan.Proposal{}, err
	}
	if err := c.checkNewData(); err != nil {
		return plan.Proposal{}, err
	}
	return plan.Proposal{
		Edited:    graph.Since(c.proposal.Current),
		Unchecked: cmp.Or(Doubt(c.Audit), c.proposal.unchecked(), c.dataDoubt()),
		Permitted: slices.Concat(c.permitted, c.tagged),
	}, nil
}
