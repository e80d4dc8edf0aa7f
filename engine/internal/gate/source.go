package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/gate/limits"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Root is the specification on disk.
type Root interface {
	// Dir is the root's absolute path.
	Dir() string
	// Read returns the source as it is now.
	Read() (*snapshot.Snapshot, error)
	// Propose returns the source with the drafts in place. A conflict with the files as they are is stale_plan.
	Propose(drafts []snapshot.Draft) (snapshot.Proposed, error)
	// MayPropose reports whether a path from the root is one that a proposal may write.
	MayPropose(path string) bool
	// Extend returns a snapshot, proposed with those edits, that also answers the lookups.
	Extend(source *snapshot.Snapshot, edits []snapshot.Edit, lookups []snapshot.Lookup) (*snapshot.Snapshot, error)
	// CheckNotEmpty refuses a source without a file in the root's language.
	CheckNotEmpty(source *snapshot.Snapshot) error
	// IsSource tells a source file from one that is only embedded.
	IsSource(path string) bool
	// ChangedSince lists the edited files that are no longer as the edits found them.
	ChangedSince(edits []snapshot.Edit) []string
	// Module names the module. Among its generated files is the lock that keeps writers of the source apart.
	Module() (dir, generated string)
	WriteEdits(edits []snapshot.Edit) error
	// Located words a mistake in the specification with its places as the user would open them.
	Located(err error) error
}

// checkedSource is the source that was planned, compared with the root as it is now.
type checkedSource struct {
	// outdated lists how the root or the providers have moved on. It is reported after approvals and locks.
	outdated []string
	// graph may be nil when the plan is outdated.
	graph    *lang.Graph
	proposal *proposal
}

// checkSource loads the source that was planned, from the file if there is one, and holds it to the caller's limits.
// unattended is set when no person has had to read the plan's files.
func (g *Gate) checkSource(ctx context.Context, work Work, file *plan.File, unattended bool) (checkedSource, error) {
	p := work.Plan
	if p.StateOnly {
		return checkedSource{graph: &lang.Graph{}}, nil
	}
	ctx = lang.WithOccasion(ctx, lang.Occasion{PlanTime: p.Created, Call: g.functions(work)})
	outdated := changedProviders(p, work.Part, work.Terms.Catalog)
	outdated = append(outdated, eval.ChangedFiles(work.Root, work.Part...)...)
	current, err := g.currentSource(ctx, work)
	if current == nil {
		outdated = append(outdated, g.unmerged(p, err)...)
	}
	if len(outdated) > 0 && current == nil {
		return checkedSource{outdated: outdated}, nil
	}
	if err != nil || len(outdated) > 0 {
		return checkedSource{outdated: outdated}, err
	}

	input := lang.Input{
		Providers: eval.Packages(work.Terms.Catalog), System: p.System, Given: p.Given, KeepSecrets: p.KeepSecrets,
	}
	input.Source, err = plannedSource(ctx, work, file, current)
	if err == nil {
		input, err = g.withEphemeral(p, input, current)
	}
	if err != nil {
		return checkedSource{}, err
	}
	graph, err := g.Evaluator.Load(ctx, input)
	if err != nil {
		return checkedSource{}, err
	}
	records, err := work.Store.Snapshot(ctx)
	if err != nil {
		return checkedSource{}, err
	}

	checked := checkedSource{graph: graph}
	comparison := sourceComparison{
		evaluator: g.fetching(), input: input, graph: graph, part: work.Part,
		determinants: determinants(graph, work.Part, records),
	}
	checked.outdated, err = comparison.changed(ctx, current)
	if err != nil {
		return checkedSource{}, err
	}
	if len(p.Edits) > 0 && len(checked.outdated) == 0 {
		check := limits.ProposalCheck{Graph: graph, Edited: p.Edited, Unattended: unattended}
		checked.proposal = &proposal{gate: g, plan: p, input: input, check: check}
		_, checked.outdated, err = checked.proposal.merge(ctx)
		if err != nil {
			return checkedSource{}, err
		}
	}

	bounds := work.Terms.Limits
	if bounds == nil {
		return checked, nil
	}
	if err := bounds.CheckPermitted(graph, p.Permitted); err != nil {
		return checkedSource{}, err
	}
	if err := bounds.CheckLookups(input.Source, g.Root.IsSource); err != nil {
		return checkedSource{}, err
	}
	return checked, bounds.Vet(ctx, graph, func(a addr.Addr) bool { return comparison.determinants[a] })
}

// unmerged says how the root has moved on, if that is why a plan's files could not be put in place.
func (g *Gate) unmerged(p *plan.Plan, err error) (reasons []string) {
	if fault.Is(err, fault.StalePlan) {
		return fault.From(err, fault.StalePlan).Details.Reasons
	}
	for _, path := range g.Root.ChangedSince(p.Edits) {
		reasons = append(reasons, path+" changed after the plan proposed new text for it")
	}
	return reasons
}

// functions runs providers' functions under the work's terms.
func (g *Gate) functions(work Work) func(context.Context, string, string, []cty.Value) (cty.Value, error) {
	return func(ctx context.Context, source, name string, args []cty.Value) (cty.Value, error) {
		return eval.NewWorld(work.Terms.Bind(g.Parts, work.Store)).Call(ctx, source, name, args)
	}
}

// currentSource returns the root as it is now, with the plan's files in place.
// A source that was read but is refused is returned beside the error.
func (g *Gate) currentSource(ctx context.Context, work Work) (*snapshot.Snapshot, error) {
	proposed, err := g.Propose(ctx, work.Store, work.Plan.Drafts())
	if err != nil {
		return nil, err
	}
	current, err := g.Root.Extend(proposed.Source, proposed.Edits, work.Plan.Files)
	if err != nil {
		return nil, err
	}
	if work.Plan.Destroy {
		return current, nil
	}
	return current, g.Root.CheckNotEmpty(current)
}

func plannedSource(
	ctx context.Context, work Work, file *plan.File, current *snapshot.Snapshot,
) (source *snapshot.Snapshot, err error) {
	if file != nil {
		source = file.Snapshot()
	} else {
		err = work.Store.View(ctx, func(tx *state.Tx) (err error) {
			source, err = tx.PlanSource(work.Plan.ID, current)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	if source.Digest != work.Plan.SourceDigest {
		return nil, fault.New(fault.StateError, "Make the plan again.",
			"the source kept with the plan is not the one that was planned")
	}
	return source, nil
}

// changedProviders lists the providers whose installed version is another now, except those that only other parts use.
func changedProviders(p *plan.Plan, part []*plan.Change, catalog *install.Catalog) []string {
	others := map[string]bool{}
	for _, c := range p.Changes {
		others[c.Provider] = true
	}
	for _, c := range part {
		delete(others, c.Provider)
	}
	var reasons []string
	for _, name := range slices.Sorted(maps.Keys(p.Providers)) {
		installed, ok := catalog.Get(name)
		switch {
		case others[name]:
		case !ok:
			reasons = append(reasons, fmt.Sprintf("the provider %s is no longer installed", name))
		case installed.Version != p.Providers[name]:
			reasons = append(reasons,
				fmt.Sprintf("provider version changed for %s (%s -> %s)", name, p.Providers[name], installed.Version))
		}
	}
	return reasons
}
