package gate

import (
	"context"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// refuse logs a refusal, and returns it.
func (a *admission) refuse(ctx context.Context, refusal *fault.Error) error {
	id := a.saved.plan.ID
	a.call.Entry.Outcome = string(refusal.Name)
	a.call.Entry.Message = refusal.Message
	a.txn.Error = refusal
	err := a.call.Commit(ctx, func(tx *state.Tx) error {
		if err := a.noteStale(tx, refusal); err != nil {
			return err
		}
		return tx.Refuse(a.txn)
	})
	if err != nil {
		a.gate.Logger.Error("a refusal is missing from the log", "plan", id, "error", err)
	}
	if err != nil && refusal.Name == fault.StateError {
		a.call.Store.Abandon(a.txn.ID)
	}

	caller := a.request.Caller
	if caller.Trusted || refusal.Code != fault.PolicyDenied.Code() {
		return refusal
	}
	status, err := a.gate.Plans.Rejudge(ctx, a.call.Store, caller.Viewer(), id)
	if err != nil {
		a.gate.Logger.Warn("a refused plan could not be judged again", "plan", id, "error", err)
	}
	if status == report.Denied && refusal.Name == fault.ApprovalRequired {
		refusal.Next = "The plan as a whole stands denied, so nobody can approve it. " +
			"Call show-plan for why, and plan again."
	}
	return refusal
}

// noteStale makes a whole stored plan that was found stale say so from then on.
func (a *admission) noteStale(tx *state.Tx, refusal *fault.Error) error {
	isWholeStoredPlan := a.saved.file == nil && a.request.Only == nil
	if !isWholeStoredPlan || refusal.Name != fault.StalePlan || refusal.Details == nil {
		return nil
	}
	head, err := tx.PlanHead(a.saved.head.ID)
	if err != nil {
		return err
	}
	if plans.Expired(head, tx.Now()) {
		return nil // Its status is expired.
	}
	head.Stale = refusal.Details.Reasons
	return tx.PutPlanHead(head)
}
