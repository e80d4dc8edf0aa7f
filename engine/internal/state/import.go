package state

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
)

// Origin is what a state knows of the state files of OpenTofu that it was read from, or written to.
// The zero Origin is that of a state which an operator chose to start empty.
type Origin struct {
	// Lineage, Serial and Writer are those of the file that was imported last.
	// An estate that was never imported gets its lineage from its first export.
	Lineage string `json:"lineage,omitempty"`
	Serial  uint64 `json:"serial,omitempty"`
	Writer  string `json:"writer,omitempty"`
	// Sources maps each [addr.ProviderKey] to the source, with its host, that the file had.
	Sources map[string]string `json:"sources,omitempty"`
	// Versions lists the file that was imported and the last ones that were exported, oldest first.
	Versions []FileVersion `json:"versions,omitempty"`
}

// FileVersion is one state file. Its digest is keyed with the estate's key.
type FileVersion struct {
	Serial uint64 `json:"serial"`
	Digest string `json:"digest"`
}

// LastSerial returns the serial of the file that was imported or exported last.
func (o *Origin) LastSerial() uint64 {
	if len(o.Versions) == 0 {
		return 0
	}
	return o.Versions[len(o.Versions)-1].Serial
}

// Origin returns nil for a state that was neither imported, exported nor started empty on purpose.
func (tx *Tx) Origin() (*Origin, error) {
	origin, _, err := load[*Origin](tx, originKey)
	return origin, err
}

// PutOrigin stores the origin.
func (tx *Tx) PutOrigin(origin *Origin) error { return tx.put(originKey, origin) }

// HasAdmitted reports whether the log has a transaction that was not refused.
func (tx *Tx) HasAdmitted() (found bool, err error) {
	err = tx.Log(0, func(txn *Txn) (bool, error) {
		found = txn.Status != report.Rejected
		return !found, nil
	})
	return found, err
}

// CheckIdle fails while an apply is running.
func (tx *Tx) CheckIdle() error { return tx.batch.store.checkIdle(tx.kv) }

// Import puts records and outputs in the place of all that the state holds, and logs that as txn.
// It is refused like an apply that writes them all, and also while any other apply runs.
// It returns the resources that lose their records.
func (tx *Tx) Import(
	txn *Txn, records map[addr.Addr]*Record, outputs map[addr.Addr]Output,
) (dropped []addr.Addr, err error) {
	current, err := tx.Snapshot()
	if err != nil {
		return nil, err
	}
	written := slices.Collect(maps.Keys(records))
	for a := range current.Records.Under("") {
		written = append(written, a)
	}
	written = addr.Sorted(written)
	if err := tx.CheckLocks(txn.Actor, Claim{Writes: written, Destroys: written}); err != nil {
		return nil, err
	}
	if err := tx.CheckIdle(); err != nil {
		return nil, err
	}

	for _, a := range written {
		old, _ := current.Records.Get(a)
		revision := current.Revision(a)
		entry := Entry{Addr: a, Action: report.Import, From: revision, To: revision + 1, Done: true}
		tx.putRecord(a, entry.To, records[a])
		if !isManaged(records[a]) {
			if !isManaged(old) {
				continue
			}
			entry.Action = report.Forget
			dropped = append(dropped, a)
		}
		txn.Planned++
		if err := tx.put(entryKey(txn.ID, a), journalEntry{Entry: entry}); err != nil {
			return nil, err
		}
	}
	if err := tx.putOutputs(outputs); err != nil {
		return nil, err
	}
	tx.kv.Delete(appliedTagsKey)
	txn.Forgotten = len(dropped)
	txn.Status = report.Applied
	txn.Started = tx.Now()
	txn.Ended = tx.Now()
	return dropped, tx.appendTxn(txn)
}

func isManaged(record *Record) bool { return record != nil && record.Mode == report.Managed }

// HasResources reports whether any record is that of a resource.
func (s *Snapshot) HasResources() bool {
	for _, record := range s.Records.Under("") {
		if isManaged(record) {
			return true
		}
	}
	return false
}

// AdoptOutputs puts outputs in the place of imported ones that have the same values.
func (tx *Tx) AdoptOutputs(adopted map[addr.Addr]Output) error {
	if len(adopted) == 0 {
		return nil
	}
	outputs, err := tx.loadOutputs()
	if err != nil {
		return err
	}
	for a, output := range adopted {
		if old := outputs[a]; old.Imported && string(old.Value) == string(output.Value) {
			outputs[a] = output
		}
	}
	return tx.putOutputs(outputs)
}
