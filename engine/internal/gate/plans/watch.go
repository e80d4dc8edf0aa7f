package plans

import (
	"cmp"
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// Watch follows the plans that can still change, so that a look does not cost the whole history.
// The zero value has seen nothing.
type Watch struct {
	estate string
	// newest is the highest Seq seen.
	newest uint64
	open   map[string]report.Status
}

// News returns the plans that are new to the watch or have changed status, oldest first.
// After an error the watch has noted nothing.
func (r *Registry) News(ctx context.Context, store *state.Store, viewer Viewer, watch *Watch) ([]Listing, error) {
	if watch.estate != store.Estate() {
		*watch = Watch{estate: store.Estate()}
	}
	v := r.newView(store, viewer)
	candidates, err := v.read(ctx, watch.candidates)
	if err != nil {
		return nil, err
	}
	var news []Listing
	next := Watch{estate: watch.estate, newest: watch.newest, open: map[string]report.Status{}}
	for _, seen := range candidates {
		status, err := v.listedStatus(ctx, seen)
		if err != nil {
			return nil, err
		}
		if status != watch.open[seen.head.ID] {
			news = append(news, listingOf(seen.head, seen.standing))
		}
		next.newest = max(next.newest, seen.head.Seq)
		if !Settled(status) {
			next.open[seen.head.ID] = status
		}
	}
	*watch = next
	return news, nil
}

func (w *Watch) candidates(tx *state.Tx) ([]*state.PlanHead, error) {
	var heads []*state.PlanHead
	for id := range w.open {
		head, err := tx.PlanHead(id)
		if fault.Is(err, fault.NotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		heads = append(heads, head)
	}
	err := tx.Plans(0, func(head *state.PlanHead) (bool, error) {
		isNew := head.Seq > w.newest
		if isNew {
			heads = append(heads, head)
		}
		return isNew, nil
	})
	slices.SortFunc(heads, func(a, b *state.PlanHead) int { return cmp.Compare(a.Seq, b.Seq) })
	return heads, err
}
