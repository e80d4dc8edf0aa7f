package apply

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// change creates or updates an object.
func (j *job) change(ctx context.Context, w *writing) error {
	resource, err := j.after.Resource(ctx, w.node)
	if err != nil {
		return err
	}
	prior := resource.Absent()
	kind := report.EventCreate
	if w.Action == report.Update {
		if prior, err = j.priorOfUpdate(ctx, w, resource); err != nil {
			return err
		}
		kind = report.EventUpdate
	}
	planned, sent, err := j.planAgain(ctx, w, resource, prior)
	if err != nil {
		return err
	}
	if values.Plain(planned.Value).RawEquals(values.Plain(prior.Value)) {
		j.finished.Add(1)
		return j.keep(w, planned, state.Result{}) // What was unknown turned out to be what it had been.
	}
	if err := j.checkMadeFiles(w.task); err != nil {
		return err
	}
	w.deletedBefore = j.countDeleted(w.Provider, 0)
	done := j.announce(w.task, kind, prior.Value)
	object, err := j.applyChange(w, operation{
		resource: resource, prior: values.Plain(prior.Value), planned: planned.Wire(), config: sent,
		intent: state.Intent{Action: w.Action, Type: w.Type, Provider: w.Provider, Instance: w.node.Instance},
	}, prior.Value)
	done(object.Value, err)
	if err != nil {
		return err
	}
	w.written = &object
	return j.checkConvergence(ctx, w, resource, object)
}

// checkMadeFiles looks again at the files that a plan made since admission may have written anew.
// Any other file may be the work of an earlier step, such as a build.
func (j *job) checkMadeFiles(t *task) error {
	made := *t.Change
	made.Files = slices.DeleteFunc(slices.Clone(made.Files), func(file plan.LocalFile) bool { return !file.Made })
	if changed := eval.ChangedFiles(j.Root, &made); len(changed) > 0 {
		return broken(t, changed[0])
	}
	return nil
}

// priorOfUpdate returns the object to update. What someone has changed under ignore_changes
// since the plan does not make it stale, so the update takes that in and does not write over it.
func (j *job) priorOfUpdate(ctx context.Context, w *writing, resource *eval.Resource) (eval.Object, error) {
	prior := eval.Object{Value: w.Before, Private: w.Private, Identity: w.Identity}
	if len(w.node.Lifecycle.IgnoreChanges) == 0 && !w.node.Lifecycle.IgnoreAll {
		return prior, nil
	}
	now, err := resource.Read(ctx, prior)
	if err != nil || now.Value.IsNull() {
		return prior, err
	}
	found := j.after.Compare(w.Addr, w.schema.Block, prior.Value, now.Value)
	if len(found.Ignored) == 0 || len(found.Settable) > 0 {
		return prior, nil
	}
	w.expected = objchange.Rebase(values.Plain(prior.Value), w.expected, values.Plain(now.Value))
	return now, nil
}

// planAgain plans with the final configuration, and holds the answer to what the plan said.
func (j *job) planAgain(
	ctx context.Context, w *writing, resource *eval.Resource, prior eval.Object,
) (eval.Object, cty.Value, error) {
	if w.ConfigHash == "" || eval.IsEphemeral(w.config) || j.hashOmits(w.node) {
		if err := resource.Validate(ctx, w.config); err != nil {
			return eval.Object{}, cty.NilVal, err
		}
	}
	planned, sent, err := resource.Plan(ctx, prior, w.config, w.node.Lifecycle)
	if err != nil {
		return eval.Object{}, cty.NilVal, err
	}
	if len(planned.RequiresReplace) > 0 {
		paths := strings.Join(planned.RequiresReplace, ", ")
		why := "it was planned as an update, and the provider now wants to replace it because of " + paths
		return eval.Object{}, cty.NilVal, broken(w.task, why)
	}
	problems := objchange.CheckCompatible(w.schema.Block, w.expected, values.Plain(planned.Value))
	const breach = "a final plan that differs from the saved one"
	return planned.Object, sent, resource.Check("planning again", breach, problems, false, w.config, prior.Value)
}

// hashOmits reports whether the node's hash leaves out what it ignores, which the plan may then not have known.
func (j *job) hashOmits(node *lang.Node) bool {
	return j.Graph.Dialect == lang.OpenTofu && (node.Lifecycle.IgnoreAll || len(node.Lifecycle.IgnoreChanges) > 0)
}

func (j *job) applyChange(w *writing, op operation, prior cty.Value) (eval.Object, error) {
	answer, failure, err := j.perform(w.task, op)
	w.freeSlot()
	if err != nil {
		return eval.Object{}, err
	}
	w.legacy = answer.Legacy
	doing := "updating"
	result := state.Result{Changed: 1}
	if prior.IsNull() {
		doing = "creating"
		result = state.Result{Added: 1}
	}
	unknown := answer.Value != cty.NilVal && !answer.Value.IsWhollyKnown()
	if unknown {
		answer.Value = cty.UnknownAsNull(answer.Value)
	}
	object := op.resource.Accept(answer.Object, w.config, prior)
	failure = op.resource.Report(doing, answer.Warnings, failure, w.config, prior, object.Value)
	if failure == nil {
		failure = checkResult(doing, op, answer, object, unknown, w.config)
		// A provider that reports success without an object has not said what it did.
		answer.Answered = !object.Value.IsNull()
	}
	switch {
	case object.Value.IsNull():
		return object, j.withdraw(w.task, answer, failure)
	case failure == nil:
		return object, j.keep(w, object, result)
	}
	// The object exists, though not as configured. Without a hash, the next plan reaches it.
	record, err := j.newRecord(w, object)
	if err != nil {
		return object, err
	}
	record.ConfigHash = ""
	record.Object.Tainted = prior.IsNull()
	return object, cmp.Or(j.commit(w.task, state.Result{Record: record}), failure)
}

func checkResult(
	doing string, op operation, answer provider.Applied, object eval.Object, unknown bool, config cty.Value,
) error {
	var problems []objchange.Problem
	legacy := false
	switch {
	case object.Value.IsNull():
		problems = []objchange.Problem{{Message: "it returned no object"}}
	case unknown:
		problems = []objchange.Problem{{Message: "it left a value unknown"}}
	default:
		problems = objchange.CheckCompatible(op.resource.Schema.Block, op.planned.Value, values.Plain(object.Value))
		legacy = answer.Legacy
	}
	return op.resource.Check(doing, "a result that differs from its plan", problems, legacy, config, object.Value)
}
