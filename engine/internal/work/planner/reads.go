package planner

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state"
)

// Reads is what planning learned from the providers, ready to be written back to the state.
type Reads struct {
	records []readRecord
	// forgotten lists the records of data sources and calls that are no longer declared.
	forgotten []addr.Addr
}

// readRecord is a record as a read left it.
type readRecord struct {
	record *state.Record
	// expected is the revision that was read, and raise says whether the read changed it.
	expected uint64
	raise    bool
}

// Empty reports whether there is nothing to store.
func (r Reads) Empty() bool { return len(r.records) == 0 && len(r.forgotten) == 0 }

// Raises reports whether Store may raise a revision. A plan pins revisions, so such
// reads are stored before it is, and it is stored as [plan.Plan.Repinned] returns it.
func (r Reads) Raises() bool {
	return slices.ContainsFunc(r.records, func(read readRecord) bool { return read.raise })
}

// Store writes the reads back, and lists the records whose revisions went up by one for it.
// A record that someone else has written since it was read is left alone.
func (r Reads) Store(tx *state.Tx) (raised []addr.Addr, err error) {
	for _, read := range r.records {
		stored, err := tx.Refresh(read.record, read.expected, read.raise)
		if err != nil {
			return nil, err
		}
		if !read.raise {
			continue
		}
		if !stored {
			stored, err = read.storedByAnother(tx)
			if err != nil {
				return nil, err
			}
		}
		if stored {
			raised = append(raised, read.record.Addr)
		}
	}
	for _, a := range r.forgotten {
		if err := tx.Forget(a); err != nil {
			return nil, err
		}
	}
	return raised, nil
}

// storedByAnother reports whether another call's read has just stored the same difference.
func (read readRecord) storedByAnother(tx *state.Tx) (bool, error) {
	snapshot, err := tx.Snapshot()
	if err != nil {
		return false, err
	}
	ours := read.record
	theirs, ok := snapshot.Records.Get(ours.Addr)
	if !ok || theirs.Revision != read.expected+1 || theirs.Uncertain != nil || theirs.Object == nil {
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
	for a, read := range p.readings {
		reads.records = append(reads.records, readRecord{read.record, p.State.Revision(a), read.raise})
	}
	for _, record := range p.kept {
		reads.records = append(reads.records, p.keptRecord(record))
	}
	slices.SortFunc(reads.records, func(a, b readRecord) int { return cmp.Compare(a.record.Addr, b.record.Addr) })
	if !p.Hypothetical {
		reads.forgotten = p.forgotten
	}
	return reads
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
