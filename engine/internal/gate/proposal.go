package gate

import (
	"context"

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

// Propose returns the root's source with the files in place, and the edits that they amount to.
// It refuses files that embed a secret which the store records: nothing in the source is masked.
// The store is nil where there is no state yet.
func (g *Gate) Propose(
	ctx context.Context, store *state.Store, files map[string]*string,
) (*snapshot.Snapshot, []snapshot.Edit, error) {
	if len(files) == 0 {
		source, err := g.Root.Read()
		return source, nil, err
	}
	proposed, edits, err := g.Root.Propose(files)
	if err != nil {
		return nil, nil, err
	}
	embedded := g.newlyEmbedded(proposed)
	if len(embedded) == 0 || store == nil {
		return proposed, edits, nil
	}
	records, err := store.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	recorded := eval.RecordedSecrets(records)
	for _, file := range embedded {
		if recorded.FoundIn(string(file.Data)) {
			return nil, nil, fault.New(fault.Forbidden, "Refer to the resource that makes the secret.",
				"the proposed files embed %s, which holds a secret", proposed.Rel(file.Path))
		}
	}
	return proposed, edits, nil
}

func (g *Gate) newlyEmbedded(proposed *snapshot.Snapshot) []snapshot.File {
	current := g.readOrEmpty(proposed.Dir)
	var embedded []snapshot.File
	for _, file := range proposed.Files {
		_, before := current.File(file.Path)
		if !before && !g.Root.IsSource(file.Path) {
			embedded = append(embedded, file)
		}
	}
	return embedded
}

// Checker returns what checks each graph of one plan before the planner starts a provider for it.
func (s *Screened) Checker(only []addr.Addr) *limits.Checker {
	g := s.gate
	checker := &limits.Checker{
		Limits: s.limits, Evaluator: g.fetching(), Input: s.Input, Only: only, StatePath: g.StatePath, Audit: s.audit,
	}
	if len(s.Edits) > 0 {
		lookups := s.Input.Source.Lookups()
		checker.ReadRoot = func() (*snapshot.Snapshot, error) { return readWith(g.Root, lookups) }
	}
	return checker
}

// readWith returns the root's source, with what the disk now says to the lookups of another version of it.
func readWith(root Root, lookups []snapshot.Lookup) (*snapshot.Snapshot, error) {
	current, err := root.Read()
	if err != nil {
		return nil, err
	}
	return root.Extend(current, nil, lookups)
}

// proposal is the files of an admitted plan, on their way to the root.
type proposal struct {
	root  Root
	plan  *plan.Plan
	check limits.ProposalCheck
	// auditor is nil for a language that is none.
	auditor lang.Auditor
}

// changed lists the reasons why the files may no longer be written to the root.
func (p *proposal) changed(ctx context.Context) ([]string, error) {
	proposed, _, err := p.root.Propose(p.plan.ProposedFiles())
	if err == nil {
		proposed, err = p.root.Extend(proposed, p.plan.Edits, p.plan.Files)
	}
	if err != nil {
		return nil, err
	}
	current, err := readWith(p.root, p.plan.Files)
	if err != nil && !fault.Is(err, fault.InvalidSpec) {
		return nil, err
	}
	if doubt := p.newDoubt(current, proposed); doubt != "" {
		return []string{"the root has changed, and the proposed files need a human now: " + doubt}, nil
	}
	return p.check.Changed(ctx, current, proposed)
}

// newDoubt audits files that nobody has read against the root as it is now. An unused local value is harmless
// until another proposal passes it to nonsensitive.
func (p *proposal) newDoubt(current, proposed *snapshot.Snapshot) string {
	input := p.check.Input
	if p.auditor == nil || !p.check.Unattended || current == nil || proposed.Digest == input.Source.Digest {
		return ""
	}
	input.Source = proposed
	return limits.Doubt(p.auditor.Audit(current, input))
}

// write checks the files once more and writes them, with no other proposal in between.
func (p *proposal) write(ctx context.Context) error {
	dir, generated := p.root.Module()
	unlock, err := install.LockModule(install.Module{Dir: dir, Generated: generated})
	if err != nil {
		return err
	}
	defer unlock()
	reasons, err := p.changed(ctx)
	if err != nil {
		return err
	}
	if len(reasons) > 0 {
		return plan.Stale(p.plan.ID, reasons)
	}
	_, err = p.root.WriteEdits(p.plan.Edits)
	return err
}
