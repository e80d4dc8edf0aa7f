package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

// ListPlansRequest selects stored plans. Before continues after the plan with that id; a zero Limit means all.
type ListPlansRequest struct {
	Status Status `json:"status,omitempty"`
	Before string `json:"before,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

// PlanListing is a stored plan in brief.
type PlanListing struct {
	PlanID    string    `json:"plan_id"`
	Status    Status    `json:"status"`
	Actor     string    `json:"actor"`
	Reason    string    `json:"reason,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	Summary   Summary   `json:"summary"`
}

var storedStatuses = []Status{
	StatusDenied, StatusReady, StatusNeedsApproval, StatusRejected, StatusStale, StatusExpired,
	StatusRunning, StatusPartial, StatusApplied, StatusFailed, StatusInterrupted,
}

// ListPlans lists stored plans, newest first.
func (e *Engine) ListPlans(ctx context.Context, caller Caller, request ListPlansRequest) (plans []PlanListing, err error) {
	err = e.call(ctx, caller, "list-plans", request, func(c *call) error {
		if request.Status != "" && request.Status != StatusEmpty && !slices.Contains(storedStatuses, request.Status) {
			return fault.New(fault.InvalidArgument, fmt.Sprintf("Give one of %v.", storedStatuses), "status: %q is not the status of a plan", request.Status)
		}
		list := func(request ListPlansRequest) error {
			return c.store.View(ctx, func(tx *state.Tx) (err error) {
				plans, err = listPlans(tx, c.store.Estate(), request)
				return err
			})
		}
		if err := list(ListPlansRequest{Before: request.Before}); err != nil {
			return err
		}
		if err := e.noteStale(ctx, c.store, waiting(plans)...); err != nil {
			e.options.Logger.Warn("a stored plan could not be checked for staleness", "error", err)
		}
		return list(request)
	})
	return plans, err
}

func listPlans(tx *state.Tx, estate string, request ListPlansRequest) ([]PlanListing, error) {
	var before uint64
	if request.Before != "" {
		head, err := tx.PlanHead(request.Before)
		if err != nil {
			return nil, err
		}
		before = head.Seq
	}
	plans := []PlanListing{}
	err := tx.Plans(before, func(head *state.PlanHead) (bool, error) {
		listing, err := listingOf(tx, estate, head)
		if request.Status == "" || listing.Status == request.Status {
			plans = append(plans, listing)
		}
		return request.Limit <= 0 || len(plans) < request.Limit, err
	})
	return plans, err
}

func listingOf(tx *state.Tx, estate string, head *state.PlanHead) (PlanListing, error) {
	status, err := gate.Status(tx, estate, head)
	return PlanListing{PlanID: head.ID, Status: status, Actor: head.Actor, Reason: head.Reason, CreatedAt: head.Created, Summary: head.Summary}, err
}

// A listing checks only plans up to this blast radius, since a check decodes the plan.
const maxListedCheck = 200

// waiting lists the small plans that have not run and still could.
func waiting(plans []PlanListing) []string {
	var ids []string
	for _, listing := range plans {
		if (listing.Status == StatusReady || listing.Status == StatusNeedsApproval) && listing.Summary.BlastRadius <= maxListedCheck {
			ids = append(ids, listing.PlanID)
		}
	}
	return ids
}
