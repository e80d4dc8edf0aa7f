package planner

import (
	"context"
	"fmt"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/age"
	"github.com/plangate/plangate/engine/internal/objchange"
	"github.com/plangate/plangate/engine/internal/plan"
	"github.com/plangate/plangate/engine/internal/report"
	"github.com/plangate/plangate/engine/internal/run"
	"github.com/plangate/plangate/engine/internal/schema"
	"github.com/plangate/plangate/engine/internal/secrets"
	"github.com/plangate/plangate/engine/internal/spec"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/values"
)

// resolved is what visiting a node that is not a resource found.
type resolved struct {
	value cty.Value
	// recorded is the value that the node's record gives, for a data source or call that has one.
	recorded cty.Value
	deferred *plan.Change
	reasons  []string
	read     bool
}

// visitOthers visits one level's nodes of every kind but resources.
func (w *pass) visitOthers(ctx context.Context, nodes []*spec.Node) error {
	configs, err := w.configs(ctx, nodes, run.Stored)
	if err != nil {
		return err
	}
	results := make([]resolved, len(nodes))
	err = w.World.Each(ctx, len(nodes), func(i int) (err error) {
		results[i], err = w.resolve(ctx, nodes[i], configs[i].Value)
		return err
	})
	for i := 0; err == nil && i < len(nodes); i++ {
		err = w.noteResolved(ctx, nodes[i], results[i])
	}
	return err
}

func (w *pass) resolve(ctx context.Context, node *spec.Node, config cty.Value) (resolved, error) {
	if node.Kind == spec.Data {
		return w.resolveData(ctx, node, config)
	}
	value, err := w.run.Resolve(ctx, node, config, run.Stored)
	result := resolved{value: value}
	if err != nil || node.Kind != spec.Call {
		return result, err
	}
	result.recorded, _ = w.run.KeptResult(node, config)
	return result, nil
}

func (w *pass) noteResolved(ctx context.Context, node *spec.Node, result resolved) error {
	w.run.Set(node.Addr, result.value)
	if node.Kind != spec.Data && node.Kind != spec.Call {
		return w.noteAmbient(ctx, node, result.value)
	}
	if result.reasons != nil {
		w.reached[node.Addr] = result.reasons
	}
	if result.read {
		w.dataReads++
	}
	if result.deferred != nil {
		w.changes[node.Addr] = result.deferred
	}
	if result.recorded != cty.NilVal && result.recorded.RawEquals(result.value) {
		w.settle(node)
		return nil
	}
	w.causes[node.Addr] = w.cause(node, nil)
	w.spread(node.Addr, result.value)
	return nil
}

// noteAmbient compares the value of a node without a record to the one that the baseline assumes.
func (w *pass) noteAmbient(ctx context.Context, node *spec.Node, value cty.Value) error {
	var hash string
	switch node.Kind {
	case spec.Ephemeral, spec.SecretEnv:
		hash = "never stored"
	case spec.Provider:
		setup, err := w.run.Setup(ctx, node.Addr)
		if err != nil {
			return err
		}
		// Its attributes can be read like any node's, so the secret ones count too.
		if installed, ok := w.World.Catalog.Get(node.Source); ok && setup.Hash != "" {
			hash = installed.Version + installed.SchemaHash + fmt.Sprint(w.run.Hash(value))
		}
	default:
		hash = w.run.Hash(value).Whole
	}
	if assumed, _ := w.ambient.Get(node.Addr); hash == "" || hash != assumed {
		w.ambientChanged(node, value, hash)
	}
	if node.Kind == spec.Output {
		if same, err := w.planOutput(node, value); !same {
			return err
		}
	}
	if hash != "" {
		w.settle(node)
	}
	return nil
}

func (w *pass) ambientChanged(node *spec.Node, value cty.Value, hash string) {
	if hash == "" || w.inputsDiffer(node) {
		w.causes[node.Addr] = w.cause(node, nil)
		w.spread(node.Addr, value)
		return
	}
	w.ambient.Set(node.Addr, hash)
	for _, dependent := range w.graph.Dependents(node.Addr) {
		if _, already := w.suspects.Get(dependent); !already {
			w.suspects.Set(dependent, struct{}{})
		}
		w.push(dependent, true)
	}
}

// planOutput reports whether the output is as recorded, and plans to record it if not.
func (w *pass) planOutput(node *spec.Node, config cty.Value) (bool, error) {
	recorded, exists := w.State.Outputs[node.Addr]
	if exists && config.IsWhollyKnown() {
		if output, err := run.StoreOutput(config); err != nil || sameOutput(output, recorded) {
			return err == nil, err
		}
	}
	c := &plan.Change{Addr: node.Addr, Mode: report.Output, Action: report.Record, After: outputObject(run.OutputValue(config))}
	c.Reasons = []string{"not in the state: a new output"}
	if exists {
		c.Before, c.Reasons = outputObject(run.LoadOutput(recorded)), []string{"the output changed"}
	}
	w.outputs[node.Addr], w.causes[node.Addr] = c, w.cause(node, nil)
	return false, nil
}

func outputObject(value cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"value": value})
}

func (w *pass) resolveData(ctx context.Context, node *spec.Node, config cty.Value) (resolved, error) {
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
	record, hash := w.record(node.Addr), w.run.Hash(config).Whole
	if run.Holds(record, node) {
		result.recorded, _ = run.Decode(record.Object, t)
	}
	switch {
	case result.recorded == cty.NilVal || !result.recorded.IsKnown():
		result.reasons = []string{"not in the state: the data source is read while planning"}
	case record.ConfigHash != hash || record.ProviderHash != setup.Hash || record.ProviderVersion != w.World.Version(node.Source):
		result.reasons = []string{"its arguments or its provider changed: the data source is read while planning"}
	case w.Refresh == RefreshNone || (w.Refresh != RefreshAll && !age.Overdue(w.ageOf(node.Addr), record.ReadAt, w.Now)):
		result.value = result.recorded
		return result, nil
	}
	stored, value, err := w.readData(ctx, node, config)
	if err != nil {
		return result, err
	}
	result.value, result.read = value, true
	w.keep(&state.Record{
		Addr: node.Addr, Mode: report.Data, Type: node.Type, Provider: node.Source, ProviderVersion: w.World.Version(node.Source),
		Instance: node.Instance, ProviderHash: setup.Hash, Object: stored, ConfigHash: hash, ReadAt: w.Now,
	})
	return result, nil
}

func (w *pass) readData(ctx context.Context, node *spec.Node, config cty.Value) (*state.Object, cty.Value, error) {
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

func (w *pass) deferRead(node *spec.Node, t *schema.Type, config cty.Value, pending []addr.Addr) (resolved, error) {
	if w.managed(node.Addr) != nil {
		return resolved{}, run.Mistake(node, "the state holds a resource at this address; give the data source another, or delete the resource first")
	}
	reason := "configuration depends on values known after apply"
	if config.IsWhollyKnown() {
		reason = "depends on a resource with a pending change: " + addr.Join(pending)
	}
	plain, sensitive := values.Split(config)
	value := objchange.MarkSensitive(t.Block, values.MarkSensitive(objchange.UnknownComputed(t.Block, plain), sensitive))
	c := &plan.Change{
		Addr: node.Addr, Mode: report.Data, Type: node.Type, Provider: node.Source,
		Action: report.Read, Reasons: []string{reason}, After: value,
	}
	return resolved{value: value, deferred: c, reasons: c.Reasons}, nil
}

// keep remembers a data source's or call's record, unless a resource's is in its place.
func (p *Planner) keep(record *state.Record) {
	if p.managed(record.Addr) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kept[record.Addr] = record
}
