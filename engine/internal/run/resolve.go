package run

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/objchange"
	"github.com/plangate/plangate/engine/internal/report"
	"github.com/plangate/plangate/engine/internal/schema"
	"github.com/plangate/plangate/engine/internal/secrets"
	"github.com/plangate/plangate/engine/internal/spec"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/values"
)

var ephemeralMarks = cty.NewValueMarks(values.Ephemeral, values.Sensitive)

// Resolve gives the value of a node that is neither a resource nor a data source.
func (r *Run) Resolve(ctx context.Context, node *spec.Node, config cty.Value, depth Depth) (cty.Value, error) {
	if err := r.Guard(node, config); err != nil {
		return cty.NilVal, err
	}
	switch node.Kind {
	case spec.Env, spec.SecretEnv:
		return environment(node, config, depth)
	case spec.RemoteOutputs:
		return r.remoteOutputs(ctx, node, config)
	case spec.Call:
		return r.call(ctx, node, config)
	case spec.Ephemeral:
		return r.open(ctx, node, config, depth)
	default:
		return config, nil
	}
}

func environment(node *spec.Node, config cty.Value, depth Depth) (cty.Value, error) {
	config, marks := config.UnmarkDeep()
	secret := node.Kind == spec.SecretEnv
	v := cty.UnknownVal(cty.String)
	if config.IsWhollyKnown() && (!secret || depth == Live) {
		name := config.GetAttr("name").AsString()
		text, set := os.LookupEnv(name)
		switch {
		case set:
			v = cty.StringVal(text)
		case !secret && !config.GetAttr("default").IsNull():
			v = config.GetAttr("default")
		default:
			if len(marks) > 0 {
				name = secrets.Placeholder
			}
			return cty.NilVal, Mistake(node, fmt.Sprintf("the environment variable %s is not set for plangate", name))
		}
	}
	if secret {
		marks = ephemeralMarks
	}
	return cty.ObjectVal(map[string]cty.Value{"value": v.WithMarks(marks)}), nil
}

func (r *Run) remoteOutputs(ctx context.Context, node *spec.Node, config cty.Value) (cty.Value, error) {
	path := config.GetAttr("path")
	if !path.IsKnown() || path.IsMarked() {
		return cty.NilVal, Mistake(node, "state.path must be known while planning, and not a secret")
	}
	outputs, err := r.Outputs(ctx, path.AsString())
	if err != nil {
		return cty.NilVal, failure(node.Addr, "reading remote outputs", err)
	}
	return cty.ObjectVal(map[string]cty.Value{"outputs": outputs}), nil
}

func (r *Run) call(ctx context.Context, node *spec.Node, config cty.Value) (cty.Value, error) {
	launch, err := r.launch(node.Source)
	if err != nil {
		return cty.NilVal, err
	}
	args, marks := config.GetAttr("args").UnmarkDeep()
	wrap := func(result cty.Value) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{"result": result.WithMarks(marks)})
	}
	if !args.IsWhollyKnown() {
		return wrap(cty.UnknownVal(launch.Schema.Functions[node.Type].Result)), nil
	}
	if kept, ok := r.KeptResult(node, config); ok {
		return kept, nil
	}
	var result cty.Value
	instance, err := r.start(ctx, instanceKey{source: node.Source, bare: true})
	if err == nil {
		result, err = instance.Call(ctx, node.Type, args.AsValueSlice())
	}
	if err != nil {
		return cty.NilVal, failure(node.Addr, "calling", secrets.Set{}.With(config).ScrubError(err))
	}
	record := r.callRecord(node, config, wrap(result))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts.FunctionsCalled++; record != nil {
		r.calls = append(r.calls, record)
	}
	return wrap(result), nil
}

// Calls returns records of the results of the functions that were called, where those may be stored.
func (r *Run) Calls() []*state.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

// KeptResult returns a call's recorded result, if the same provider version gave it for the same arguments.
func (r *Run) KeptResult(node *spec.Node, config cty.Value) (cty.Value, bool) {
	record := r.record(node.Addr)
	if !Holds(record, node) || record.ProviderVersion != r.Version(node.Source) || record.ConfigHash != r.Hash(config).Whole {
		return cty.NilVal, false
	}
	v, err := ctyjson.Unmarshal(record.Object.Attributes, cty.DynamicPseudoType)
	return values.MarkSensitive(v, record.Object.Sensitive), err == nil
}

func (r *Run) callRecord(node *spec.Node, config, result cty.Value) *state.Record {
	if there := r.record(node.Addr); IsEphemeral(config) || (there != nil && there.Mode == report.Managed) {
		return nil
	}
	plain, sensitive := values.Split(result)
	attributes, err := ctyjson.Marshal(plain, cty.DynamicPseudoType)
	if err != nil {
		return nil
	}
	return &state.Record{
		Addr: node.Addr, Mode: CallMode, Type: node.Type, Provider: node.Source, ProviderVersion: r.Version(node.Source),
		ConfigHash: r.Hash(config).Whole, Object: &state.Object{Attributes: attributes, Sensitive: sensitive},
	}
}

func (r *Run) open(ctx context.Context, node *spec.Node, config cty.Value, depth Depth) (cty.Value, error) {
	t, err := r.Schema(node.Source, schema.Ephemeral, node.Type)
	if err != nil {
		return cty.NilVal, err
	}
	closed := cty.UnknownVal(t.Block.ImpliedType()).WithMarks(ephemeralMarks)
	if depth == Stored || !config.IsWhollyKnown() || (r.Waits != nil && r.Waits(node)) {
		return closed, nil
	}
	resource, err := r.Resource(ctx, node)
	if err != nil || !resource.Provider.Known {
		return closed, err
	}
	if err := resource.Validate(ctx, config); err != nil {
		return cty.NilVal, err
	}
	hidden := resource.secretsOf(config)
	object, closeObject, err := resource.Provider.Open(ctx, node.Type, values.Plain(config))
	if err != nil {
		return cty.NilVal, failure(node.Addr, "opening", hidden.ScrubError(err))
	}
	v := objchange.Normalize(t.Block, object.Value)
	// Its own arguments are no more secret for having come back.
	hidden = hidden.With(values.MapElements(v, func(name string, attribute cty.Value) cty.Value {
		if attribute.RawEquals(config.GetAttr(name)) {
			return attribute
		}
		return attribute.Mark(values.Sensitive)
	}))
	resource.warn(hidden, object.Warnings)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts.EphemeralOpened++
	r.closers = append(r.closers, func() error { return failure(node.Addr, "closing", hidden.ScrubError(closeObject())) })
	return v.WithMarks(ephemeralMarks), nil
}
