package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/lang/cue"
)

// Work counts what an engine has done, so that tests can guard its speed without timing it.
type Work struct{ Declarations, Records, Keys, ProviderCalls, Names int64 }

// Work returns the counts since Open.
func (e *Engine) Work(ctx context.Context) (Work, error) {
	store, err := e.states.Open(ctx)
	if err != nil {
		return Work{}, err
	}
	stored := store.Work()
	declarations := 0
	for _, instance := range e.evaluator.Instances() {
		declarations += instance.(*cue.Evaluator).Work().Declarations
	}
	return Work{
		Declarations: int64(declarations), Records: stored.RecordsRead, Keys: stored.KeysRead + stored.KeysWritten,
		ProviderCalls: e.pool.Calls(), Names: e.gate.NamesExamined(),
	}, nil
}
