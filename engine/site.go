package engine

import (
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

// AnnounceSite notes in the state that this process serves the review pages at an origin, for that long.
// Every process then links to them. Local pages give way to a team's. A zero duration withdraws the note.
func (e *Engine) AnnounceSite(ctx context.Context, origin string, local bool, lasting time.Duration) error {
	store, err := e.states.Open(ctx)
	if err != nil {
		return fault.From(err, fault.StateError)
	}
	return store.Update(ctx, func(tx *state.Tx) error {
		return tx.PutSite(state.Site{URL: origin, Local: local, Until: tx.Now().Add(lasting)})
	})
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
