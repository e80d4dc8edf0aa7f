package apply

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/objchange"
	"github.com/plangate/plangate/engine/internal/plan"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/report"
	"github.com/plangate/plangate/engine/internal/run"
	"github.com/plangate/plangate/engine/internal/schema"
	"github.com/plangate/plangate/engine/internal/spec"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/values"
)

// writing is a resource or data source with its final configuration.
type writing struct {
	*task
	node   *spec.Node
	schema *schema.Type
	config cty.Value
	hash   run.Hash
	setup  run.Setup
}

// writeNode does everything but delete.
func (j *Job) writeNode(ctx context.Context, t *task) error {
	if t.After == cty.NilVal {
		return j.setOutput(t, cty.NilVal)
	}
	config, err := j.finalConfig(ctx, t)
	if err != nil {
		return err
	}
	if t.Mode == report.Output {
		return j.setOutput(t, config)
	}
	w := &writing{task: t, node: j.after.Node(t.Addr), config: config}
	if w.schema, err = j.World.Schema(w.node.Source, schema.Kind(w.node.Kind), w.node.Type); err != nil {
		return err
	}
	if w.setup, err = j.after.Setup(ctx, w.node.Instance); err != nil {
		return err
	}
	w.hash = j.after.HashResource(w.node, w.schema.Block, config)
	if t.ConfigHash != "" && t.ConfigHash != w.hash.Whole {
		return broken(t, "its configuration is not the one that was planned, because a value that it reads has changed")
	}
	switch t.Action {
	case report.Create, report.Update, report.Replace:
		return j.change(ctx, w)
	case report.Read:
		return j.read(ctx, w)
	default:
		return j.keep(w, run.Object{Value: t.After, Private: t.Private, Identity: t.Identity}, state.Result{})
	}
}

func (j *Job) finalConfig(ctx context.Context, t *task) (cty.Value, error) {
	config := t.config
	if t.config = nil; config == nil {
		evaluated, err := j.after.Config(ctx, t.Addr, run.Live)
		if err != nil {
			return cty.NilVal, err
		}
		config = &evaluated
	}
	if err := run.Invalid(config.Diagnostics); err != nil {
		return cty.NilVal, err
	}
	if !config.Value.IsWhollyKnown() {
		return cty.NilVal, broken(t, "its configuration reads a value that is still unknown")
	}
	return config.Value, nil
}

// broken reports that going on would do something that the plan did not say.
func broken(t *task, why string) error {
	return fault.New(fault.ProviderError, "Plan again.", "%s was not applied: %s", t.Addr, why).With(fault.Details{Addr: string(t.Addr)})
}

// keep commits an object that matches the configuration, and gives its value to the node's readers.
func (j *Job) keep(w *writing, object run.Object, result state.Result) error {
	var err error
	if result.Record, err = j.newRecord(w, object); err != nil {
		return err
	}
	result.Done = w.stepsLeft == 0
	j.after.Set(w.Addr, object.Value)
	return j.commit(w.task, result)
}

func (j *Job) newRecord(w *writing, object run.Object) (*state.Record, error) {
	stored, err := run.Store(w.schema, object)
	if err != nil {
		return nil, err
	}
	record := &state.Record{
		Mode: w.Mode, Type: w.Type, Provider: w.Provider, ProviderVersion: j.World.Version(w.Provider),
		Instance: w.node.Instance, ProviderHash: w.setup.Hash, ProviderConfigured: w.setup.Configured,
		Object: stored, ConfigHash: w.hash.Whole, ReadAt: time.Now().UTC(), Actor: j.txn.Actor, Txn: j.txn.ID,
	}
	if w.Mode == report.Data {
		return record, nil
	}
	record.AttributeHashes, record.Deps, record.Actor = w.hash.Attributes, j.after.Upstream(w.Addr), j.Plan.Actor
	record.CreateBeforeDestroy, record.Refresh = w.node.Lifecycle.CreateBeforeDestroy, w.node.Lifecycle.Refresh
	record.PreventDestroy = run.Protected(w.node, w.original)
	if w.current != nil {
		record.Deposed = w.current.Deposed
	}
	if old := w.original; old != nil {
		if old.ConfigHash != record.ConfigHash {
			record.ReplacedHash = old.ConfigHash
		} else if w.From == "" {
			// Repairing drift or the record does not make the configuration this actor's work.
			record.Actor, record.Txn, record.ReplacedHash = old.Actor, old.Txn, old.ReplacedHash
		}
		if (w.Action == report.Record || w.Action == report.Move) && !old.ReadAt.IsZero() {
			record.ReadAt = old.ReadAt
		}
	}
	if w.Action == report.Replace && w.Late {
		w.old = &plan.Deposed{Key: j.txn.ID, Before: w.Before, Private: w.Private, Identity: w.Identity}
		old, err := run.Store(w.schema, run.Object{Value: w.Before, Private: w.Private, Identity: w.Identity})
		record.Deposed = map[string]*state.Object{w.old.Key: old}
		maps.Copy(record.Deposed, w.current.Deposed)
		return record, err
	}
	return record, nil
}

// change creates or updates an object.
func (j *Job) change(ctx context.Context, w *writing) error {
	resource, err := j.after.Resource(ctx, w.node)
	if err != nil {
		return err
	}
	prior, kind := resource.Absent(), report.EventCreate
	if w.Action == report.Update {
		prior, kind = run.Object{Value: w.Before, Private: w.Private, Identity: w.Identity}, report.EventUpdate
	}
	planned, sent, err := j.planAgain(ctx, w, resource, prior)
	if err != nil {
		return err
	}
	if values.Plain(planned.Value).RawEquals(values.Plain(prior.Value)) {
		j.finished.Add(1)
		return j.keep(w, planned, state.Result{}) // What was unknown turned out to be what it had been.
	}
	w.deletedBefore = j.tally(j.deleted, w.Provider, 0)
	done := j.announce(w.task, kind, prior.Value)
	object, err := j.applyChange(w, operation{
		resource: resource, prior: values.Plain(prior.Value), planned: planned.Wire(), config: sent,
		intent: state.Intent{Action: w.Action, Type: w.Type, Provider: w.Provider, Instance: w.node.Instance},
	}, prior.Value)
	if done(object.Value, err); err != nil {
		return err
	}
	if kind == report.EventCreate {
		w.created = &object
	}
	return j.checkConvergence(ctx, w, resource, object)
}

// planAgain plans with the final configuration, and holds the answer to what the plan said.
func (j *Job) planAgain(ctx context.Context, w *writing, resource *run.Resource, prior run.Object) (run.Object, cty.Value, error) {
	if w.ConfigHash == "" || run.IsEphemeral(w.config) {
		if err := resource.Validate(ctx, w.config); err != nil {
			return run.Object{}, cty.NilVal, err
		}
	}
	planned, sent, err := resource.Plan(ctx, prior, w.config, w.node.Lifecycle)
	if err != nil {
		return run.Object{}, cty.NilVal, err
	}
	if len(planned.RequiresReplace) > 0 {
		return run.Object{}, cty.NilVal, broken(w.task, "it was planned as an update, and the provider now wants to replace it because of "+strings.Join(planned.RequiresReplace, ", "))
	}
	problems := objchange.CheckCompatible(w.schema.Block, values.Plain(w.After), values.Plain(planned.Value))
	return planned.Object, sent, resource.Check("planning again", "a final plan that differs from the saved one", problems, false, w.config, prior.Value)
}

func (j *Job) applyChange(w *writing, op operation, prior cty.Value) (run.Object, error) {
	answer, failure, err := j.perform(w.task, op)
	if w.vacate(); err != nil {
		return run.Object{}, err
	}
	doing, result := "updating", state.Result{Changed: 1}
	if prior.IsNull() {
		doing, result = "creating", state.Result{Added: 1}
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
	record.ConfigHash, record.Object.Tainted = "", prior.IsNull()
	return object, cmp.Or(j.commit(w.task, state.Result{Record: record}), failure)
}

func checkResult(doing string, op operation, answer provider.Applied, object run.Object, unknown bool, config cty.Value) error {
	var problems []objchange.Problem
	legacy := false
	switch {
	case object.Value.IsNull():
		problems = []objchange.Problem{{Message: "it returned no object"}}
	case unknown:
		problems = []objchange.Problem{{Message: "it left a value unknown"}}
	default:
		problems, legacy = objchange.CheckCompatible(op.resource.Schema.Block, op.planned.Value, values.Plain(object.Value)), answer.Legacy
	}
	return op.resource.Check(doing, "a result that differs from its plan", problems, legacy, config, object.Value)
}

func (j *Job) read(ctx context.Context, w *writing) error {
	resource, err := j.after.Resource(ctx, w.node)
	if err != nil {
		return err
	}
	done := j.announce(w.task, report.EventRead, cty.NilVal)
	object, err := resource.ReadData(ctx, w.node, w.config)
	if err == nil {
		err = j.keep(w, object, state.Result{})
	}
	done(object.Value, err)
	return err
}

// setOutput notes an output for the end of the transaction. Without a configuration it is removed.
func (j *Job) setOutput(t *task, config cty.Value) error {
	var output *state.Output
	if config != cty.NilVal {
		planned, value := values.Plain(t.After.GetAttr("value")), values.Plain(run.OutputValue(config))
		if same := planned.Equals(value); same.IsKnown() && same.False() {
			return broken(t, "its value is not the one that was planned")
		}
		stored, err := run.StoreOutput(config)
		if err != nil {
			return err
		}
		output = &stored
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.outputs[t.Addr] = output
	return nil
}
