package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/gate/limits"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Propose returns the root's source with the drafts in place, and the edits that they amount to.
// It refuses files that embed a secret which the store records: nothing in the source is masked.
// The store is nil where there is no state yet.
func (g *Gate) Propose(ctx context.Context, store *state.Store, drafts []snapshot.Draft) (snapshot.Proposed, error) {
	if len(drafts) == 0 {
		source, err := g.Root.Read()
		return snapshot.Proposed{Source: source, Before: source}, err
	}
	proposed, err := g.Root.Propose(drafts)
	if err != nil {
		return snapshot.Proposed{}, err
	}
	embedded := g.newlyEmbedded(proposed)
	if len(embedded) == 0 || store == nil {
		return proposed, nil
	}
	records, err := store.Snapshot(ctx)
	if err != nil {
		return snapshot.Proposed{}, err
	}
	recorded := eval.RecordedSecrets(records)
	for _, file := range embedded {
		if recorded.FoundIn(string(file.Data)) {
			return snapshot.Proposed{}, fault.New(fault.Forbidden, "Refer to the resource that makes the secret.",
				"the proposed files embed %s, which holds a secret", proposed.Source.Rel(file.Path))
		}
	}
	return proposed, nil
}

func (g *Gate) newlyEmbedded(proposed snapshot.Proposed) []snapshot.File {
	current := beforeOrEmpty(proposed)
	var embedded []snapshot.File
	for _, file := range proposed.Source.Files {
		_, before := current.File(file.Path)
		if !before && !g.Root.IsSource(file.Path) {
			embedded = append(embedded, file)
		}
	}
	return embedded
}

// beforeOrEmpty takes a root that cannot be read for an empty one, since a proposal may be what mends it.
func beforeOrEmpty(proposed snapshot.Proposed) *snapshot.Snapshot {
	return cmp.Or(proposed.Before, snapshot.New(proposed.Source.Dir, nil))
}

// Checker returns what checks each graph of one plan before the planner starts a provider for it.
func (s *Screened) Checker(only []addr.Addr) *limits.Checker {
	g := s.gate
	checker := &limits.Checker{
		Limits: s.limits, Evaluator: g.fetching(), Input: s.Input, Only: only, StatePath: g.StatePath, Audit: s.audit,
	}
	if len(s.Edits) > 0 {
		lookups := s.Input.Source.Lookups()
		checker.ReadRoot = func() (*snapshot.Snapshot, error) { return extendBefore(g.Root, s.proposed, lookups) }
	}
	for _, edit := range s.Edits {
		if edit.BaseHash == "" && !g.Root.IsSource(edit.Path) {
			checker.NewData = append(checker.NewData, edit.Path)
		}
	}
	return checker
}

// extendBefore returns the root without a proposal, with what the disk says to the lookups of another version of it.
func extendBefore(root Root, proposed snapshot.Proposed, lookups []snapshot.Lookup) (*snapshot.Snapshot, error) {
	if proposed.Before == nil {
		return nil, fault.New(fault.InvalidSpec, "Mend the root.", "the root cannot be read without the proposed files")
	}
	return root.Extend(proposed.Before, nil, lookups)
}

// editsData reports whether any of the edits is of a file that is not source.
func editsData(root Root, edits []snapshot.Edit) bool {
	return slices.ContainsFunc(edits, func(edit snapshot.Edit) bool { return !root.IsSource(edit.Path) })
}
