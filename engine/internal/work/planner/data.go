package planner

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/sys/age"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

func (w *pass) resolveData(ctx context.Context, node *lang.Node, config cty.Value) (resolved, error) {
	t, err := w.World.Schema(node.Source, schema.Data, node.Type)
	if err != nil {
		return resolved{}, err
	}
	pending := w.awaited(node)
	if len(pending) == 0 && w.graph.Dialect == lang.OpenTofu {
		if pending, err = w.awaitedByProvider(ctx, node); err != nil {
			return resolved{}, err
		}
	}
	if len(pending) > 0 || !config.IsWhollyKnown() {
		return w.deferRead(node, t, config, pending)
	}
	setup, err := w.run.Setup(ctx, node.Instance)
	if err != nil {
		return resolved{}, err
	}
	var result resolved
	record := w.record(node.Addr)
	hash := w.run.Hash(config).Whole
	if eval.Holds(record, node) {
		result.recorded, _ = eval.Decode(record.Object, t)
	}
	switch {
	case result.recorded == cty.NilVal || !result.recorded.IsKnown():
		result.reasons = because(report.NewData)
	case record.ConfigHash != hash || record.ProviderHash != setup.Hash ||
		record.ProviderVersion != w.World.Version(node.Source):
		result.reasons = because(report.DataChanged)
	case w.Refresh == RefreshNone,
		w.Refresh != RefreshAll && !age.Overdue(w.ageOf(node.Addr), record.ReadAt, w.Now):
		result.value = result.recorded
		return result, nil
	}
	result.value, err = w.readData(ctx, w.run, node, config)
	result.read = err == nil
	if err != nil && node.Warns && ctx.Err() == nil && !fault.Is(err, fault.Forbidden) {
		w.warnings.Add("", "a check could not be made: "+err.Error())
		result.value = cty.UnknownVal(t.Block.ImpliedType())
		return result, nil
	}
	if err != nil {
		result.value = result.recorded
	}
	if result.value == cty.NilVal {
		result.value = cty.UnknownVal(t.Block.ImpliedType())
	}
	return result, w.tolerate(ctx, node.Addr, err)
}

// readData reads a data source through the providers of run, and keeps a record of the answer.
func (w *pass) readData(ctx context.Context, run *eval.Run, node *lang.Node, config cty.Value) (cty.Value, error) {
	resource, err := run.Resource(ctx, node)
	if err != nil {
		return cty.NilVal, err
	}
	setup, err := run.Setup(ctx, node.Instance)
	if err != nil {
		return cty.NilVal, err
	}
	started := time.Now()
	w.Emit(report.Event{Kind: report.EventRead, Phase: report.PhaseStart, Addr: string(node.Addr)})
	object, err := resource.ReadData(ctx, node, config)
	if err != nil {
		return cty.NilVal, err
	}
	w.Emit(report.Event{
		Kind: report.EventRead, Phase: report.PhaseDone, Addr: string(node.Addr),
		ID: secrets.ID(object.Value), ElapsedMS: time.Since(started).Milliseconds(),
	})
	lookup := plan.Lookup{ConfigHash: run.Hash(config).Whole, ProviderHash: setup.Hash}
	record, err := w.World.DataRecord(node, lookup, object.Value, w.Now)
	if err != nil {
		return cty.NilVal, err
	}
	w.keep(record)
	return object.Value, nil
}

// rereadForProviders returns an eval.Run.Reread that reads the data sources that providers are set up from.
// A pass that does not visit those, as that of a destroy, would otherwise use a token that has been rotated since.
func (w *pass) rereadForProviders() func(context.Context, *eval.Run, *lang.Node) (cty.Value, bool) {
	setsUp := sync.OnceValue(func() scope {
		found := scope{}
		for node := range w.graph.OfKind(lang.Provider) {
			found.addUpToResources(w.graph, node)
		}
		return found
	})
	return func(ctx context.Context, run *eval.Run, node *lang.Node) (cty.Value, bool) {
		if w.Refresh == RefreshNone || !setsUp()[node.Addr] {
			return cty.NilVal, false
		}
		config, err := run.Config(ctx, node.Addr, eval.Stored)
		if err != nil || !config.Value.IsWhollyKnown() {
			return cty.NilVal, false
		}
		value, err := w.readData(ctx, run, node, config.Value)
		if err != nil {
			w.warnings.Add(node.Addr, "its recorded value sets up a provider, since it could not be read: "+err.Error())
		}
		return value, err == nil
	}
}

func (w *pass) deferRead(node *lang.Node, t *schema.Type, config cty.Value, pending []addr.Addr) (resolved, error) {
	if w.managed(node.Addr) != nil {
		return resolved{}, eval.Mistake(node,
			"the state holds a resource at this address; give the data source another, or delete the resource first")
	}
	why := because(report.DataConfigUnknown)
	if config.IsWhollyKnown() {
		why = reasons{report.Naming(report.DataWaits, pending)}
	}
	plain, sensitive := values.Split(config)
	value := values.MarkSensitive(objchange.UnknownComputed(t.Block, plain), sensitive)
	value = objchange.MarkSensitive(t.Block, value)
	c := &plan.Change{
		Addr: node.Addr, Mode: report.Data, Type: node.Type, Provider: node.Source,
		Action: report.Read, Why: why, After: value, LastRead: w.lastRead(node, t, value),
	}
	return resolved{value: value, deferred: c, reasons: why}, nil
}

// lastRead returns the arguments in a data source's record. They are masked also where those in now are secret.
func (w *pass) lastRead(node *lang.Node, t *schema.Type, now cty.Value) report.Attributes {
	record := w.record(node.Addr)
	if !eval.Holds(record, node) {
		return nil
	}
	recorded, ok := eval.Decode(record.Object, t)
	if !ok {
		return nil
	}
	_, sensitive := values.Split(now)
	arguments := secrets.Projection{}.Attributes(values.MarkSensitive(recorded, sensitive))
	for name, attribute := range t.Block.Attributes {
		isSet := slices.ContainsFunc(node.Attributes, func(a lang.Attribute) bool { return a.Name == name })
		if attribute.Computed && !isSet {
			delete(arguments, name)
		}
	}
	return arguments
}
