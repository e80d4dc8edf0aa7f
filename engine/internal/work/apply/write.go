package apply

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// writing is a resource or data source with its final configuration.
type writing struct {
	*task
	node   *lang.Node
	schema *schema.Type
	config cty.Value
	hash   eval.Hash
	setup  eval.Setup
	// expected is the unmarked object that the provider must plan again.
	expected cty.Value
}

// writeNode does everything but delete.
func (j *job) writeNode(ctx context.Context, t *task) error {
	if t.After == cty.NilVal {
		return j.setOutput(t, cty.NilVal)
	}
	if err := j.checkPreconditions(ctx, t.Addr); err != nil {
		return err
	}
	err := j.writeDeclared(ctx, t)
	if err != nil && t.Action == report.Read && j.after.Node(t.Addr).Warns && !j.halted.Load() {
		j.warnings.Add("", "a check could not be made: "+err.Error())
		j.after.Set(t.Addr, t.After)
		return nil
	}
	if err != nil {
		return err
	}
	return j.checkPostconditions(ctx, t.Addr)
}

func (j *job) writeDeclared(ctx context.Context, t *task) error {
	config, err := j.finalConfig(ctx, t)
	if err != nil {
		return err
	}
	if t.Mode == report.Output {
		return j.setOutput(t, config)
	}
	w := &writing{task: t, node: j.after.Node(t.Addr), config: config, expected: values.Plain(t.After)}
	if w.schema, err = j.World.Schema(w.node.Source, schema.Kind(w.node.Kind), w.node.Type); err != nil {
		return err
	}
	if w.setup, err = j.after.Setup(ctx, w.node.Instance); err != nil {
		return err
	}
	w.hash = j.after.HashResource(w.node, w.schema.Block, config)
	if t.ConfigHash != "" && t.ConfigHash != w.hash.Whole {
		return broken(t,
			"its configuration is not the one that was planned, because a value that it reads has changed")
	}
	switch t.Action {
	case report.Create, report.Update, report.Replace:
		return j.change(ctx, w)
	case report.Read:
		return j.read(ctx, w)
	default:
		return j.keepUnchanged(w)
	}
}

// keepUnchanged writes the record of an object that stays as it is. Its readers get the planned value,
// while the record keeps what a read has stored in it since the plan was made.
func (j *job) keepUnchanged(w *writing) error {
	object := eval.Object{Value: w.After, Private: w.Private, Identity: w.Identity}
	if old := w.original; old != nil && old.Object != nil && old.ReadAt.After(j.Plan.Created) &&
		old.ProviderHash == w.setup.Hash && old.Instance == w.node.Instance {
		if later, ok := eval.Decode(old.Object, w.schema); ok {
			_, secret := values.Split(w.After)
			object.Value = values.MarkSensitive(later, secret)
			object.Private = old.Object.Private
		}
	}
	err := j.keep(w, object, state.Result{})
	j.after.Set(w.Addr, w.After)
	return err
}

func (j *job) finalConfig(ctx context.Context, t *task) (cty.Value, error) {
	config := t.config
	t.config = nil
	if config == nil {
		evaluated, err := j.after.Config(ctx, t.Addr, eval.Live)
		if err != nil {
			return cty.NilVal, err
		}
		config = &evaluated
	}
	if err := eval.Invalid(config.Diagnostics); err != nil {
		return cty.NilVal, err
	}
	if !config.Value.IsWhollyKnown() {
		return cty.NilVal, broken(t, "its configuration reads a value that is still unknown")
	}
	return config.Value, nil
}

// broken reports that going on would do something that the plan did not say.
func broken(t *task, why string) error {
	err := fault.New(fault.ProviderError, "Plan again.", "%s was not applied: %s", t.Addr, why)
	return err.With(fault.Details{Addr: string(t.Addr)})
}

func (j *job) read(ctx context.Context, w *writing) error {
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
