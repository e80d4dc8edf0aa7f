package apply

import (
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// keep commits an object that matches the configuration, and gives its value to the node's readers.
func (j *job) keep(w *writing, object eval.Object, result state.Result) error {
	var err error
	if result.Record, err = j.newRecord(w, object); err != nil {
		return err
	}
	result.Done = w.stepsLeft == 0
	j.after.Set(w.Addr, object.Value)
	return j.commit(w.task, result)
}

func (j *job) newRecord(w *writing, object eval.Object) (*state.Record, error) {
	stored, err := eval.Store(w.schema, object)
	if err != nil {
		return nil, err
	}
	record := &state.Record{
		Mode: w.Mode, Type: w.Type, Provider: w.Provider, ProviderVersion: j.World.Version(w.Provider),
		Instance: w.node.Instance, ProviderHash: w.setup.Hash, ProviderConfigured: w.setup.Configured,
		Object: stored, ConfigHash: w.hash.Whole, ReadAt: time.Now().UTC(), Actor: j.txn.Actor, Txn: j.txn.ID,
	}
	if w.Mode == report.Data {
		return record, nil
	}
	record.AttributeHashes = w.hash.Attributes
	record.Deps = j.after.Dependencies(w.Addr)
	record.Actor = j.Plan.Actor
	record.From = w.node.From
	record.Checkouts = j.checkouts(w.task)
	record.CreateBeforeDestroy = w.node.Lifecycle.CreateBeforeDestroy
	record.Keep = w.node.Lifecycle.Keep
	record.Refresh = w.node.Lifecycle.Refresh
	record.PreventDestroy = eval.Protected(w.node, w.original)
	if j.affected[w.Addr] != nil {
		record.Mark = state.MarkAffected
	}
	if w.current != nil {
		record.Deposed = w.current.Deposed
	}
	if old := w.original; old != nil {
		if old.ConfigHash != record.ConfigHash {
			record.ReplacedHash = old.ConfigHash
		} else if w.From == "" {
			// Repairing drift or the record does not make the configuration this actor's work.
			record.Actor = old.Actor
			record.Txn = old.Txn
			record.ReplacedHash = old.ReplacedHash
		}
		if (w.Action == report.Record || w.Action == report.Move) && !old.ReadAt.IsZero() {
			record.ReadAt = old.ReadAt
		}
	}
	if w.Action == report.Replace && w.Late {
		w.old = &plan.Deposed{Key: j.txn.ID, Before: w.Before, Private: w.Private, Identity: w.Identity}
		old, err := eval.Store(w.schema, eval.Object{Value: w.Before, Private: w.Private, Identity: w.Identity})
		record.Deposed = map[string]*state.Object{w.old.Key: old}
		maps.Copy(record.Deposed, w.current.Deposed)
		return record, err
	}
	return record, nil
}

// checkouts lists the checkouts that are known to hold the node's declaration, if a proposal wrote it.
func (j *job) checkouts(t *task) []string {
	if _, edited := slices.BinarySearch(j.Plan.Edited, t.Addr); edited || j.Proposed[t.Addr] {
		return []string{j.Checkout}
	}
	if t.original == nil || len(t.original.Checkouts) == 0 {
		return nil
	}
	// Servers that come and go would make the list grow for ever. To drop one costs only an approval.
	const most = 8
	known := t.original.Checkouts
	if slices.Contains(known, j.Checkout) {
		return known
	}
	return slices.Concat([]string{j.Checkout}, known[:min(len(known), most-1)])
}

// setOutput notes an output for the end of the transaction. Without a configuration it is removed.
func (j *job) setOutput(t *task, config cty.Value) error {
	var output *state.Output
	if config != cty.NilVal {
		planned := values.Plain(t.After.GetAttr("value"))
		value := values.Plain(eval.OutputValue(config))
		if same := planned.Equals(value); same.IsKnown() && same.False() {
			return broken(t, "its value is not the one that was planned")
		}
		stored, err := eval.StoreOutput(config)
		if err != nil {
			return err
		}
		output = &stored
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.outputs[t.Addr] = output
	return nil
}
