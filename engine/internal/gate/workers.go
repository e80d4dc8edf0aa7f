package gate

import (
	"context"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

// PurposeOf says which workers evaluate a source that has proposed files in it, or tags.
// Tags can make a loop as long as files can. A caller without limits has the engine to itself,
// so its tags stay on the worker that is warm.
func (c Caller) PurposeOf(proposed, tagged bool) lang.Purpose {
	if proposed || (tagged && !c.Unlimited) {
		return lang.ForProposal
	}
	return lang.ForRoot
}

// admitting returns the context in which a plan is admitted: on the workers that made it, in the caller's turn.
func (c Caller) admitting(ctx context.Context, p *plan.Plan) context.Context {
	purpose := c.PurposeOf(len(p.Edits) > 0, len(p.Tags) > 0 || lang.HasSystemTags(p.System))
	return lang.WithPurpose(worker.ForActor(ctx, c.Actor), purpose)
}

// Applying returns the context in which the caller's admitted apply runs, on workers that no plan can occupy.
// A caller without limits has the engine to itself, and starts no second worker.
func (c Caller) Applying(ctx context.Context) context.Context {
	ctx = worker.ForActor(ctx, c.Actor)
	if c.Unlimited {
		return lang.WithPurpose(ctx, lang.ForRoot)
	}
	return lang.WithPurpose(ctx, lang.ForApply)
}
