package eval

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
	"github.com/plangate/plangate/engine/internal/state"
)

// Holds reports whether record describes an object of the node's own kind and type.
func Holds(record *state.Record, node *lang.Node) bool {
	return record != nil && record.Object != nil && record.Mode == ModeOf(node) && record.Type == node.Type &&
		addr.SameProvider(record.Provider, node.Source)
}

// callMode is the mode of a record that keeps a function's result, so that a plan need not start its provider.
const callMode report.Mode = "call"

// ModeOf returns the mode of the node's record, or "" for a kind that has none.
func ModeOf(node *lang.Node) report.Mode {
	switch node.Kind {
	case lang.Resource:
		return report.Managed
	case lang.Data:
		return report.Data
	case lang.Call:
		return callMode
	default:
		return ""
	}
}

func (r *Run) recorded(ctx context.Context, node *lang.Node) (cty.Value, error) {
	t, err := r.Schema(node.Source, schema.Kind(node.Kind), node.Type)
	if err != nil {
		return cty.NilVal, err
	}
	record := r.record(node.Addr)
	if !Holds(record, node) {
		return cty.UnknownVal(t.Block.ImpliedType()), nil
	}
	if node.Kind == lang.Data && r.Reread != nil {
		if fresh, ok := r.Reread(ctx, r, node); ok {
			return fresh, nil
		}
	}
	v, ok := Decode(record.Object, t)
	if ok || node.Kind == lang.Data {
		return v, nil
	}
	resource, err := r.Resource(ctx, node)
	if err != nil {
		return cty.NilVal, err
	}
	object, err := resource.Upgrade(ctx, record.Object)
	return object.Value, err
}

// AtHand reports whether the value of the node at a can be had without starting a provider or resolving anything.
func (r *Run) AtHand(a addr.Addr) bool {
	r.mu.Lock()
	_, set := r.set[a]
	r.mu.Unlock()
	node := r.Node(a)
	record := r.record(a)
	if set || (node.Kind != lang.Resource && node.Kind != lang.Data) || !Holds(record, node) {
		return set
	}
	t, err := r.Schema(node.Source, schema.Kind(node.Kind), node.Type)
	if err != nil {
		return false
	}
	_, ok := Decode(record.Object, t)
	return ok
}

// Decode reads a stored object without its provider. If another schema wrote it, the value is unknown.
func Decode(object *state.Object, t *schema.Type) (cty.Value, bool) {
	v, err := values.FromJSON(object.Attributes, t.Block.ImpliedType())
	if err != nil || object.SchemaVersion != t.Version {
		return cty.UnknownVal(t.Block.ImpliedType()), false
	}
	return values.MarkSensitive(v, object.Sensitive), true
}

// StoredValue is Decode for showing an object. Where t is nil or does not fit, it goes by the JSON alone,
// and marks the whole of each attribute that holds a secret.
func StoredValue(object *state.Object, t *schema.Type) cty.Value {
	if t != nil {
		if value, ok := Decode(object, t); ok {
			return value
		}
	}
	var attributes []values.Path
	for _, path := range object.Sensitive {
		attributes = append(attributes, path[:min(len(path), 1)])
	}
	return secrets.OfStored(object.Attributes, attributes)
}

// DataRecord returns the record of what a data source answered at some time.
func (w *World) DataRecord(node *lang.Node, asked plan.Lookup, answer cty.Value, at time.Time) (*state.Record, error) {
	t, err := w.Schema(node.Source, schema.Data, node.Type)
	if err != nil {
		return nil, err
	}
	stored, err := Store(t, Object{Value: answer})
	if err != nil {
		return nil, err
	}
	return &state.Record{
		Addr:            node.Addr,
		Mode:            report.Data,
		Type:            node.Type,
		Provider:        node.Source,
		ProviderVersion: w.Version(node.Source),
		Instance:        node.Instance,
		ProviderHash:    asked.ProviderHash,
		Object:          stored,
		ConfigHash:      asked.ConfigHash,
		ReadAt:          at,
	}, nil
}

// Converted returns a record as it is once the node's type has taken its object over.
func (w *World) Converted(record *state.Record, node *lang.Node, object Object) (*state.Record, error) {
	t, err := w.Schema(node.Source, schema.Resource, node.Type)
	if err != nil {
		return nil, err
	}
	converted := *record
	converted.Object, err = Store(t, object)
	if err != nil {
		return nil, err
	}
	converted.Object.Tainted = record.Object.Tainted
	converted.Type = node.Type
	converted.Provider = node.Source
	converted.ProviderVersion = w.Version(node.Source)
	converted.Instance = node.Instance
	converted.ConfigHash = ""
	converted.AttributeHashes = nil
	converted.BeforeDrift = nil
	converted.Imported = false
	return &converted, nil
}

// Protected reports whether prevent_destroy holds once the node is applied.
// Silence in the source leaves it as recorded.
func Protected(node *lang.Node, record *state.Record) bool {
	if declared := node.Lifecycle.PreventDestroy; declared != nil {
		return *declared
	}
	return record != nil && record.PreventDestroy
}
