package gate

import (
	"context"
	"path/filepath"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/limits"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/filelock"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// proposal is the files of an admitted plan, on their way to the root.
type proposal struct {
	gate *Gate
	plan *plan.Plan
	// input is as planned.
	input lang.Input
	check limits.ProposalCheck
}

// merge joins the plan's edits with the root as it is now. It returns the edits that would write the result,
// or else the reasons why that may not be written.
func (p *proposal) merge(ctx context.Context) (edits []snapshot.Edit, reasons []string, err error) {
	root := p.gate.Root
	now, err := root.Propose(p.plan.Drafts())
	if fault.Is(err, fault.StalePlan) {
		return nil, fault.From(err, fault.StalePlan).Details.Reasons, nil
	}
	if err != nil {
		return nil, nil, err
	}
	proposed, err := root.Extend(now.Source, now.Edits, p.plan.Files)
	if err != nil {
		return nil, nil, err
	}
	if proposed.Digest == p.input.Source.Digest {
		return now.Edits, nil, nil
	}
	current, err := extendBefore(root, now, p.plan.Files)
	if err != nil && !fault.Is(err, fault.InvalidSpec) {
		return nil, nil, err
	}
	if doubt := p.newDoubt(current, proposed); doubt != "" {
		return nil, []string{"the root has changed, and the proposed files need a human now: " + doubt}, nil
	}

	var graphs limits.Proposal
	graphs.Current, err = p.load(ctx, current, nil)
	if err != nil {
		return nil, nil, err
	}
	graphs.Proposed, err = p.load(ctx, proposed, now.Edits)
	if err != nil {
		return nil, nil, err
	}
	return now.Edits, p.check.Changed(graphs, now.Merged), nil
}

// newDoubt audits files that nobody has read against the root as it is now. An unused local value is harmless
// until another proposal passes it to nonsensitive.
func (p *proposal) newDoubt(current, proposed *snapshot.Snapshot) string {
	auditor := p.gate.Auditor
	if auditor == nil || !p.check.Unattended || current == nil {
		return ""
	}
	input := p.input
	input.Source = proposed
	return limits.Doubt(auditor.Audit(current, input, editsData(p.gate.Root, p.plan.Edits)))
}

// load evaluates a source that holds those edits. It returns nil for one that could not be read, or does not evaluate.
// The root may have come to ask more of an edited file than the plan did, such as its checksum.
func (p *proposal) load(ctx context.Context, src *snapshot.Snapshot, edits []snapshot.Edit) (*lang.Graph, error) {
	if src == nil {
		return nil, nil //nolint:nilnil // That is an answer.
	}
	input := p.input
	input.Source = src
	graph, err := p.gate.fetching(edits...).Load(ctx, input)
	if fault.Is(err, fault.InvalidSpec) {
		return nil, nil //nolint:nilnil // That is an answer.
	}
	return graph, err
}

// write merges and checks the files once more and writes them, with no other proposal in between.
// It writes nothing if the transaction has been cancelled by then, as a withdrawal does.
func (p *proposal) write(ctx context.Context, store *state.Store, txnID string) error {
	unlock, err := p.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	edits, reasons, err := p.merge(ctx)
	if err != nil {
		return err
	}
	if len(reasons) > 0 {
		return plan.Stale(p.plan.ID, reasons)
	}
	err = store.View(ctx, func(tx *state.Tx) error {
		cancellation, err := tx.Cancellation(txnID)
		if err != nil || cancellation == nil {
			return err
		}
		return fault.New(fault.Interrupted, "Plan again if the change is still wanted.",
			"the apply was cancelled by %s before it wrote or changed anything", cancellation.Actor)
	})
	if err != nil {
		return err
	}
	return p.gate.Root.WriteEdits(edits)
}

// longestTurnWait bounds the wait for other proposals. Each may evaluate the root twice while it has the turn.
const longestTurnWait = 10 * time.Minute

// takeTurn waits until no other apply, in any process, is writing the root.
func (p *proposal) takeTurn(ctx context.Context) (unlock func(), err error) {
	waiting, cancel := context.WithTimeout(ctx, longestTurnWait)
	defer cancel()
	_, generated := p.gate.Root.Module()
	path := filepath.Join(generated, ".source.lock")
	unlock, err = filelock.Lock(waiting, path)
	switch {
	case err == nil:
		return unlock, nil
	case ctx.Err() != nil:
		return nil, fault.New(fault.Interrupted, "Plan again if the change is still wanted.",
			"the apply was stopped before it wrote or changed anything")
	case waiting.Err() != nil:
		p.gate.Parts.Waits.TimedOut(waits.Worker, longestTurnWait, "lock", path)
		return nil, fault.New(fault.LimitExceeded, "End the plangate process that is stuck, then plan again.",
			"another apply has been writing the root for %s", longestTurnWait)
	}
	return nil, fault.New(fault.StateError, "Let plangate write to the root, then plan again.",
		"locking the root to write the proposed files: %w", err)
}
