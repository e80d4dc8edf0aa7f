package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

// evaluating returns the context in which the caller's inputs are evaluated and judged: in its actor's turn,
// and apart from the root if they could make the evaluation run away.
func (c Caller) evaluating(ctx context.Context, inputs Inputs) context.Context {
	tagged := len(inputs.Tags) > 0 || inputs.SystemTags
	return lang.WithPurpose(worker.ForActor(ctx, c.Actor), c.atGate().PurposeOf(inputs.proposes(), tagged))
}
