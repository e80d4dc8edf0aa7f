package plans

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
)

// Registry is one process's access to the stored plans. It is safe for concurrent use.
type Registry struct {
	judge *judge.Judge
	// files are the policy files that this process was given.
	files judge.Files

	// last keeps the plan that was decoded last for a short while. Without it,
	// paging through a large plan would decode all of it for every page.
	last atomic.Pointer[decodedPlan]
	// These hold what follows from a plan's digest, and so never changes.
	bases   *lru.Cache[string, *Basis]
	holds   *lru.Cache[string, report.Grounds]
	answers *lru.Cache[question, report.Answer]
}

// cachedPlans bounds each of a registry's caches.
const cachedPlans = 4096

// NewRegistry returns a registry that judges plans by those files and by the stored policy.
func NewRegistry(policies *judge.Judge, files judge.Files) *Registry {
	return &Registry{
		judge:   policies,
		files:   files,
		bases:   newCache[string, *Basis](),
		holds:   newCache[string, report.Grounds](),
		answers: newCache[question, report.Answer](),
	}
}

func newCache[K comparable, V any]() *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](cachedPlans) // It fails only for a size below one.
	return cache
}

type decodedPlan struct {
	digest string
	plan   *plan.Plan
	masked func() *report.Document
}

// Load reads a stored plan, and checks that it is the one that its digest, and so its approvals, stand for.
func (r *Registry) Load(ctx context.Context, store *state.Store, id string) (*plan.Plan, error) {
	decoded, err := r.decode(ctx, store, id)
	if err != nil {
		return nil, err
	}
	return decoded.plan, nil
}

func (r *Registry) decode(ctx context.Context, store *state.Store, id string) (*decodedPlan, error) {
	last := r.last.Load()
	var head *state.PlanHead
	var body []byte
	err := store.View(ctx, func(tx *state.Tx) (err error) {
		head, err = tx.PlanHead(id)
		if err != nil || (last != nil && last.digest == head.Digest) {
			return err
		}
		body, err = tx.PlanBody(id)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case last != nil && last.digest == head.Digest:
		return last, nil
	case plan.Digest(store.Key(), body) != head.Digest:
		return nil, fault.New(fault.StateError, "Make the plan again.",
			"the stored plan %s does not match its digest", id)
	}
	p, err := plan.Decode(body)
	if err != nil {
		return nil, err
	}
	return r.remember(head.Digest, p), nil
}

func (r *Registry) remember(digest string, p *plan.Plan) *decodedPlan {
	const lifetime = time.Minute
	decoded := &decodedPlan{
		digest: digest,
		plan:   p,
		masked: sync.OnceValue(func() *report.Document { return p.Document(p.Changes, secrets.Projection{}) }),
	}
	r.last.Store(decoded)
	time.AfterFunc(lifetime, func() {
		if last := r.last.Load(); last != nil && last.digest == digest {
			r.last.CompareAndSwap(last, nil)
		}
	})
	return decoded
}

// document shows the part of a stored plan that never changes. The values inside its changes are shared.
func (r *Registry) document(
	ctx context.Context, store *state.Store, id string, projection secrets.Projection,
) (*report.Document, error) {
	decoded, err := r.decode(ctx, store, id)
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

// basis returns what a whole stored plan assumes of the state.
func (r *Registry) basis(ctx context.Context, store *state.Store, head *state.PlanHead) (*Basis, error) {
	if basis, ok := r.bases.Get(head.Digest); ok {
		return basis, nil
	}
	p, err := r.Load(ctx, store, head.ID)
	if err != nil {
		return nil, err
	}
	basis := BasisOf(p, p.Changes, nil)
	r.bases.Add(head.Digest, basis)
	return basis, nil
}
