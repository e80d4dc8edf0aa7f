package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/failpoint"
	"github.com/plangate/plangate/engine/internal/work/apply"
)

// execute runs an admitted part to its end. It reads only fields of a that admission has settled.
func (a *applicant) execute(ctx context.Context, r *running, job *apply.Job) {
	e, store := a.engine, a.call.store
	defer e.applies.remove(r)
	e.applies.attach(r, job)
	journal := store.Journal(a.Txn)
	r.listeners.emit(Event{Kind: EventApply, Phase: PhaseStart, Message: a.Txn.ID})
	var ending state.Ending
	err := fault.Contain(func() error {
		defer job.Close()
		if err := a.writeProposal(ctx); err != nil {
			return err
		}
		failpoint.Hit("admit-after-files")
		ending = job.Run(ctx, a.Txn, journal)
		return nil
	})
	if err != nil {
		ending = state.Ending{Status: report.Failed, Error: fault.From(err, fault.StateError)}
	}
	inPart := plan.Index(a.Part)
	ending.Remaining = plan.Writes(slices.DeleteFunc(a.Plan.Select(nil, a.Done), func(c *plan.Change) bool { return inPart[c.Addr] != nil }))
	txn, err := journal.Finish(ending, func(tx *state.Tx) error { return a.recordEnd(tx, job, ending) })
	r.warnings = job.Warnings()
	switch {
	case err != nil:
		r.lost = cmp.Or(ending.Error, fault.From(err, fault.StateError))
		e.options.Logger.Error("the end of an apply could not be stored", "txn", a.Txn.ID, "error", err)
	case a.FromFile:
		if err := a.noteInFile(ctx, txn); err != nil {
			r.warnings = append(r.warnings, "the plan file does not record what was applied: "+err.Error())
		}
	}
}

func (a *applicant) recordEnd(tx *state.Tx, job *apply.Job, ending state.Ending) error {
	for _, record := range job.Calls() {
		if _, err := tx.Refresh(record, job.State.Revision(record.Addr), false); err != nil {
			return err
		}
	}
	entry := newEntry(a.caller, "apply-ended", nil)
	entry.PlanID, entry.Txn, entry.Outcome = a.Plan.ID, a.Txn.ID, string(ending.Status)
	if ending.Error != nil {
		entry.Message = ending.Error.Message
	}
	return tx.Transcribe(entry)
}

func (a *applicant) noteInFile(ctx context.Context, txn *state.Txn) error {
	var done plan.Done
	err := a.call.store.View(ctx, func(tx *state.Tx) error {
		entries, err := tx.Entries(txn.ID)
		if err == nil {
			done, err = a.progress(tx, txn, entries)
		}
		return err
	})
	if err != nil {
		return err
	}
	return a.engine.markApplied(a.call.store, a.request.File, a.Digest, done)
}
