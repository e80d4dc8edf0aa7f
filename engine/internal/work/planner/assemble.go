package planner

import (
	"context"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// assemble turns what the pass found into a plan that can run without it.
func (w *pass) assemble(ctx context.Context, proposal plan.Proposal) (*plan.Plan, error) {
	made := &plan.Plan{
		Estate: w.Estate, Actor: w.Actor, Reason: w.Reason, Command: w.Command, Created: w.Now,
		Edits: w.Edits, Proposal: proposal,
		Destroy: w.Destroy, Only: w.Only,
		SourceDigest: w.Input.Source.Digest, Tags: w.Input.Tags, System: w.Input.System, Given: w.Input.Given,
		Settings: w.Input.Settings, KeepSecrets: w.Input.KeepSecrets,
		Files:     w.Input.Source.Lookups(),
		Providers: map[string]string{}, Revisions: map[addr.Addr]uint64{}, Inputs: map[addr.Addr]cty.Value{},
		Causes: w.causes, Affected: map[addr.Addr][]addr.Addr{}, Stats: w.stats(), Hints: w.renameHints(),
	}
	if w.Refresh != RefreshAge {
		made.Refresh = string(w.Refresh)
	}
	changes := slices.Collect(maps.Values(w.changes))
	for a, c := range w.outputs {
		// One address has one change. The output follows in the next plan, once the resource has gone.
		if w.changes[a] == nil {
			changes = append(changes, c)
		}
	}
	links := newLinker(w)
	seen := map[addr.Addr]bool{}
	pinned := map[addr.Addr]bool{}
	for _, c := range changes {
		c.Reasons = report.Sentences(c.Why)
		links.link(c)
		links.noteEndangered(c)
		c.Unreceived = w.unreceived(c, proposal)
		if c.Uncertain {
			w.warnings.Add(c.Addr,
				"an interrupted apply may already have acted here; check the real object before you apply")
		}
		for _, a := range slices.Concat(plan.Writes([]*plan.Change{c}), links.lists.Spread(c.Reads, pinned)) {
			made.Revisions[a] = w.State.Revision(a)
		}
		if c.Material() {
			links.noteAffected(made, c.RecordAddr())
		}
		for _, root := range w.sourcesOf(c) {
			if err := w.freeze(ctx, made, root, seen); err != nil {
				return nil, err
			}
		}
		if c.Provider != "" && c.Action != report.Forget {
			made.Providers[c.Provider] = w.World.Version(c.Provider)
		}
	}
	made.Lists = links.lists
	made.ShowsBlocks = len(made.Lists) > 0 && w.graph.Dialect == lang.OpenTofu
	made.Changes = order(changes, made.Lists, w.Destroy)
	if len(made.Changes) > 0 || len(made.Edits) > 0 {
		w.carryLookups(made)
	}
	if err := links.checkSharing(ctx, made.Changes); err != nil {
		return nil, err
	}
	if err := w.pinFiles(ctx, made.Changes); err != nil {
		return nil, err
	}
	return made, w.quote(ctx, made)
}

// sourcesOf lists the nodes that carrying out a change evaluates.
func (w *pass) sourcesOf(c *plan.Change) []addr.Addr {
	var roots []addr.Addr
	if node := w.run.Node(c.Addr); node != nil && c.After != cty.NilVal {
		roots = node.Deps
	}
	if record := w.managed(c.RecordAddr()); record != nil && c.Destroys() {
		roots = append(slices.Clone(roots), record.Instance)
	}
	return roots
}

// freeze keeps in the plan every value at or upstream of a that no change gives,
// so that the apply uses what was planned and not what it would find then.
func (w *pass) freeze(ctx context.Context, made *plan.Plan, a addr.Addr, seen map[addr.Addr]bool) error {
	if seen[a] {
		return nil
	}
	seen[a] = true
	node := w.run.Node(a)
	if node == nil {
		return nil
	}
	if node.Source != "" {
		made.Providers[node.Source] = w.World.Version(node.Source)
	}
	switch node.Kind {
	case lang.Resource:
		// Its record may take in differences that raise no revision before the plan is applied.
		if w.changes[a] != nil || !w.run.AtHand(a) || !eval.Holds(w.record(a), node) {
			return nil
		}
		value, err := w.run.Value(ctx, a, eval.Stored)
		made.Inputs[a] = value
		return err
	case lang.Data, lang.Env, lang.RemoteOutputs, lang.Call:
		value, err := w.run.Value(ctx, a, eval.Stored)
		if err != nil {
			return err
		}
		readAtApply := w.changes[a] != nil && w.changes[a].Action == report.Read
		if !readAtApply && value.IsWhollyKnown() && !eval.IsEphemeral(value) {
			made.Inputs[a] = value
		}
	default:
	}
	for _, dep := range node.Deps {
		if err := w.freeze(ctx, made, dep, seen); err != nil {
			return err
		}
	}
	return nil
}

func (w *pass) stats() report.Stats {
	s := report.Stats{Reached: len(w.reached), Removed: w.removed, Refreshed: len(w.readings) + w.dataReads}
	s.Total = w.graph.Count(lang.Resource) + w.graph.Count(lang.Data)
	records := w.Baseline.managed
	if w.covered != nil {
		s.Total = 0
		records = 0
		for a := range w.covered {
			if node := w.run.Node(a); node != nil && (node.Kind == lang.Resource || node.Kind == lang.Data) {
				s.Total++
			}
			records += countManaged(w.record(a))
		}
	}
	if w.Destroy {
		s.Total = s.Reached
	}
	s.Skipped = s.Total - s.Reached
	seen := map[addr.Addr]bool{}
	for a, read := range w.readings {
		seen[a] = true
		if read.record.Mark.Lasts() {
			s.Drifted++
		}
	}
	for a := range w.withinAge {
		if !seen[a] {
			seen[a] = true
			s.WithinAge++
		}
	}
	s.NotRead = max(0, records-len(seen))
	for _, c := range w.changes {
		if c.ImportID != "" {
			s.Imported++
		}
		if c.Moves() {
			s.Moved++
		}
	}
	for _, counts := range []eval.Counts{w.run.Counts(), w.before.Counts()} {
		s.EphemeralOpened += counts.EphemeralOpened
		s.FunctionsCalled += counts.FunctionsCalled
	}
	return s
}
