package apply

import (
	"cmp"
	"context"
	"maps"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// deleteCurrent deletes the object that the record holds as the node's own.
func (j *job) deleteCurrent(ctx context.Context, t *task) error {
	rest := *t.current
	rest.Object = nil
	rest.ConfigHash = ""
	rest.Mark = ""
	rest.BeforeDrift = nil
	rest.Uncertain = nil
	result := state.Result{Record: &rest, Destroyed: 1, Done: t.stepsLeft == 0}
	if t.current.Object == nil || t.current.Mark == state.MarkGone || t.Has(report.OnlyRecordLeft) {
		return j.forget(t, result)
	}
	object := eval.Object{Value: t.Before, Private: t.Private, Identity: t.Identity}
	return j.delete(ctx, t, object, result, func(left *state.Object) *state.Record {
		record := *t.current
		left.Tainted = record.Object.Tainted
		record.Object = left
		record.ConfigHash = ""
		return &record
	})
}

// deleteLate deletes the node's deposed objects, and then the node itself if it is to go.
func (j *job) deleteLate(ctx context.Context, t *task) error {
	deposed := t.Deposed
	goes := t.Action == report.Delete && t.Late
	if t.old != nil {
		deposed = append([]*plan.Deposed{t.old}, deposed...)
	}
	for i, old := range deposed {
		with := func(left *state.Object) *state.Record {
			record := *t.current
			record.Deposed = maps.Clone(record.Deposed)
			record.Deposed[old.Key] = left
			if left == nil {
				delete(record.Deposed, old.Key)
			}
			return &record
		}
		result := state.Result{Record: with(nil), Destroyed: 1, Done: i == len(deposed)-1 && !goes}
		var err error
		if old.Gone {
			err = j.forget(t, result)
		} else {
			object := eval.Object{Value: old.Before, Private: old.Private, Identity: old.Identity}
			err = j.delete(ctx, t, object, result, with)
		}
		if err != nil {
			return err
		}
	}
	if goes && t.current != nil {
		return j.deleteCurrent(ctx, t)
	}
	return nil
}

// forget commits the deletion of an object that no longer exists.
func (j *job) forget(t *task, result state.Result) error {
	j.finished.Add(1)
	return j.commit(t, result)
}

// delete commits result if the object goes, and the record that partial makes if the provider says what is left of it.
func (j *job) delete(
	ctx context.Context, t *task, object eval.Object, result state.Result, partial func(*state.Object) *state.Record,
) (err error) {
	resource, err := j.recorded(ctx, t.original)
	if err != nil {
		return err
	}
	done := j.announce(t, report.EventDestroy, object.Value)
	defer func() { done(cty.NilVal, err) }()
	none := resource.Absent().Value
	planned := object.Wire()
	prior := planned.Value
	planned.Value = none
	answer, failure, err := j.perform(t, operation{
		resource: resource, prior: prior, planned: planned, config: none,
		intent: state.Intent{
			Action:   report.Delete,
			Type:     t.original.Type,
			Provider: t.original.Provider,
			Instance: t.original.Instance,
		},
	})
	if err != nil {
		return err
	}
	j.countDeleted(t.original.Provider, 1)
	if answer.Value != cty.NilVal {
		answer.Value = cty.UnknownAsNull(answer.Value)
	}
	left := resource.Accept(answer.Object, object.Value)
	failure = resource.Report("deleting", answer.Warnings, failure, object.Value)
	switch {
	case left.Value.IsNull() && failure == nil:
		return j.commit(t, result)
	case left.Value.IsNull():
		return j.withdraw(t, answer, failure)
	case failure == nil:
		problems := []objchange.Problem{{Message: "the object still exists"}}
		failure = resource.Check("deleting", "an invalid result", problems, false)
	}
	stored, err := resource.Store(left)
	if err != nil {
		return err
	}
	return cmp.Or(j.commit(t, state.Result{Record: partial(stored)}), failure)
}
