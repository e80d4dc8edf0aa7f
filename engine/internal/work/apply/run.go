package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/failpoint"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/transcripts"
)

// Run carries out a ticket, or joins the transaction that it repeats, and reports where that stands.
//
// It answers when the transaction ends, or as still running when deadline fires. The transaction
// outlives both that and ctx. progress and deadline may be nil.
func (r *Runner) Run(
	ctx context.Context, ticket *gate.Ticket, progress func(report.Event), deadline <-chan time.Time,
) (*Result, error) {
	run := r.find(ticket.TxnID())
	if run == nil {
		return poll(ctx, ticket, deadline)
	}
	leave := run.listeners.Join(progress)
	defer leave()
	if !ticket.Repeat() {
		go r.supervise(context.WithoutCancel(ctx), ticket, run)
	}

	select {
	case <-run.ended:
	case <-deadline:
		return readResult(ctx, ticket)
	case <-ctx.Done():
		return nil, stoppedWaiting(ticket)
	}
	if run.lost != nil {
		return nil, run.lost
	}
	result, err := readResult(context.WithoutCancel(ctx), ticket)
	if err != nil {
		return nil, err
	}
	result.Warnings = slices.Clone(run.warnings)
	return result, nil
}

// poll waits for a transaction that has ended, or that another process carries out.
func poll(ctx context.Context, ticket *gate.Ticket, deadline <-chan time.Time) (*Result, error) {
	const period = 100 * time.Millisecond
	for {
		result, err := readResult(ctx, ticket)
		if err != nil || result.Status != report.Running {
			return result, err
		}
		select {
		case <-time.After(period):
		case <-deadline:
			return readResult(ctx, ticket)
		case <-ctx.Done():
			return nil, stoppedWaiting(ticket)
		}
		// That process may have died.
		if err := ticket.Work().Store.Recover(ctx); err != nil {
			return nil, err
		}
	}
}

func stoppedWaiting(ticket *gate.Ticket) error {
	outcome := &fault.Outcome{Txn: ticket.TxnID(), Status: string(report.Running)}
	return fault.New(fault.Interrupted, "Make the same call again to learn how it ends.",
		"the call was cancelled, and the apply goes on as %s", ticket.TxnID()).With(fault.Details{Outcome: outcome})
}

// supervise executes a ticket. A bug that strikes outside the job's steps ends that apply, and no other.
func (r *Runner) supervise(ctx context.Context, ticket *gate.Ticket, run *running) {
	txn := ticket.Txn()
	defer r.Forget(txn.ID)
	journal := ticket.Work().Store.Journal(txn)
	bug := fault.Contain(func() error {
		r.execute(ctx, ticket, journal, run)
		return nil
	})
	if bug == nil {
		return
	}
	run.lost = bug
	err := fault.Contain(func() error {
		_, err := journal.Finish(state.Ending{Status: report.Failed, Error: fault.From(bug, fault.Internal)}, nil)
		return err
	})
	r.logger.Error("an apply met a bug", "txn", txn.ID, "error", errors.Join(bug, err))
}

// execute runs a ticket to its end, and records that.
func (r *Runner) execute(ctx context.Context, ticket *gate.Ticket, journal *state.Journal, run *running) {
	txn := ticket.Txn()
	work := ticket.Work()
	world, appliers := eval.NewApplyWorld(work.Terms.Bind(r.parts, work.Store))
	j := newJob(work, world, appliers, run.listeners.Emit)
	r.attach(run, j)
	run.listeners.Emit(report.Event{Kind: report.EventApply, Phase: report.PhaseStart, Message: txn.ID})

	var ending state.Ending
	written := false
	err := fault.Contain(func() error {
		ctx, done := r.heedCancel(ctx, j, txn.ID, journal)
		defer done()
		defer j.Close()
		if err := ticket.WriteSource(j.onOccasion(ctx, false)); err != nil {
			return err
		}
		written = true
		failpoint.Hit("admit-after-files")
		ending = j.Run(ctx, txn, journal)
		return nil
	})
	if err != nil {
		ending = state.Ending{Status: report.Failed, Error: fault.From(err, fault.StateError)}
	}
	if fault.Is(err, fault.Interrupted) {
		ending.Status = report.Interrupted
	}
	ending.Remaining = plan.Writes(ticket.Later())

	_, err = journal.Finish(ending, func(tx *state.Tx) error {
		if !written {
			if err := ticket.NoteUnwritten(tx); err != nil {
				return err
			}
		}
		return recordEnd(tx, txn, j, ending)
	})
	run.warnings = j.Warnings()
	if err != nil {
		run.lost = cmp.Or(ending.Error, fault.From(err, fault.StateError))
		r.logger.Error("the end of an apply could not be stored", "txn", txn.ID, "error", err)
		return
	}
	if err := ticket.MarkFile(ctx); err != nil {
		run.warnings = append(run.warnings, "the plan file does not record what was applied: "+err.Error())
	}
}

// recordEnd keeps what the plan's data sources and the job's function calls gave, and transcribes the ending.
func recordEnd(tx *state.Tx, txn *state.Txn, j *job, ending state.Ending) error {
	if err := j.storeLookups(tx); err != nil {
		return err
	}
	if err := j.storeOrigins(tx, txn, ending); err != nil {
		return err
	}
	for _, record := range j.Calls() {
		if _, err := tx.Refresh(record, j.State.Revision(record.Addr), false); err != nil {
			return err
		}
	}
	entry := transcripts.Entry{
		Actor: txn.Actor, Act: "apply-ended", PlanID: txn.PlanID, Txn: txn.ID, Outcome: string(ending.Status),
	}
	if ending.Error != nil {
		entry.Message = ending.Error.Message
	}
	return tx.Transcribe(entry)
}
