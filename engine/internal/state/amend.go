package state

import (
	"bytes"
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Amendment is what a read of a resource's object adds to its record.
type Amendment struct {
	// Read is the record that the read started from, and Record what is to take its place.
	Read, Record *Record
	// Raise is set for drift, which raises the revision and so makes the plans that rely on the record stale.
	Raise bool
}

// Amend stores what planning read. It does nothing if an apply has locked
// the record or may be about to read it again, or if it is no longer the one that was read.
func (tx *Tx) Amend(amendment Amendment) (stored bool, err error) {
	holders, err := tx.running()
	if err != nil {
		return false, err
	}
	if amendment.Read.Mark == MarkAffected && len(holders) > 0 && !amendment.Raise {
		return false, nil
	}
	return tx.amend("", amendment)
}

// amend heeds the locks of every apply but txn.
func (tx *Tx) amend(txn string, amendment Amendment) (stored bool, err error) {
	read := amendment.Read
	holders, err := tx.running()
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(holders, func(h holder) bool { return h.Txn != txn && h.locks.Holds(string(read.Addr)) }) {
		return false, nil
	}
	snapshot, err := tx.Snapshot()
	if err != nil {
		return false, err
	}
	current, ok := snapshot.Records.Get(read.Addr)
	if !ok || current.Revision != read.Revision || current.Mark != read.Mark || current.Object == nil ||
		current.Imported != read.Imported || !bytes.Equal(current.Object.Attributes, read.Object.Attributes) {
		return false, nil
	}
	revision := current.Revision
	if amendment.Raise {
		revision++
	}
	tx.putRecord(read.Addr, revision, amendment.Record)
	return true, nil
}

// Amend stores what the apply read, in one commit.
// It leaves alone, and returns, the records that someone else has locked or written.
func (j *Journal) Amend(amendments []Amendment) (refused []addr.Addr, err error) {
	if len(amendments) == 0 {
		return nil, nil
	}
	id := j.txn.ID
	store := func(tx *Tx) error {
		if err := tx.checkHoldsLocks(id); err != nil {
			return err
		}
		refused = nil
		for _, amendment := range amendments {
			stored, err := tx.amend(id, amendment)
			if err != nil {
				return err
			}
			if !stored {
				refused = append(refused, amendment.Read.Addr)
			}
		}
		return nil
	}
	err = retry(func() error { return j.store.update(context.Background(), []string{runningPrefix + id}, store) })
	return refused, err
}

// Snapshot returns the records as they are now, with all that the apply has committed.
func (j *Journal) Snapshot() (*Snapshot, error) { return j.store.Snapshot(context.Background()) }
