package eval

import (
	"context"
	"fmt"
	"os"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
)

var ephemeralMarks = cty.NewValueMarks(values.Ephemeral, values.Sensitive)

// Resolve gives the value of a node that is neither a resource nor a data source.
func (r *Run) Resolve(ctx context.Context, node *lang.Node, config cty.Value, depth Depth) (cty.Value, error) {
	if err := r.limits.Guard(node, config); err != nil {
		return cty.NilVal, err
	}
	switch node.Kind {
	case lang.Env:
		variable, err := environment(node, config, depth)
		if err != nil {
			return cty.NilVal, err
		}
		return r.markVariable(ctx, variable)
	case lang.SecretEnv:
		return environment(node, config, depth)
	case lang.RemoteOutputs:
		return r.remoteOutputs(ctx, node, config)
	case lang.Call:
		return r.call(ctx, node, config)
	case lang.Ephemeral:
		return r.open(ctx, node, config, depth)
	default:
		return config, nil
	}
}

func environment(node *lang.Node, config cty.Value, depth Depth) (cty.Value, error) {
	config, marks := config.UnmarkDeep()
	secret := node.Kind == lang.SecretEnv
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

func (r *Run) remoteOutputs(ctx context.Context, node *lang.Node, config cty.Value) (cty.Value, error) {
	path := config.GetAttr("path")
	if !path.IsKnown() || path.IsMarked() {
		return cty.NilVal, Mistake(node, "state.path must be known while planning, and not a secret")
	}
	outputs, err := r.outputs(ctx, path.AsString())
	if err != nil {
		return cty.NilVal, failure(node.Addr, "reading remote outputs", err)
	}
	return cty.ObjectVal(map[string]cty.Value{"outputs": outputs}), nil
}

func (r *Run) open(ctx context.Context, node *lang.Node, config cty.Value, depth Depth) (cty.Value, error) {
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
	r.closers = append(r.closers, func() error {
		return failure(node.Addr, "closing", hidden.ScrubError(closeObject()))
	})
	return v.WithMarks(ephemeralMarks), nil
}
