package eval

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
)

// An echo is a value that is secret only because it repeats a secret, as the id of a pet repeats its prefix.
// OpenTofu knows of none. What is evaluated without them is never shown: it only tells what OpenTofu would do.

// DeclaredSecrets is what a node's configuration makes secret, when no echo counts.
type DeclaredSecrets struct {
	// Paths lead into the node's object. An output that is secret has one empty path.
	Paths []values.Path
	// AsApplied is set when the configuration is the one that the record or output was written for.
	AsApplied bool
	// Same names the attributes that it sets to their recorded values, whether or not it is as applied.
	Same []string
}

// ConfigWithoutEchoes evaluates a node on values that have only the marks of schemas and of the source.
func (r *Run) ConfigWithoutEchoes(ctx context.Context, a addr.Addr) (lang.Config, error) {
	return r.echoless.get(a, func() (lang.Config, error) {
		inputs := map[addr.Addr]cty.Value{}
		for _, read := range r.Node(a).Reads {
			v, err := r.valueWithoutEchoes(ctx, r.Node(read))
			if err != nil {
				return lang.Config{}, err
			}
			inputs[read] = v
		}
		configs, err := r.Evaluator.Eval(ctx, r.Graph, []addr.Addr{a}, func(a addr.Addr) cty.Value { return inputs[a] })
		if err != nil {
			return lang.Config{}, err
		}
		return configs[0], nil
	})
}

func (r *Run) valueWithoutEchoes(ctx context.Context, node *lang.Node) (cty.Value, error) {
	v, err := r.Value(ctx, node.Addr, Stored)
	mayEcho := node.Kind == lang.Resource || node.Kind == lang.Data || node.Kind == lang.Value
	if err != nil || !mayEcho || !values.Marked(v) || IsEphemeral(v) {
		return v, err
	}
	config, err := r.ConfigWithoutEchoes(ctx, node.Addr)
	if err != nil || len(config.Diagnostics) > 0 {
		return v, err
	}
	_, declared := values.Split(config.Value)
	v = values.MarkSensitive(values.Plain(v), declared)
	if node.Kind == lang.Value {
		return v, nil
	}
	t, err := r.Schema(node.Source, schema.Kind(node.Kind), node.Type)
	if err != nil {
		return cty.NilVal, err
	}
	return objchange.MarkSensitive(t.Block, v), nil
}

// allowEcho takes back the refusal of an output that is not declared sensitive, if it holds no more than an echo.
// OpenTofu shows such an output, so the root must run; here the output is masked.
func (r *Run) allowEcho(ctx context.Context, node *lang.Node, refused lang.Config) lang.Config {
	if node.Kind != lang.Output || r.Graph.Dialect != lang.OpenTofu || len(refused.Diagnostics) == 0 {
		return refused
	}
	config, err := r.ConfigWithoutEchoes(ctx, node.Addr)
	if err != nil || len(config.Diagnostics) > 0 {
		return refused
	}
	attributes := config.Value.AsValueMap()
	attributes["value"] = attributes["value"].Mark(values.Sensitive)
	return lang.Config{Value: cty.ObjectVal(attributes)}
}
