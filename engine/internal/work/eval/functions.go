package eval

import (
	"context"
	"path"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
)

func (r *Run) call(ctx context.Context, node *lang.Node, config cty.Value) (cty.Value, error) {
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
	r.counts.FunctionsCalled++
	if record != nil {
		r.calls = append(r.calls, record)
	}
	return wrap(result), nil
}

// Call runs a function for an evaluator. It is a [lang.Occasion]'s Call.
func (w *World) Call(ctx context.Context, source, name string, args []cty.Value) (cty.Value, error) {
	node := &lang.Node{Addr: addr.Addr("provider::" + path.Base(source) + "::" + name), Kind: lang.Call, Type: name}
	if err := w.limits.Guard(node, cty.ObjectVal(map[string]cty.Value{"args": cty.TupleVal(args)})); err != nil {
		return cty.NilVal, err
	}
	launch, err := w.launch(source)
	if err != nil {
		return cty.NilVal, err
	}
	started, err := w.startProvider(ctx, launch, cty.NilVal)
	if err != nil {
		return cty.NilVal, err
	}
	defer started.Release()
	return started.Call(ctx, name, args)
}

// Calls returns records of the results of the functions that were called, where those may be stored.
func (r *Run) Calls() []*state.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

// KeptResult returns a call's recorded result, if the same provider version gave it for the same arguments.
func (r *Run) KeptResult(node *lang.Node, config cty.Value) (cty.Value, bool) {
	record := r.record(node.Addr)
	if !Holds(record, node) || record.ProviderVersion != r.Version(node.Source) ||
		record.ConfigHash != r.Hash(config).Whole {
		return cty.NilVal, false
	}
	v, err := ctyjson.Unmarshal(record.Object.Attributes, cty.DynamicPseudoType)
	return values.MarkSensitive(v, record.Object.Sensitive), err == nil
}

func (r *Run) callRecord(node *lang.Node, config, result cty.Value) *state.Record {
	if there := r.record(node.Addr); IsEphemeral(config) || (there != nil && there.Mode == report.Managed) {
		return nil
	}
	plain, sensitive := values.Split(result)
	attributes, err := ctyjson.Marshal(plain, cty.DynamicPseudoType)
	if err != nil {
		return nil
	}
	return &state.Record{
		Addr:            node.Addr,
		Mode:            callMode,
		Type:            node.Type,
		Provider:        node.Source,
		ProviderVersion: r.Version(node.Source),
		ConfigHash:      r.Hash(config).Whole,
		Object:          &state.Object{Attributes: attributes, Sensitive: sensitive},
	}
}
