package engine

import (
	"context"
	"reflect"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

type (
	// ListPlansRequest selects stored plans. Before continues after the plan with that id; a zero Limit means all.
	ListPlansRequest = plans.Selection
	// PlanListing is a stored plan in brief.
	PlanListing = plans.Listing
)

// ListPlans lists stored plans, newest first, with their statuses for this caller.
// Asked for those that need approval, it lists every plan that a tool could not apply without one.
func (e *Engine) ListPlans(ctx context.Context, caller Caller, request ListPlansRequest) ([]PlanListing, error) {
	var listings []PlanListing
	err := e.call(ctx, caller, "list-plans", request, func(c *state.Call) (err error) {
		listings, err = e.gate.Plans.List(ctx, c.Store, caller.atGate().Viewer(), request)
		return err
	})
	return listings, err
}

// watchPeriod is how often a wait looks at the state. Other processes change it, and say nothing.
const watchPeriod = 200 * time.Millisecond

// WatchPlans calls changed for each plan that appears or changes status, in any process, until ctx ends.
// It calls ready once it has noted where the plans stand now.
func (e *Engine) WatchPlans(ctx context.Context, caller Caller, ready func(), changed func(PlanListing)) error {
	var watch plans.Watch
	look := func() ([]PlanListing, error) {
		store, err := e.states.Open(ctx)
		if err != nil {
			return nil, err
		}
		return e.gate.Plans.News(ctx, store, caller.atGate().Viewer(), &watch)
	}
	err := e.call(ctx, caller, "watch-plans", nil, func(*state.Call) error {
		_, err := look()
		return err
	})
	if err != nil {
		return err
	}
	ready()

	tick := time.Tick(watchPeriod)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		// A state that is away for a moment, as when its database restarts, must not end a subscription.
		news, err := look()
		if fault.Is(err, fault.StateMissing) {
			return err
		}
		for _, listing := range news {
			changed(listing)
		}
	}
}

// PlanProgress is how far a stored plan has come, as an approver sees it.
type PlanProgress struct {
	Status    Status `json:"status"`
	Approvals int    `json:"approvals"`
	// Done lists the addresses whose changes have been carried out.
	Done []string `json:"done"`
	// Txn is the plan's latest apply, and Message says why that failed.
	Txn     string `json:"txn,omitempty"`
	Message string `json:"message,omitempty"`
}

// FollowPlan tells how far a plan has come: at once, and then whenever any process moves it on, until ctx ends.
func (e *Engine) FollowPlan(ctx context.Context, caller Caller, planID string, moved func(PlanProgress)) error {
	var last PlanProgress
	err := e.call(ctx, caller, "watch-plans", nil, func(c *state.Call) (err error) {
		c.Entry.PlanID = planID
		last, err = e.progressOf(ctx, caller, planID)
		return err
	})
	if err != nil {
		return err
	}
	moved(last)
	tick := time.Tick(2 * watchPeriod)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		now, err := e.progressOf(ctx, caller, planID)
		if err != nil {
			return err
		}
		if !reflect.DeepEqual(now, last) {
			last = now
			moved(now)
		}
	}
}

func (e *Engine) progressOf(ctx context.Context, caller Caller, planID string) (progress PlanProgress, err error) {
	store, err := e.states.Open(ctx)
	if err != nil {
		return progress, err
	}
	viewer := caller.atGate().Viewer()
	viewer.Approver = true
	// The status is read first, so that a plan is never said to be applied with changes still missing.
	progress.Status, err = e.gate.Plans.StatusOf(ctx, store, viewer, planID)
	if err != nil {
		return progress, err
	}
	err = store.View(ctx, func(tx *state.Tx) error { return progress.readRuns(tx, planID) })
	return progress, err
}

func (p *PlanProgress) readRuns(tx *state.Tx, planID string) error {
	head, err := tx.PlanHead(planID)
	if err != nil {
		return err
	}
	p.Approvals = len(head.Approvals)
	p.Done = []string{}
	for _, run := range head.Runs {
		txn, err := tx.Txn(run.Txn)
		if err != nil {
			return err
		}
		p.Txn = txn.ID
		p.Message = txn.Message
		entries, err := tx.EntriesUnder(run.Txn, "")
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Done {
				p.Done = append(p.Done, string(entry.Addr))
			}
		}
	}
	return nil
}

// Withdrawal says what withdrawing a plan did.
type Withdrawal = plans.Withdrawal

// Withdraw ends a plan that the caller made, and the reservations made with it.
// It asks the plan's running applies to stop after their current operations, and does not wait for that.
func (e *Engine) Withdraw(ctx context.Context, caller Caller, planID string) (*Withdrawal, error) {
	var done *Withdrawal
	err := e.call(ctx, caller, "withdraw", nil, func(c *state.Call) (err error) {
		done, err = plans.Withdraw(ctx, c, caller.Actor, planID)
		return err
	})
	return done, err
}
