package lang

import (
	"context"
	"time"

	"github.com/zclconf/go-cty/cty"
)

// Occasion is what an evaluation may know of the plan or apply that asks for it.
// The zero value, which validation has, leaves unknown all that depends on it.
type Occasion struct {
	// PlanTime is when the plan was made. An apply has that of its plan.
	PlanTime time.Time
	// Applying lets functions that never answer the same twice give an answer.
	Applying bool
	// Call runs a provider's function on known arguments without marks. It is nil if none may run.
	Call func(ctx context.Context, source, name string, args []cty.Value) (cty.Value, error)
}

type occasionKey struct{}

// WithOccasion returns a context in which Load and Eval know the occasion.
func WithOccasion(ctx context.Context, occasion Occasion) context.Context {
	return context.WithValue(ctx, occasionKey{}, occasion)
}

// OccasionOf returns the occasion of a call to Load or Eval.
func OccasionOf(ctx context.Context) Occasion {
	occasion, _ := ctx.Value(occasionKey{}).(Occasion)
	return occasion
}
