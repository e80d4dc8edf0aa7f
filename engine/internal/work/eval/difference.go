package eval

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/state"
)

// Difference is how an object differs from an earlier version of itself.
type Difference struct {
	objchange.Differences
	// Drift names the attributes that someone should look at:
	// the settable ones, and computed ones that something reads.
	Drift []string
	// Noted names the rest, which ask for nothing.
	Noted []string
}

// All names every attribute that differs, sorted.
func (d Difference) All() []string {
	return slices.Sorted(slices.Values(slices.Concat(d.Drift, d.Noted)))
}

// Compare sorts the differences between two versions of the object of the node at a, which may be undeclared.
func (r *Run) Compare(a addr.Addr, block *schema.Block, before, after cty.Value) Difference {
	var lifecycle lang.Lifecycle
	if node := r.Node(a); node != nil {
		lifecycle = node.Lifecycle
	}
	found := objchange.Compare(block,
		values.Plain(before), values.Plain(after), lifecycle.IgnoreChanges, lifecycle.IgnoreAll)
	d := Difference{Differences: found, Drift: slices.Clone(found.Settable), Noted: slices.Clone(found.Ignored)}
	for _, name := range found.Computed {
		if r.Graph.IsRead(a, name) {
			d.Drift = append(d.Drift, name)
		} else {
			d.Noted = append(d.Noted, name)
		}
	}
	slices.Sort(d.Drift)
	slices.Sort(d.Noted)
	return d
}

// Observed returns record holding now, an object that exists, and with the mark that it had.
func (r *Resource) Observed(record *state.Record, now Object) (*state.Record, error) {
	stored, err := r.Store(now)
	if err != nil {
		return nil, failure(r.Addr, "reading", err)
	}
	stored.Tainted = record.Object.Tainted
	observed := *record
	observed.Object = stored
	return &observed, nil
}

// Drifted returns record with the mark of a read that found now, which differs from it.
func (r *Resource) Drifted(record *state.Record, now Object) (*state.Record, error) {
	marked := *record
	if now.Value.IsNull() {
		marked.Mark = state.MarkGone
		return &marked, nil
	}
	marked.Mark = state.MarkChanged
	if marked.BeforeDrift == nil {
		marked.BeforeDrift = record.Object
	}
	return r.Observed(&marked, now)
}

// AsRecorded reports whether the resource's provider has the version and configuration that the record was
// written under. What any other reads says nothing certain of the record: another region has other objects.
func (r *Resource) AsRecorded(ctx context.Context, record *state.Record) bool {
	return r.run.servesAsRecorded(ctx, r.instance, record)
}

// ProviderAsRecorded is AsRecorded for the provider that Recorded would start, without starting it.
func (r *Run) ProviderAsRecorded(ctx context.Context, record *state.Record) bool {
	instance, err := r.instanceOf(record)
	return err == nil && r.servesAsRecorded(ctx, instance, record)
}

func (r *Run) servesAsRecorded(ctx context.Context, instance addr.Addr, record *state.Record) bool {
	if record.ProviderVersion != r.Version(record.Provider) {
		return false
	}
	if instance == "" {
		return !record.ProviderConfigured
	}
	setup, err := r.Setup(ctx, instance)
	return err == nil && instance == record.Instance && setup.Hash == record.ProviderHash
}

// ConfigAsRecorded evaluates a resource, and reports whether that gives what its record was written for.
func (r *Run) ConfigAsRecorded(ctx context.Context, a addr.Addr, record *state.Record) (cty.Value, bool) {
	node := r.Node(a)
	if node == nil || !Holds(record, node) || record.ConfigHash == "" {
		return cty.NilVal, false
	}
	t, err := r.Schema(node.Source, schema.Resource, node.Type)
	if err != nil {
		return cty.NilVal, false
	}
	config, err := r.Config(ctx, a, Stored)
	if err != nil {
		return cty.NilVal, false
	}
	return config.Value, r.HashResource(node, t.Block, config.Value).Whole == record.ConfigHash
}
