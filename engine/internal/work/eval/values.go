package eval

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// Depth says whether an evaluation may open ephemerals.
type Depth bool

const (
	// Stored leaves ephemeral values unknown. That is enough to compare with a record.
	Stored Depth = false
	// Live opens them, for a configuration that goes to a provider.
	Live Depth = true
)

type valueKey struct {
	addr  addr.Addr
	depth Depth
}

// Set fixes what readers of the node at a see from now on.
func (r *Run) Set(a addr.Addr, v cty.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.set[a] = v
}

// Value returns what readers of the node at a see.
func (r *Run) Value(ctx context.Context, a addr.Addr, depth Depth) (cty.Value, error) {
	r.mu.Lock()
	v, ok := r.set[a]
	r.mu.Unlock()
	node := r.Node(a)
	if node.Kind == lang.Resource || node.Kind == lang.Data {
		depth = Stored
	}
	// What was set holds ephemeral parts unopened.
	if ok && (depth == Stored || !IsEphemeral(v)) {
		return v, nil
	}
	return r.values.get(valueKey{a, depth}, func() (cty.Value, error) {
		if node.Kind == lang.Resource || node.Kind == lang.Data {
			return r.recorded(ctx, node)
		}
		if depth == Live {
			if v, err := r.Value(ctx, a, Stored); err != nil || !IsEphemeral(v) {
				return v, err
			}
		}
		config, err := r.Config(ctx, a, depth)
		if err != nil {
			return cty.NilVal, err
		}
		return r.Resolve(ctx, node, config.Value, depth)
	})
}

// IsEphemeral reports whether any part of v may not be stored.
func IsEphemeral(v cty.Value) bool { return values.Marked(v) && v.HasMarkDeep(values.Ephemeral) }

// Config evaluates one node.
func (r *Run) Config(ctx context.Context, a addr.Addr, depth Depth) (lang.Config, error) {
	configs, err := r.Configs(ctx, []addr.Addr{a}, depth)
	if err != nil {
		return lang.Config{}, err
	}
	return configs[0], Invalid(configs[0].Diagnostics)
}

// Configs evaluates nodes together. A node that does not evaluate has diagnostics.
func (r *Run) Configs(ctx context.Context, nodes []addr.Addr, depth Depth) ([]lang.Config, error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	inputs := map[addr.Addr]cty.Value{}
	for _, a := range nodes {
		if err := r.gather(ctx, inputs, r.Node(a).Reads, depth); err != nil {
			return nil, err
		}
	}
	configs, err := r.Evaluator.Eval(ctx, r.Graph, nodes, func(a addr.Addr) cty.Value { return inputs[a] })
	for i := range configs {
		configs[i] = r.allowEcho(ctx, r.Node(nodes[i]), configs[i])
	}
	return configs, err
}

// gather adds to inputs the values of the nodes that it lacks. A group is read member by member.
func (r *Run) gather(ctx context.Context, inputs map[addr.Addr]cty.Value, reads []addr.Addr, depth Depth) (err error) {
	for _, read := range reads {
		if _, ok := inputs[read]; ok {
			continue
		}
		if lang.IsGroup(read) {
			inputs[read] = cty.NilVal
			err = r.gather(ctx, inputs, r.Node(read).Reads, depth)
		} else {
			inputs[read], err = r.Value(ctx, read, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
