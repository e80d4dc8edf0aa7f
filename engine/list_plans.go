package engine

import (
	"context"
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
