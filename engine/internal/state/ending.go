package state

import (
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/reservations"
)

// Ending says how an apply ended.
type Ending struct {
	Status report.Status
	Error  *fault.Error
	// Outputs holds the outputs that changed; nil deletes one.
	Outputs map[addr.Addr]*Output
	// Remaining lists the plan's changes outside this apply. A reservation that covers one stays.
	Remaining []addr.Addr
}

// end closes a running transaction.
func (tx *Tx) end(id string, ending Ending) error {
	txn, err := tx.Txn(id)
	if err != nil {
		return err
	}
	// The locks go whatever the log says: the first release could log a transaction that held some as rejected.
	defer tx.freeLocks(id)
	if txn.Status != report.Running {
		return tx.noteRecoveryFiles(txn, ending.Error)
	}
	entries, err := loadAll[journalEntry](tx, entriesOf(id))
	if err != nil {
		return err
	}
	done := map[string]bool{}
	for _, e := range entries {
		if e.Intent != nil {
			txn.Uncertain = append(txn.Uncertain, e.Addr)
		} else if e.Done {
			done[string(e.Addr)] = true
		}
		if err := tx.settle(txn, e, ending.Status); err != nil {
			return err
		}
	}
	if err := tx.fulfilReservations(txn, done, ending); err != nil {
		return err
	}
	if err := tx.mergeOutputs(ending.Outputs); err != nil {
		return err
	}
	if err := tx.dropTurns(func(turn Turn) bool { return turn.Txn == id }); err != nil {
		return err
	}
	txn.Status = ending.Status
	txn.Error = ending.Error
	txn.Ended = tx.Now()
	if ending.Error != nil {
		txn.Message = ending.Error.Message
	}
	acted := slices.ContainsFunc(entries, func(e journalEntry) bool { return e.To > 0 || e.Intent != nil })
	if err := tx.noteTags(txn, acted); err != nil {
		return err
	}
	return tx.put(txnPrefix+id, txn)
}

func (tx *Tx) freeLocks(id string) {
	tx.kv.Delete(runningPrefix + id)
	tx.kv.Delete(claimPrefix + id)
	tx.holders = nil
}

// noteRecoveryFiles lets an apply that has lost its locks add one thing to the log: where its results are.
func (tx *Tx) noteRecoveryFiles(txn *Txn, failure *fault.Error) error {
	file := recoveryFileOf(failure)
	if file == "" || file == recoveryFileOf(txn.Error) {
		return nil
	}
	txn.Message += "\n" + failure.Message
	txn.Error = new(*failure)
	txn.Error.Message = txn.Message
	return tx.put(txnPrefix+txn.ID, txn)
}

func recoveryFileOf(failure *fault.Error) string {
	if failure == nil || failure.Details == nil {
		return ""
	}
	return failure.Details.RecoveryFile
}

// settle raises the revision of a node whose change stopped part-way, and marks it if an intent is open.
func (tx *Tx) settle(txn *Txn, e journalEntry, status report.Status) error {
	if e.Intent == nil && !e.Unsettled {
		return nil
	}
	current, err := tx.slot(e.Addr)
	if err != nil {
		return err
	}
	record := current.record
	if intent := e.Intent; intent != nil {
		if record == nil {
			record = &Record{
				Mode: report.Managed, Type: intent.Type, Provider: intent.Provider, Instance: intent.Instance,
				Actor: txn.Actor, Txn: txn.ID,
			}
		}
		record.Uncertain = intent
		if status != report.Interrupted {
			record.ReadAt = time.Time{} // The apply saw its call go unanswered, so what was last read no longer counts.
		}
		if e.Action == "" {
			e.Action = intent.Action
		}
		e.Intent = nil
		e.Done = false
	}
	if err := tx.writeStep(&e, record, true); err != nil {
		return err
	}
	return tx.put(entryKey(txn.ID, e.Addr), e)
}

func (tx *Tx) fulfilReservations(txn *Txn, done map[string]bool, ending Ending) error {
	if own, err := tx.get(named(reservationPrefix, txn.Actor)); own == nil {
		return err
	}
	locks, err := tx.locksOf(txn.ID)
	if err != nil {
		return err
	}
	var applied []string
	pending := addr.Strings(ending.Remaining)
	for _, a := range locks.Writes {
		if done[a] || ending.Status == report.Applied {
			applied = append(applied, a)
		} else {
			pending = append(pending, a)
		}
	}
	return tx.editReservations(txn.Actor, func(own reservations.Table, _ ties) reservations.Table {
		return own.Fulfil(txn.Actor, applied, pending)
	})
}

func (tx *Tx) mergeOutputs(changed map[addr.Addr]*Output) error {
	if len(changed) == 0 {
		return nil
	}
	outputs, err := tx.loadOutputs()
	if err != nil {
		return err
	}
	for a, output := range changed {
		if output == nil {
			delete(outputs, a)
		} else {
			outputs[a] = *output
		}
	}
	return tx.putOutputs(outputs)
}
