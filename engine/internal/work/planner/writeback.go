package planner

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state"
)

// WriteBack is a record as a read left it.
type WriteBack struct {
	Record *state.Record
	// Expected is the revision that was read, and Raise says whether the read changed it.
	Expected uint64
	Raise    bool
}

// WriteBacks returns what the reads so far have found, by address. It is valid after an error too.
func (p *Planner) WriteBacks() []WriteBack {
	p.mu.Lock()
	defer p.mu.Unlock()
	var out []WriteBack
	for a, read := range p.readings {
		out = append(out, WriteBack{read.record, p.State.Revision(a), read.raise})
	}
	for a, record := range p.kept {
		out = append(out, p.keptWriteBack(a, record))
	}
	slices.SortFunc(out, func(a, b WriteBack) int { return cmp.Compare(a.Record.Addr, b.Record.Addr) })
	return out
}

// keptWriteBack raises the revision where it changes what an apply read, since a later part of that plan may rely on it.
func (p *Planner) keptWriteBack(a addr.Addr, record *state.Record) WriteBack {
	old, _ := p.State.Records.Get(a)
	if old == nil || old.Txn == "" || old.Object == nil {
		return WriteBack{record, p.State.Revision(a), false}
	}
	if !bytes.Equal(old.Object.Attributes, record.Object.Attributes) {
		return WriteBack{record, old.Revision, true}
	}
	same := *record
	same.Txn = old.Txn
	return WriteBack{&same, old.Revision, false}
}

// Forgotten lists the records of data sources and calls that are no longer declared.
func (p *Planner) Forgotten() []addr.Addr {
	if p.last == nil || p.Hypothetical {
		return nil
	}
	return p.last.forgotten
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

// Drifted returns the records that were read and differ from their objects, by address.
func (p *Planner) Drifted() []*state.Record {
	var out []*state.Record
	for _, back := range p.WriteBacks() {
		if back.Record.Mark != "" {
			out = append(out, back.Record)
		}
	}
	return out
}
