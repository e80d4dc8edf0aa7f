package run

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/report"
	"github.com/plangate/plangate/engine/internal/schema"
	"github.com/plangate/plangate/engine/internal/spec"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/values"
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
	if node.Kind == spec.Resource || node.Kind == spec.Data {
		depth = Stored
	}
	// What was set holds ephemeral parts unopened.
	if ok && (depth == Stored || !IsEphemeral(v)) {
		return v, nil
	}
	return r.values.get(valueKey{a, depth}, func() (cty.Value, error) {
		if node.Kind == spec.Resource || node.Kind == spec.Data {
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

// Holds reports whether record describes an object of the node's own kind and type.
func Holds(record *state.Record, node *spec.Node) bool {
	return record != nil && record.Object != nil && record.Mode == ModeOf(node) && record.Type == node.Type && record.Provider == node.Source
}

// CallMode is the mode of a record that keeps a function's result, so that a plan need not start its provider.
const CallMode report.Mode = "call"

// ModeOf returns the mode of the node's record, or "" for a kind that has none.
func ModeOf(node *spec.Node) report.Mode {
	switch node.Kind {
	case spec.Resource:
		return report.Managed
	case spec.Data:
		return report.Data
	case spec.Call:
		return CallMode
	default:
		return ""
	}
}

func (r *Run) recorded(ctx context.Context, node *spec.Node) (cty.Value, error) {
	t, err := r.Schema(node.Source, schema.Kind(node.Kind), node.Type)
	if err != nil {
		return cty.NilVal, err
	}
	record := r.record(node.Addr)
	if !Holds(record, node) {
		return cty.UnknownVal(t.Block.ImpliedType()), nil
	}
	v, ok := Decode(record.Object, t)
	if ok || node.Kind == spec.Data {
		return v, nil
	}
	resource, err := r.Resource(ctx, node)
	if err != nil {
		return cty.NilVal, err
	}
	object, err := resource.Upgrade(ctx, record.Object)
	return object.Value, err
}

// Decode reads a stored object without its provider. If another schema wrote it, the value is unknown.
func Decode(object *state.Object, t *schema.Type) (cty.Value, bool) {
	v, err := ctyjson.Unmarshal(object.Attributes, t.Block.ImpliedType())
	if err != nil || object.SchemaVersion != t.Version {
		return cty.UnknownVal(t.Block.ImpliedType()), false
	}
	return values.MarkSensitive(v, object.Sensitive), true
}

// Config evaluates one node.
func (r *Run) Config(ctx context.Context, a addr.Addr, depth Depth) (spec.Config, error) {
	configs, err := r.Configs(ctx, []addr.Addr{a}, depth)
	if err != nil {
		return spec.Config{}, err
	}
	return configs[0], Invalid(configs[0].Diagnostics)
}

// Configs evaluates nodes together. A node that does not evaluate has diagnostics.
func (r *Run) Configs(ctx context.Context, nodes []addr.Addr, depth Depth) ([]spec.Config, error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	inputs := map[addr.Addr]cty.Value{}
	for _, a := range nodes {
		for _, read := range r.Node(a).Reads {
			if _, ok := inputs[read]; ok {
				continue
			}
			v, err := r.Value(ctx, read, depth)
			if err != nil {
				return nil, err
			}
			inputs[read] = v
		}
	}
	return r.Evaluator.Eval(ctx, r.Graph, nodes, func(a addr.Addr) cty.Value { return inputs[a] })
}

// Invalid returns the invalid_spec error for the diagnostics, or nil if there are none.
func Invalid(diagnostics []fault.Diagnostic) error {
	if len(diagnostics) == 0 {
		return nil
	}
	return spec.Invalid(diagnostics)
}

// Mistake returns an invalid_spec error about one node.
func Mistake(node *spec.Node, message string) error {
	return Invalid([]fault.Diagnostic{{
		Message: fmt.Sprintf("%s: %s", node.Addr, message), Addr: string(node.Addr),
		File: node.Pos.File, Line: node.Pos.Line, Column: node.Pos.Column,
	}})
}

// Protected reports whether prevent_destroy holds once the node is applied. Silence in the source leaves it as recorded.
func Protected(node *spec.Node, record *state.Record) bool {
	if declared := node.Lifecycle.PreventDestroy; declared != nil {
		return *declared
	}
	return record != nil && record.PreventDestroy
}
