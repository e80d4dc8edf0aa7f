package planner

import (
	"bytes"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Reads is what planning learned from the providers and may write back to the state.
// It holds only what is true whether or not the plan is ever applied.
type Reads struct {
	resources []state.Amendment
	// records holds those of data sources and calls.
	records []readRecord
	// forgotten lists the records of data sources and calls that are no longer declared.
	forgotten []addr.Addr
	// outputs take the place of imported ones.
	outputs map[addr.Addr]state.Output
}

// readRecord is the record of a data source or call as a read left it.
type readRecord struct {
	record *state.Record
	// expected is the revision that was read, and raise says whether the read changed it.
	expected uint64
	raise    bool
}

// Empty reports whether there is nothing to store.
func (r Reads) Empty() bool {
	return len(r.resources)+len(r.records)+len(r.forgotten)+len(r.outputs) == 0
}

// Raises reports whether Store may raise a revision. A plan pins revisions, so such
// reads are stored before it is, and it is stored as [plan.Plan.Repinned] returns it.
func (r Reads) Raises() bool {
	return slices.ContainsFunc(r.resources, func(read state.Amendment) bool { return read.Raise }) ||
		slices.ContainsFunc(r.records, func(read readRecord) bool { return read.raise })
}

// Store writes the reads back, and lists the records whose revisions went up by one for it.
// A record that someone else has written since it was read is left alone.
func (r Reads) Store(tx *state.Tx) (raised []addr.Addr, err error) {
	for _, read := range r.resources {
		stored, err := tx.Amend(read)
		if err == nil && read.Raise && !stored {
			stored, err = storedByAnother(tx, read)
		}
		if err != nil {
			return nil, err
		}
		if read.Raise && stored {
			raised = append(raised, read.Record.Addr)
		}
	}
	for _, read := range r.records {
		stored, err := tx.Refresh(read.record, read.expected, read.raise)
		if err != nil {
			return nil, err
		}
		if read.raise && stored {
			raised = append(raised, read.record.Addr)
		}
	}
	for _, a := range r.forgotten {
		if err := tx.Forget(a); err != nil {
			return nil, err
		}
	}
	return raised, tx.AdoptOutputs(r.outputs)
}

// storedByAnother reports whether another call's read has just stored the same difference.
func storedByAnother(tx *state.Tx, read state.Amendment) (bool, error) {
	snapshot, err := tx.Snapshot()
	if err != nil {
		return false, err
	}
	ours := read.Record
	theirs, ok := snapshot.Records.Get(ours.Addr)
	if !ok || theirs.Revision != read.Read.Revision+1 || theirs.Uncertain != nil || theirs.Object == nil {
		return false, nil
	}
	sameMark := theirs.Mark != "" && theirs.Mark == ours.Mark
	return sameMark && theirs.Txn == ours.Txn && bytes.Equal(theirs.Object.Attributes, ours.Object.Attributes), nil
}

// reads returns what the reads so far have found, by address.
func (p *planner) reads() Reads {
	p.mu.Lock()
	defer p.mu.Unlock()
	var reads Reads
	for _, a := range slices.Sorted(maps.Keys(p.readings)) {
		if read := p.readings[a]; !read.private {
			amendment := state.Amendment{Read: p.stored(a), Record: read.record, Raise: read.raise}
			reads.resources = append(reads.resources, amendment)
		}
	}
	for _, a := range slices.Sorted(maps.Keys(p.kept)) {
		if p.atRest || !p.asksAnew(p.kept[a]) {
			reads.records = append(reads.records, p.keptRecord(p.kept[a]))
		}
	}
	if p.atRest && !p.Hypothetical {
		reads.forgotten = p.forgotten
	}
	p.addAdoptions(&reads)
	return reads
}

// asksAnew reports whether storing a data source's or call's record would put a source that nobody
// has applied in the state. A call's record is only a cache of a pure function, which nobody sees.
func (p *planner) asksAnew(record *state.Record) bool {
	old := p.stored(record.Addr)
	if record.Mode != report.Data {
		return old != nil && old.Mode != record.Mode
	}
	return old == nil || old.Mode != record.Mode || old.Type != record.Type || old.Provider != record.Provider ||
		old.ConfigHash != record.ConfigHash || old.Instance != record.Instance ||
		old.ProviderHash != record.ProviderHash || old.ProviderVersion != record.ProviderVersion
}

// carryLookups puts into the plan what Reads holds back, for its apply to store.
func (w *pass) carryLookups(made *plan.Plan) {
	made.Undeclared = addr.Sorted(w.forgotten)
	made.Lookups = map[addr.Addr]plan.Lookup{}
	for a, record := range w.kept {
		node := w.run.Node(a)
		if node == nil || node.Kind != lang.Data || !eval.Holds(record, node) || w.changes[a] != nil {
			continue
		}
		t, err := w.World.Schema(node.Source, schema.Data, node.Type)
		if err != nil || !w.asksAnew(record) {
			continue
		}
		if _, frozen := made.Inputs[a]; !frozen {
			made.Inputs[a], _ = eval.Decode(record.Object, t)
		}
		made.Lookups[a] = plan.Lookup{ConfigHash: record.ConfigHash, ProviderHash: record.ProviderHash}
	}
}

// keptRecord prepares the record of a data source or call. Where it changes what an apply
// read, it raises the revision, since a later part of that apply's plan may rely on the old value.
func (p *planner) keptRecord(record *state.Record) readRecord {
	read := readRecord{record: record, expected: p.State.Revision(record.Addr)}
	old, _ := p.State.Records.Get(record.Addr)
	if old == nil || old.Txn == "" || old.Object == nil {
		return read
	}
	if !bytes.Equal(old.Object.Attributes, record.Object.Attributes) {
		read.raise = true
		return read
	}
	same := *record
	same.Txn = old.Txn
	read.record = &same
	return read
}

// keep remembers a data source's or call's record, unless a resource's is in its place.
func (p *planner) keep(record *state.Record) {
	if p.managed(record.Addr) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kept[record.Addr] = record
}
