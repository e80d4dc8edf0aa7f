package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

// watchPeriod is how often a wait looks at the state. Other processes change it, and say nothing.
const watchPeriod = 200 * time.Millisecond

// viewCurrent reads the state as it is now, with the applies of dead processes ended.
func (e *Engine) viewCurrent(ctx context.Context, read func(tx *state.Tx, estate string) error) error {
	store, _, err := e.openState(ctx, false)
	if err != nil {
		return err
	}
	return store.View(ctx, func(tx *state.Tx) error { return read(tx, store.Estate()) })
}

// awaitChange returns once a plan's status is no longer from, or the time is up.
func (e *Engine) awaitChange(ctx context.Context, id string, from Status, wait time.Duration) error {
	timeUp, tick := time.After(wait), time.Tick(watchPeriod)
	for status := from; status == from; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-timeUp:
			return nil
		case <-tick:
		}
		err := e.viewCurrent(ctx, func(tx *state.Tx, estate string) error {
			head, err := tx.PlanHead(id)
			if err == nil {
				status, err = gate.Status(tx, estate, head)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// WatchPlans calls changed for each plan that appears or changes status, in any process, until ctx ends.
// It calls ready once it has noted where the plans stand now.
func (e *Engine) WatchPlans(ctx context.Context, caller Caller, ready func(), changed func(PlanListing)) error {
	var watch planWatch
	look := func() (news []PlanListing, err error) {
		err = e.viewCurrent(ctx, func(tx *state.Tx, estate string) (err error) {
			news, err = watch.update(tx, estate)
			return err
		})
		return news, err
	}
	err := e.call(ctx, caller, "watch-plans", nil, func(*call) error {
		_, err := look()
		return err
	})
	if err != nil {
		return err
	}
	ready()
	for tick := time.Tick(watchPeriod); ; {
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

// planWatch follows the plans that can still change, so that a look does not cost the whole history.
type planWatch struct {
	estate string
	// newest is the highest Seq seen.
	newest uint64
	open   map[string]Status
}

// update returns the plans that are new or have changed, oldest first. After an error it has noted nothing.
func (w *planWatch) update(tx *state.Tx, estate string) ([]PlanListing, error) {
	if w.estate != estate {
		*w = planWatch{estate: estate}
	}
	heads, err := w.candidates(tx)
	if err != nil {
		return nil, err
	}
	var news []PlanListing
	next := planWatch{estate: estate, newest: w.newest, open: map[string]Status{}}
	for _, head := range heads {
		listing, err := listingOf(tx, estate, head)
		if err != nil {
			return nil, err
		}
		if listing.Status != w.open[head.ID] {
			news = append(news, listing)
		}
		if next.newest = max(next.newest, head.Seq); !settled(listing.Status) {
			next.open[head.ID] = listing.Status
		}
	}
	*w = next
	return news, nil
}

func (w *planWatch) candidates(tx *state.Tx) ([]*state.PlanHead, error) {
	var heads []*state.PlanHead
	for id := range w.open {
		if head, err := tx.PlanHead(id); err == nil {
			heads = append(heads, head)
		} else if !fault.Is(err, fault.NotFound) {
			return nil, err
		}
	}
	err := tx.Plans(0, func(head *state.PlanHead) (bool, error) {
		if head.Seq > w.newest {
			heads = append(heads, head)
		}
		return head.Seq > w.newest, nil
	})
	slices.SortFunc(heads, func(a, b *state.PlanHead) int { return cmp.Compare(a.Seq, b.Seq) })
	return heads, err
}
