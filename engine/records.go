package engine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
)

// RecordsRequest selects the records under Addr that sort after After. A zero Limit means all.
type RecordsRequest struct {
	Addr  string `json:"addr,omitempty"`
	After string `json:"after,omitempty"`
	Limit int    `json:"limit,omitempty"`
	// ShowSensitive leaves secrets unmasked for a direct caller.
	ShowSensitive bool `json:"show_sensitive,omitempty"`
}

// Record is what the state holds for one resource or data source.
type Record struct {
	Addr            string     `json:"addr"`
	Mode            Mode       `json:"mode"`
	Type            string     `json:"type"`
	Provider        string     `json:"provider"`
	ProviderVersion string     `json:"provider_version"`
	Revision        uint64     `json:"revision"`
	Attributes      Attributes `json:"attributes"`
	DependsOn       []string   `json:"depends_on,omitempty"`
	// Actor and Txn say who last changed the resource's configuration or address.
	// A repair of drift or a replacement on request keeps both, and is found in the log.
	Actor  string    `json:"actor,omitempty"`
	Txn    string    `json:"txn,omitempty"`
	ReadAt time.Time `json:"read_at,omitzero"`
	// Drift is changed or gone when a read has marked the record, and restless when it does not converge.
	// It is outdated when only its provider's plan found a change,
	// and affected until an apply's side effects on it have been read.
	Drift          string   `json:"drift,omitempty"`
	Tainted        bool     `json:"tainted,omitempty"`
	Uncertain      bool     `json:"uncertain,omitempty"`
	PreventDestroy bool     `json:"prevent_destroy,omitempty"`
	Deposed        []string `json:"deposed,omitempty"`
	// Language is HCL in an OpenTofu root, and empty in one of CUE.
	Language string `json:"language,omitempty"`
}

// Records lists records by address.
func (e *Engine) Records(ctx context.Context, caller Caller, request RecordsRequest) ([]Record, error) {
	records := []Record{}
	err := e.call(ctx, caller, "state", request, func(c *state.Call) error {
		root, err := e.parseRoot("addr", request.Addr)
		if err != nil {
			return err
		}
		if err := checkLimit(request.Limit); err != nil {
			return err
		}
		projection, err := caller.atGate().Projection(request.ShowSensitive)
		if err != nil {
			return err
		}
		snapshot, err := c.Store.Snapshot(ctx)
		if err != nil {
			return err
		}
		// Records can be listed while the lock file is unreadable; they are then masked more widely.
		catalog, _ := e.catalogs.Catalog()
		for a, stored := range snapshot.Records.Under(root) {
			if string(a) <= request.After || stored.Mode != report.Managed && stored.Mode != report.Data {
				continue
			}
			record := newRecord(stored, catalog, projection)
			record.Language = e.languageUnlessCUE()
			records = append(records, record)
			if len(records) == request.Limit {
				break
			}
		}
		return nil
	})
	return records, err
}

func newRecord(r *state.Record, catalog *install.Catalog, projection secrets.Projection) Record {
	record := Record{
		Addr: string(r.Addr), Mode: r.Mode, Type: r.Type, Provider: r.Provider, ProviderVersion: r.ProviderVersion,
		Revision: r.Revision, DependsOn: addr.Strings(r.Deps), Actor: r.Actor, Txn: r.Txn,
		ReadAt: r.ReadAt, Drift: string(r.Mark),
		Uncertain: r.Uncertain != nil, PreventDestroy: r.PreventDestroy, Deposed: slices.Sorted(maps.Keys(r.Deposed)),
	}
	if object := r.Object; object != nil {
		record.Tainted = object.Tainted
		record.Attributes = projection.Stored(object.Attributes, recordedType(r, catalog), object.Sensitive)
	}
	return record
}

// recordedType returns the type of a record's attributes, or cty.NilType if its provider's schema is not at hand.
func recordedType(r *state.Record, catalog *install.Catalog) cty.Type {
	if catalog == nil {
		return cty.NilType
	}
	installed, ok := catalog.Get(r.Provider)
	if !ok {
		return cty.NilType
	}
	provider, err := installed.Schema()
	if err != nil {
		return cty.NilType
	}
	kind := schema.Resource
	if r.Mode == report.Data {
		kind = schema.Data
	}
	if t := provider.Type(kind, r.Type); t != nil {
		return t.Block.ImpliedType()
	}
	return cty.NilType
}

// Output is a recorded output.
type Output struct {
	Name        string          `json:"name"`
	Value       json.RawMessage `json:"value"`
	Sensitive   bool            `json:"sensitive,omitempty"`
	Description string          `json:"description,omitempty"`
}

// byOutputName takes values by the addresses of their outputs.
func (e *Engine) byOutputName(byAddr Attributes) Attributes {
	named := make(Attributes, len(byAddr))
	for a, value := range byAddr {
		named[e.root.Dialect().OutputName(addr.Addr(a))] = value
	}
	return named
}

// Outputs lists the recorded outputs by name. Only a direct caller may ask to see secrets.
func (e *Engine) Outputs(ctx context.Context, caller Caller, showSensitive bool) ([]Output, error) {
	outputs := []Output{}
	err := e.call(ctx, caller, "output", nil, func(c *state.Call) error {
		projection, err := caller.atGate().Projection(showSensitive)
		if err != nil {
			return err
		}
		snapshot, err := c.Store.Snapshot(ctx)
		if err != nil {
			return err
		}
		for _, a := range slices.Sorted(maps.Keys(snapshot.Outputs)) {
			o := snapshot.Outputs[a]
			name := e.root.Dialect().OutputName(a)
			outputs = append(outputs, Output{name, projection.Output(o.Value, o.Sensitive), o.Sensitive, o.Description})
		}
		return nil
	})
	return outputs, err
}
