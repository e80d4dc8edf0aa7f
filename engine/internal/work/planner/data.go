package planner

import (
	"context"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/age"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

func (w *pass) resolveData(ctx context.Context, node *lang.Node, config cty.Value) (resolved, error) {
	t, err := w.World.Schema(node.Source, schema.Data, node.Type)
	if err != nil {
		return resolved{}, err
	}
	if pending := w.pendingUpstream(node.Addr); len(pending) > 0 || !config.IsWhollyKnown() {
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
	stored, value, err := w.readData(ctx, node, config)
	if err != nil {
		return result, err
	}
	result.value = value
	result.read = true
	w.keep(&state.Record{
		Addr:            node.Addr,
		Mode:            report.Data,
		Type:            node.Type,
		Provider:        node.Source,
		ProviderVersion: w.World.Version(node.Source),
		Instance:        node.Instance,
		ProviderHash:    setup.Hash,
		Object:          stored,
		ConfigHash:      hash,
		ReadAt:          w.Now,
	})
	return result, nil
}

func (w *pass) readData(ctx context.Context, node *lang.Node, config cty.Value) (*state.Object, cty.Value, error) {
	resource, err := w.run.Resource(ctx, node)
	if err != nil {
		return nil, cty.NilVal, err
	}
	started := time.Now()
	w.Emit(report.Event{Kind: report.EventRead, Phase: report.PhaseStart, Addr: string(node.Addr)})
	object, err := resource.ReadData(ctx, node, config)
	if err != nil {
		return nil, cty.NilVal, err
	}
	w.Emit(report.Event{
		Kind: report.EventRead, Phase: report.PhaseDone, Addr: string(node.Addr),
		ID: secrets.ID(object.Value), ElapsedMS: time.Since(started).Milliseconds(),
	})
	stored, err := resource.Store(object)
	return stored, object.Value, err
}

func (w *pass) deferRead(node *lang.Node, t *schema.Type, config cty.Value, pending []addr.Addr) (resolved, error) {
	if w.managed(node.Addr) != nil {
		return resolved{}, eval.Mistake(node,
			"the state holds a resource at this address; give the data source another, or delete the resource first")
	}
	why := because(report.DataConfigUnknown)
	if config.IsWhollyKnown() {
		why = reasons{{Kind: report.DataWaits, Nodes: addr.Strings(pending)}}
	}
	plain, sensitive := values.Split(config)
	value := values.MarkSensitive(objchange.UnknownComputed(t.Block, plain), sensitive)
	value = objchange.MarkSensitive(t.Block, value)
	c := &plan.Change{
		Addr: node.Addr, Mode: report.Data, Type: node.Type, Provider: node.Source,
		Action: report.Read, Why: why, After: value,
	}
	return resolved{value: value, deferred: c, reasons: why}, nil
}
