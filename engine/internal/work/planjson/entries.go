package planjson

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/handover"
)

// entry is one resource or data source. Where the plan does nothing to it, its change is a no-op.
type entry struct {
	*plan.Change
	address tfstate.Address
	// previous is its address before a move.
	previous      string
	schemaVersion int64
	dependencies  []addr.Addr
	// inScope is false for what the plan did not consider, which only the prior state lists.
	inScope bool
}

// readAlready reports whether it is a data source that planning has read. The prior state holds those.
func (e *entry) readAlready() bool { return e.Mode == report.Data && e.Action != report.Read }

// entries lists every resource and data source, in OpenTofu's order.
func (e *encoder) entries() []*entry {
	byAddr := map[addr.Addr]*entry{}
	for a, record := range e.State.Records.Under("") {
		if record.Object != nil && (record.Mode == report.Managed || record.Mode == report.Data) {
			byAddr[a] = e.unchanged(record)
		}
	}
	for _, a := range e.Plan.Undeclared {
		delete(byAddr, a)
	}
	for a := range e.Plan.Lookups {
		if lookup := e.newLookup(a); lookup != nil && byAddr[a] == nil {
			byAddr[a] = lookup
		}
	}
	for _, c := range e.Plan.Changes {
		delete(byAddr, c.From)
	}
	for _, c := range e.Plan.Changes {
		if c.Mode == report.Managed || c.Mode == report.Data {
			byAddr[c.Addr] = &entry{Change: asListed(c), inScope: true}
		}
	}

	var entries []*entry
	addresses := map[addr.Addr]tfstate.Address{}
	for _, a := range slices.Sorted(maps.Keys(byAddr)) {
		entry := byAddr[a]
		entry.address = e.names.Of(entry.ShownAddr(), entry.Mode, entry.Type)
		if entry.Moves() {
			entry.previous = string(e.names.Of(entry.From, entry.Mode, entry.Type).Addr())
		}
		if t := e.typeOf(entry.Provider, entry.Mode, entry.Type); t != nil {
			entry.schemaVersion = t.Version
		}
		if _, recorded := e.State.Records.Get(entry.RecordAddr()); recorded {
			addresses[entry.RecordAddr()] = entry.address
		}
		entries = append(entries, entry)
	}
	dependencies := handover.NewDependencies(e.State, addresses)
	for _, entry := range entries {
		entry.dependencies = dependencies.Of(entry.RecordAddr())
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return tfstate.CompareAddresses(a.address, b.address) })
	return entries
}

// asListed gives a change that drops a record no object after it.
func asListed(c *plan.Change) *plan.Change {
	if c.Action != report.Forget {
		return c
	}
	forgotten := *c
	forgotten.After = cty.NilVal
	return &forgotten
}

// unchanged returns the entry of a record, with the value that the plan read if it has one.
func (e *encoder) unchanged(record *state.Record) *entry {
	value, read := e.Plan.Inputs[record.Addr]
	if !read {
		value = eval.StoredValue(record.Object, e.typeOf(record.Provider, record.Mode, record.Type))
	}
	c := &plan.Change{
		Addr: record.Addr, Mode: record.Mode, Type: record.Type, Provider: record.Provider,
		Action: report.NoOp, Before: value, After: value,
	}
	covered := e.Plan.Only == nil || read || addr.AnyCovers(e.Plan.Only, record.Addr)
	return &entry{Change: c, schemaVersion: record.Object.SchemaVersion, inScope: covered && !e.Plan.Destroy}
}

// newLookup returns the entry of a data source that only the plan knows of. It is nil if its address has no type.
func (e *encoder) newLookup(a addr.Addr) *entry {
	address, ok := tfstate.SplitAddress(a)
	if !ok || address.Mode != report.Data {
		return nil
	}
	for _, installed := range e.Catalog.All() {
		if e.typeOf(installed.Source, report.Data, address.Type) != nil {
			value := e.Plan.Inputs[a]
			return &entry{Change: &plan.Change{
				Addr: a, Mode: report.Data, Type: address.Type, Provider: installed.Source,
				Action: report.NoOp, Before: value, After: value,
			}}
		}
	}
	return nil
}

// typeOf returns nil where the schema is not at hand, as when a plan file is shown before init.
func (e *encoder) typeOf(source string, mode report.Mode, name string) *schema.Type {
	t, _ := handover.TypeOf(e.Catalog, source, mode, name)
	return t
}
