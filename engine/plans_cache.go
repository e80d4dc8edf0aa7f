package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
)

// planCache keeps the plan that was decoded last for a short while. Without it,
// paging through a large plan would decode all of it for every page.
type planCache struct{ last atomic.Pointer[decodedPlan] }

type decodedPlan struct {
	digest string
	plan   *plan.Plan
	masked func() *Document
}

// load reads a stored plan, and checks that it is the one that its digest, and so its approvals, stand for.
func (c *planCache) load(ctx context.Context, store *state.Store, id string) (*decodedPlan, error) {
	const lifetime = time.Minute
	last := c.last.Load()
	var head *state.PlanHead
	var body []byte
	err := store.View(ctx, func(tx *state.Tx) (err error) {
		if head, err = tx.PlanHead(id); err == nil && (last == nil || last.digest != head.Digest) {
			body, err = tx.PlanBody(id)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case last != nil && last.digest == head.Digest:
		return last, nil
	case plan.Digest(store.Key(), body) != head.Digest:
		return nil, fault.New(fault.StateError, "Make the plan again.", "the stored plan %s does not match its digest", id)
	}
	p, err := plan.Decode(body)
	if err != nil {
		return nil, err
	}
	digest := head.Digest
	decoded := &decodedPlan{digest, p, sync.OnceValue(func() *Document { return p.Document(p.Changes, secrets.Projection{}) })}
	c.last.Store(decoded)
	time.AfterFunc(lifetime, func() {
		if last := c.last.Load(); last != nil && last.digest == digest {
			c.last.CompareAndSwap(last, nil)
		}
	})
	return decoded, nil
}

func (e *Engine) loadPlan(ctx context.Context, store *state.Store, id string) (*plan.Plan, error) {
	decoded, err := e.plans.load(ctx, store, id)
	if err != nil {
		return nil, err
	}
	return decoded.plan, nil
}

// documentOf shows the part of a stored plan that never changes. The values inside its changes are shared.
func (e *Engine) documentOf(ctx context.Context, store *state.Store, id string, projection secrets.Projection) (*Document, error) {
	decoded, err := e.plans.load(ctx, store, id)
	if err != nil {
		return nil, err
	}
	if projection.ShowSensitive {
		return decoded.plan.Document(decoded.plan.Changes, projection), nil
	}
	doc := *decoded.masked()
	doc.Changes = slices.Clone(doc.Changes)
	return &doc, nil
}
