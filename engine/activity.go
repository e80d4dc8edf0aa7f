package engine

import (
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/activity"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

type (
	// Activity is one thing that happened to an estate, and that its people want to hear of.
	Activity = activity.Activity
	// ActivityKind says what happened.
	ActivityKind = activity.Kind
)

// The kinds of activity.
const (
	ActivityNeedsApproval = activity.NeedsApproval
	ActivityApproved      = activity.Approved
	ActivityRejected      = activity.Rejected
	ActivityWithdrawn     = activity.Withdrawn
	ActivityApplied       = activity.Applied
	ActivityFailed        = activity.Failed
	ActivityDrift         = activity.Drift
)

// ActivityWatch follows an estate's activity in every process. It is for one goroutine.
type ActivityWatch struct {
	engine *Engine
	place  activity.Watch
}

// WatchActivity returns a watch for all that happens from now on. It does not touch the state.
func (e *Engine) WatchActivity() *ActivityWatch {
	return &ActivityWatch{engine: e, place: activity.NewWatch()}
}

// Next returns at once with what has happened since the last call that succeeded, oldest first.
func (w *ActivityWatch) Next(ctx context.Context) ([]Activity, error) {
	store, err := w.engine.states.Open(ctx) // This also ends the applies of dead processes.
	if err != nil {
		return nil, fault.From(err, fault.StateError)
	}
	var found []Activity
	var place activity.Watch
	err = store.View(ctx, func(tx *state.Tx) (err error) {
		found, place, err = w.place.Next(tx, store.Estate())
		return err
	})
	if err != nil {
		return nil, fault.From(err, fault.StateError)
	}
	w.place = place
	return found, nil
}

// DeliveryMemory is how long the state remembers that a notification was sent.
const DeliveryMemory = activity.DeliveryMemory

// ErrBeingDelivered says that another server is sending a notification. It may yet fail, so ask again.
var ErrBeingDelivered = activity.ErrBeingDelivered

// DeliverOnce calls send, unless a server that shares the state has sent the activity with that id to that target.
// If the state is away, send is called all the same.
func (e *Engine) DeliverOnce(ctx context.Context, target, id string, send func() error) error {
	return activity.Deliverer{States: e.states, Logger: e.options.Logger}.Once(ctx, target, id, send)
}

// AnnounceSite notes in the state that this process serves the review pages at an origin, for that long.
// Every process then links to them. Local pages give way to a team's. A zero duration withdraws the note.
func (e *Engine) AnnounceSite(ctx context.Context, origin string, local bool, lasting time.Duration) error {
	store, err := e.states.Open(ctx)
	if err != nil {
		return fault.From(err, fault.StateError)
	}
	err = store.Update(ctx, func(tx *state.Tx) error {
		return tx.PutSite(state.Site{URL: origin, Local: local, Until: tx.Now().Add(lasting)})
	})
	if err != nil {
		return fault.From(err, fault.StateError)
	}
	return nil
}

// SiteURL returns the origin at which the review pages are served, or "" if they are not or the state is away.
func (e *Engine) SiteURL(ctx context.Context) (site string) {
	// A link is a convenience, and no reason for a call to fail.
	_ = e.view(ctx, func(tx *state.Tx) (err error) {
		site, err = tx.SiteURL()
		return err
	})
	return site
}
