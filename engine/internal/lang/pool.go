package lang

import (
	"context"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

// Purpose says what an evaluation is for. Each purpose has its own workers, so none waits for another.
type Purpose int

const (
	// ForRoot is the source on disk. It is the purpose of a context that was given none.
	ForRoot Purpose = iota
	// ForProposal is source or tags that a caller supplied.
	ForProposal
	// ForApply is what an admitted apply evaluates.
	ForApply
)

type purposeKey struct{}

// WithPurpose returns a context whose evaluations a [Pool] gives to the workers for that purpose.
func WithPurpose(ctx context.Context, purpose Purpose) context.Context {
	return context.WithValue(ctx, purposeKey{}, purpose)
}

// Pool is an Evaluator that spreads its calls over the evaluators of a language, by their contexts'
// purposes and actors. A graph from one of those evaluators may be given to any other.
type Pool struct {
	byPurpose map[Purpose]*worker.Pool[ClosableEvaluator]
}

// NewPool returns a pool with up to that many workers for proposals, and as many for applies.
// The root is the same for everybody, so it has one.
func NewPool(language Language, limits Limits, workers int) *Pool {
	create := func() ClosableEvaluator { return language.NewEvaluator(limits) }
	return &Pool{map[Purpose]*worker.Pool[ClosableEvaluator]{
		ForRoot:     worker.NewPool("the root", 1, limits.Limits, create),
		ForProposal: worker.NewPool("proposals", workers, limits.Limits, create),
		ForApply:    worker.NewPool("applies", workers, limits.Limits, create),
	}}
}

func (p *Pool) workersFor(ctx context.Context) *worker.Pool[ClosableEvaluator] {
	purpose, _ := ctx.Value(purposeKey{}).(Purpose)
	return p.byPurpose[purpose]
}

// Load implements [Evaluator].
func (p *Pool) Load(ctx context.Context, input Input) (*Graph, error) {
	return worker.Use(ctx, p.workersFor(ctx), func(ctx context.Context, e ClosableEvaluator) (*Graph, error) {
		return e.Load(ctx, input)
	})
}

// Eval implements [Evaluator]. If ctx ends, valueOf may still be called after Eval has returned.
func (p *Pool) Eval(
	ctx context.Context, graph *Graph, nodes []addr.Addr, valueOf func(addr.Addr) cty.Value,
) ([]Config, error) {
	return worker.Use(ctx, p.workersFor(ctx), func(ctx context.Context, e ClosableEvaluator) ([]Config, error) {
		return e.Eval(ctx, graph, nodes, valueOf)
	})
}

// Instances returns the evaluators that the pool has now.
func (p *Pool) Instances() []ClosableEvaluator {
	var all []ClosableEvaluator
	for _, workers := range p.byPurpose {
		all = append(all, workers.Instances()...)
	}
	return all
}

// Close ends every worker.
func (p *Pool) Close() error {
	var err error
	for _, workers := range p.byPurpose {
		err = errors.Join(err, workers.Close())
	}
	return err
}
