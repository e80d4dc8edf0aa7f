package engine

import (
	"context"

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
