package state

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Snapshot is every record at one moment. It is immutable, and the zero Snapshot is empty.
type Snapshot struct {
	Records addr.Tree[*Record]
	Outputs map[addr.Addr]Output
	// Seq grows with each committed write to a record or to the outputs.
	Seq uint64

	head    feedHead
	deleted addr.Tree[uint64]
	index   dependencyIndex
	step    *step
}

// step leads from one snapshot to the next. It keeps no snapshot alive.
type step struct {
	previous *step
	written  []addr.Addr
	// length counts the addresses in the chain up to here.
	length int
}

// Snapshot returns the current records. It reads only those written since the last call.
func (s *Store) Snapshot(ctx context.Context) (snapshot *Snapshot, err error) {
	err = s.View(ctx, func(tx *Tx) error {
		snapshot, err = tx.Snapshot()
		return err
	})
	return snapshot, err
}

// Snapshot returns the records as they were when this function of View or Update started.
func (tx *Tx) Snapshot() (*Snapshot, error) {
	if tx.snapshot != nil {
		return tx.snapshot, nil
	}
	snapshot, err := tx.batch.committed()
	if err != nil {
		return nil, err
	}
	if pending := tx.batch.changes; len(pending.slots) > 0 || pending.outputs != nil {
		if pending.outputs == nil {
			pending.outputs = snapshot.Outputs
		}
		head := feedHead{Seq: snapshot.Seq + uint64(max(len(pending.slots), 1))}
		snapshot = snapshot.with(head, slices.Collect(maps.Values(pending.slots)), pending.outputs)
	}
	tx.snapshot = snapshot
	return snapshot, nil
}

// Revision returns the revision at a, which a deleted record keeps. It is 0 where there never was one.
func (s *Snapshot) Revision(a addr.Addr) uint64 {
	if record, ok := s.Records.Get(a); ok {
		return record.Revision
	}
	revision, _ := s.deleted.Get(a)
	return revision
}

// Since returns, in order, the records written or deleted since old.
// Any old, or nil, gives a correct answer; a recent one costs only the change.
func (s *Snapshot) Since(old *Snapshot) []addr.Addr {
	if old == nil {
		old = new(Snapshot)
	}
	var written []addr.Addr
	for step := s.step; step != nil && old.step != nil; step = step.previous {
		if step == old.step {
			return addr.Sorted(written)
		}
		written = append(written, step.written...)
	}
	return s.differences(old)
}

func (s *Snapshot) differences(old *Snapshot) (different []addr.Addr) {
	for a, record := range s.Records.Under("") {
		if before, _ := old.Records.Get(a); before != record && !reflect.DeepEqual(before, record) {
			different = append(different, a)
		}
	}
	for a := range old.Records.Under("") {
		if _, kept := s.Records.Get(a); !kept {
			different = append(different, a)
		}
	}
	return addr.Sorted(different)
}

// with returns the snapshot that follows s once the slots are written.
func (s *Snapshot) with(head feedHead, slots []slot, outputs map[addr.Addr]Output) *Snapshot {
	records := s.Records.Edit()
	deleted := s.deleted.Edit()
	index := s.index.edit()
	for _, slot := range slots {
		var before, after []addr.Addr
		if old, ok := s.Records.Get(slot.addr); ok {
			before = old.Deps
		}
		if slot.record == nil {
			records.Delete(slot.addr)
			deleted.Set(slot.addr, slot.revision)
		} else {
			records.Set(slot.addr, slot.record)
			after = slot.record.Deps
		}
		index.change(slot.addr, before, after)
	}
	return &Snapshot{
		Records: records.Done(), Outputs: outputs, Seq: head.Seq,
		head: head, deleted: deleted.Done(), index: index.done(), step: s.step.then(slots),
	}
}

// then extends the chain, or starts a new one so that a server's memory stays flat.
func (s *step) then(slots []slot) *step {
	if s == nil || s.length+len(slots) > feedLength {
		return new(step)
	}
	next := &step{previous: s, length: s.length + len(slots) + 1}
	for _, slot := range slots {
		// The address points into its record's bytes, which the chain must not keep alive.
		next.written = append(next.written, addr.Addr(strings.Clone(string(slot.addr))))
	}
	return next
}
