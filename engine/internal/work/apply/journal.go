package apply

import (
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// operation is one call that changes the world.
type operation struct {
	resource *eval.Resource
	intent   state.Intent
	prior    cty.Value
	planned  provider.Object
	config   cty.Value
}

// perform stores the intent and makes the call. If the provider does not answer, the intent
// stays open and the record becomes uncertain; otherwise the caller commits or withdraws it.
func (j *job) perform(t *task, op operation) (answer provider.Applied, callErr, err error) {
	write, err := j.awaitTurn(t, op)
	if err != nil {
		return answer, nil, err
	}
	defer write.End()
	t.acted = true
	answer, callErr = write.Apply(op.resource.Type, op.prior, op.planned, op.config)
	return answer, callErr, nil
}

// commit stores a step's result as the task's record.
func (j *job) commit(t *task, result state.Result) error {
	result.Addr = t.Addr
	result.Action = t.Action
	if result.Record != nil {
		result.Record.Addr = t.Addr
		if result.Record.Object == nil && len(result.Record.Deposed) == 0 {
			result.Record = nil
		}
	}
	if err := j.journal.Commit(result); err != nil {
		return err
	}
	t.current = result.Record
	return nil
}

// withdraw ends an operation that failed and left no state. Without an answer, the intent stays open.
func (j *job) withdraw(t *task, answer provider.Applied, failure error) error {
	if answer.Answered {
		if err := j.journal.Withdraw(t.Addr); err != nil {
			return err
		}
	}
	return failure
}

// announce reports the start of an operation, and returns the function that reports its end.
func (j *job) announce(t *task, kind string, object cty.Value) func(cty.Value, error) {
	event := report.Event{
		Kind:  kind,
		Phase: report.PhaseStart,
		Addr:  string(t.Addr),
		ID:    secrets.ID(object),
		Total: j.total,
	}
	event.Done = int(j.finished.Load())
	j.Emit(event)
	started := time.Now()
	return func(object cty.Value, err error) {
		event.Phase = report.PhaseDone
		event.ID = secrets.ID(object)
		event.ElapsedMS = time.Since(started).Milliseconds()
		event.Done = int(j.finished.Add(1))
		if err != nil {
			event.Phase = report.PhaseError
			event.Message = err.Error()
		}
		j.Emit(event)
	}
}
