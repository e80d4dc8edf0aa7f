package plans

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
)

// Reversal returns the drafts that take back the source edits of a transaction.
func (r *Registry) Reversal(ctx context.Context, store *state.Store, txnID string) ([]snapshot.Draft, error) {
	const byHand = "Send the reverse as edits. The log tool, with txn, lists what it changed."
	var txn *state.Txn
	err := store.View(ctx, func(tx *state.Tx) (err error) {
		txn, err = tx.Txn(txnID)
		return err
	})
	if err != nil {
		return nil, err
	}
	wroteNothing := fault.New(fault.InvalidArgument, "Call log for the transactions that were applied.",
		"undo: %s wrote no source", txn.ID)
	if txn.Status == report.Rejected || txn.PlanID == "" {
		return nil, wroteNothing
	}
	applied, err := r.Load(ctx, store, txn.PlanID)
	if fault.Is(err, fault.NotFound) {
		return nil, fault.New(fault.NotFound, byHand, "undo: the plan of %s is no longer kept", txn.ID)
	}
	if err != nil {
		return nil, err
	}
	if len(applied.Edits) == 0 {
		return nil, fault.New(fault.InvalidArgument, byHand,
			"undo: the plan of %s proposed no source edits; it applied what was on disk", txn.ID)
	}
	written, err := WasWritten(ctx, store, applied.ID)
	if err != nil {
		return nil, err
	}
	if !written {
		return nil, wroteNothing
	}
	var drafts []snapshot.Draft
	for _, edit := range applied.Edits {
		draft, isKept := edit.Reverse()
		if !isKept {
			return nil, fault.New(fault.NotFound, byHand, "undo: %s did not keep what %s was before", txn.ID, edit.Path)
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}

// NoteUnwritten records that a run of a plan ended without writing the plan's edits.
func NoteUnwritten(tx *state.Tx, planID, txnID string) error {
	head, err := tx.PlanHead(planID)
	if err != nil {
		return err
	}
	for i, run := range head.Runs {
		head.Runs[i].Unwritten = run.Unwritten || run.Txn == txnID
	}
	return tx.PutPlanHead(head)
}

// WasWritten reports whether an apply of the plan has written its edits, or is about to.
// It reports false for a plan that is no longer kept, and where the store is nil.
func WasWritten(ctx context.Context, store *state.Store, planID string) (written bool, err error) {
	if store == nil {
		return false, nil
	}
	err = store.View(ctx, func(tx *state.Tx) error {
		head, err := tx.PlanHead(planID)
		written = err == nil && slices.ContainsFunc(head.Runs, func(run state.Run) bool { return !run.Unwritten })
		return err
	})
	if fault.Is(err, fault.NotFound) {
		return false, nil
	}
	return written, err
}
