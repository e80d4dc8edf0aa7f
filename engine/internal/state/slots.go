package state

import (
	"maps"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
)

// slot is what an address holds. It outlives its record, so that no revision is reused.
type slot struct {
	addr     addr.Addr
	revision uint64
	record   *Record
}

// changes collects writes for the feed, and for snapshots taken before they are committed.
type changes struct {
	slots   map[addr.Addr]slot
	outputs map[addr.Addr]Output // Nil if they were not written.
}

func (c *changes) add(later changes) {
	if c.slots == nil {
		c.slots = map[addr.Addr]slot{}
	}
	maps.Copy(c.slots, later.slots)
	if later.outputs != nil {
		c.outputs = later.outputs
	}
}

func (tx *Tx) slot(a addr.Addr) (slot, error) {
	data, err := tx.get(recordKey(a))
	if err != nil || data == nil {
		return slot{addr: a}, err
	}
	return tx.decodeSlot(recordKey(a), data)
}

func (tx *Tx) decodeSlot(key string, data []byte) (slot, error) {
	tx.batch.store.recordsRead.Add(1)
	s, ok := decodeSlot(data)
	if !ok {
		return slot{}, tx.damaged(key)
	}
	return s, nil
}

// putRecord stores a copy of record, or deletes the record if that is nil.
func (tx *Tx) putRecord(a addr.Addr, revision uint64, record *Record) {
	s := slot{addr: a, revision: revision}
	if record != nil {
		s.record = new(*record)
		s.record.Addr = a
		s.record.Revision = revision
	}
	tx.kv.Put(recordKey(a), encodeSlot(s))
	if tx.changes.slots == nil {
		tx.changes.slots = map[addr.Addr]slot{}
	}
	tx.changes.slots[a] = s
}

func (tx *Tx) putOutputs(outputs map[addr.Addr]Output) error {
	tx.changes.outputs = outputs
	return tx.put(outputsKey, outputs)
}

// unlockedSlot is for writes in bulk: it looks in the snapshot, and costs no read of its own.
func (tx *Tx) unlockedSlot(a addr.Addr) (s slot, unlocked bool, err error) {
	holders, err := tx.running()
	if err != nil {
		return slot{}, false, err
	}
	for _, h := range holders {
		if h.locks.Holds(string(a)) {
			return slot{}, false, nil
		}
	}
	if s, ok := tx.changes.slots[a]; ok {
		return s, true, nil
	}
	snapshot, err := tx.Snapshot()
	if err != nil {
		return slot{}, false, err
	}
	record, _ := snapshot.Records.Get(a)
	return slot{a, snapshot.Revision(a), record}, true, nil
}

// Refresh stores what planning read, at the next revision if raise is set.
// It does nothing if an apply has locked the record or its revision is not the expected one.
func (tx *Tx) Refresh(record *Record, expected uint64, raise bool) (stored bool, err error) {
	current, unlocked, err := tx.unlockedSlot(record.Addr)
	if err != nil || !unlocked || current.revision != expected {
		return false, err
	}
	if raise {
		expected++
	}
	tx.putRecord(record.Addr, expected, record)
	return true, nil
}

// Forget drops a record that is not a resource's, unless an apply has locked it.
func (tx *Tx) Forget(a addr.Addr) error {
	current, unlocked, err := tx.unlockedSlot(a)
	if unlocked && current.record != nil && current.record.Mode != report.Managed {
		tx.putRecord(a, current.revision+1, nil)
	}
	return err
}
