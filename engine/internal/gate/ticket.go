package gate

import (
	"context"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// Work is a part of a plan, and what it runs against.
type Work struct {
	Store *state.Store
	Terms Terms
	Plan  *plan.Plan
	Part  []*plan.Change
	// Graph is the source that was planned.
	Graph *lang.Graph
	// State is as it was at admission.
	State *state.Snapshot
	// Root is the directory that the work runs in, and Checkout tells that copy of the source from others.
	Root, Checkout string
	// Proposed holds the resources that a proposal declared, and that had no record at admission.
	Proposed map[addr.Addr]bool
}

// Ticket says that a part of a plan was admitted, and holds its locks. Only [Gate.Admit] makes one,
// and it never changes.
type Ticket struct {
	work Work
	// txn is the transaction that has begun. It is nil on a repeat.
	txn   *state.Txn
	txnID string
	saved savedPlan
	// proposal is nil unless the plan has files to write.
	proposal *proposal
	warning  string
}

// Repeat reports whether an earlier call was admitted for the same part.
// There is then nothing to run, only that call's transaction to wait for.
func (t *Ticket) Repeat() bool { return t.txn == nil }

// TxnID names the transaction that answers the call.
func (t *Ticket) TxnID() string { return t.txnID }

// Txn returns the transaction to carry out, or nil on a repeat.
func (t *Ticket) Txn() *state.Txn { return t.txn }

// Work returns what was admitted. On a repeat only its Store and Plan are set.
func (t *Ticket) Work() Work { return t.work }

// Warning returns what the caller should know before the run, or "".
func (t *Ticket) Warning() string { return t.warning }

// Later lists the plan's changes that are neither done nor in the admitted part.
func (t *Ticket) Later() []*plan.Change {
	inPart := plan.Index(t.work.Part)
	pending := t.work.Plan.Select(nil, t.saved.done)
	return slices.DeleteFunc(pending, func(c *plan.Change) bool { return inPart[c.Addr] != nil })
}

// WriteSource writes the plan's proposed files, if it has any, to the root. It comes before any other step.
func (t *Ticket) WriteSource(ctx context.Context) error {
	if t.proposal == nil {
		return nil
	}
	return t.proposal.write(ctx, t.work.Store, t.txnID)
}

// NoteUnwritten records that WriteSource failed, so that nobody takes the plan's files for the root's.
func (t *Ticket) NoteUnwritten(tx *state.Tx) error {
	if t.saved.head == nil {
		return nil
	}
	return plans.NoteUnwritten(tx, t.saved.head.ID, t.txnID)
}

// Done returns all that is done of the plan or, if it came from a file, of that copy.
func (t *Ticket) Done(tx *state.Tx) (plan.Done, error) {
	if t.saved.file == nil {
		head, err := tx.PlanHead(t.work.Plan.ID)
		if err != nil {
			return nil, err
		}
		return plans.Progress(tx, t.work.Plan, head)
	}
	txn, err := tx.Txn(t.txnID)
	if err != nil {
		return nil, err
	}
	entries, err := tx.Entries(t.txnID)
	if err != nil {
		return nil, err
	}
	done := plan.Done{}
	maps.Copy(done, t.saved.done)
	for _, entry := range entries {
		if entry.Done {
			done[entry.Addr] = entry.To
		}
	}
	for _, c := range t.work.Part {
		if c.Mode == report.Output && txn.Status == report.Applied {
			done[c.Addr] = 0
		}
	}
	return done, nil
}

// MarkFile notes in the plan's file, if it came from one, what has been carried out.
func (t *Ticket) MarkFile(ctx context.Context) error {
	if t.saved.file == nil {
		return nil
	}
	var done plan.Done
	err := t.work.Store.View(ctx, func(tx *state.Tx) (err error) {
		done, err = t.Done(tx)
		return err
	})
	if err != nil {
		return err
	}
	return plans.MarkApplied(t.work.Store, t.saved.path, t.saved.file.Digest, done)
}
