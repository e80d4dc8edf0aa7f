package plans

import (
	"context"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

const withdrawnNext = "A withdrawn plan cannot be approved or applied. Plan again if the change is still wanted."

// Withdrawal says what withdrawing a plan did.
type Withdrawal struct {
	PlanID string `json:"plan_id"`
	// Status is Running while an apply is stopping. A plan that had failed or was rejected stays so.
	Status report.Status `json:"status"`
	// Stopping lists the applies that were asked to stop.
	Stopping []string `json:"stopping,omitempty"`
	// Released lists the reservations that were made with the plan, and have now ended.
	Released []string `json:"released,omitempty"`
	Next     string   `json:"next"`
}

// Withdraw ends an actor's own plan. Admission reads the head in the transaction that begins a run,
// so an apply either is refused, or is among the runs that are stopped here.
func Withdraw(ctx context.Context, call *state.Call, actor, id string) (*Withdrawal, error) {
	call.Entry.PlanID = id
	var done *Withdrawal
	err := call.Commit(ctx, func(tx *state.Tx) error {
		head, err := tx.PlanHead(id)
		if err != nil {
			return err
		}
		if head.Actor != actor {
			return fault.New(fault.Forbidden, "Ask its author to withdraw it, or a human to reject it.",
				"%s is a plan of %s, and only its author can withdraw it", id, head.Actor).
				With(fault.Details{PlanID: id, Actor: head.Actor})
		}
		done, err = withdraw(tx, call.Store.Estate(), head)
		return err
	})
	if err != nil {
		return nil, err
	}
	return done, nil
}

func withdraw(tx *state.Tx, estate string, head *state.PlanHead) (*Withdrawal, error) {
	head.Withdrawn = true
	standing, err := readStanding(tx, estate, head)
	if err != nil {
		return nil, err
	}
	status := Status(standing)
	if status == report.Applied {
		return nil, fault.New(fault.InvalidArgument, "To reverse it, make a new plan.",
			"%s has been applied, and can no longer be withdrawn", head.ID)
	}
	done := &Withdrawal{PlanID: head.ID, Status: status, Next: nextStep(status, head.ID, "")}
	for i, run := range head.Runs {
		if standing.Runs[i].Status != report.Running {
			continue
		}
		if err := tx.Cancel(run.Txn, state.Cancellation{Actor: head.Actor}); err != nil {
			return nil, err
		}
		done.Stopping = append(done.Stopping, run.Txn)
	}
	if status == report.Running {
		done.Next = "The apply stops after its current operations. " + done.Next
	}
	released, err := tx.ReleaseForPlan(head.Actor, head.ID)
	if err != nil {
		return nil, err
	}
	done.Released = addr.Strings(released)
	return done, tx.PutPlanHead(head)
}
