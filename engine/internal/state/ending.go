package state

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/process"
	"github.com/plangate/plangate/engine/internal/report"
	"github.com/plangate/plangate/reservations"
	"github.com/plangate/plangate/transcripts"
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
		if err := tx.settle(txn, e); err != nil {
			return err
		}
	}
	if err := tx.fulfilReservations(txn, done, ending); err != nil {
		return err
	}
	if err := tx.mergeOutputs(ending.Outputs); err != nil {
		return err
	}
	txn.Status, txn.Error, txn.Ended = ending.Status, ending.Error, tx.Now()
	if ending.Error != nil {
		txn.Message = ending.Error.Message
	}
	tx.kv.Delete(runningPrefix + id)
	tx.kv.Delete(claimPrefix + id)
	tx.holders = nil
	return tx.put(txnPrefix+id, txn)
}

// noteRecoveryFiles lets an apply that has lost its locks add one thing to the log: where its results are.
func (tx *Tx) noteRecoveryFiles(txn *Txn, failure *fault.Error) error {
	if failure == nil || failure.Details == nil || failure.Details.RecoveryFile == "" || strings.Contains(txn.Message, failure.Message) {
		return nil
	}
	txn.Message += "\n" + failure.Message
	txn.Error = new(*failure)
	txn.Error.Message = txn.Message
	return tx.put(txnPrefix+txn.ID, txn)
}

// settle raises the revision of a node whose change stopped part-way, and marks it if an intent is open.
func (tx *Tx) settle(txn *Txn, e journalEntry) error {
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
		if e.Action == "" {
			e.Action = intent.Action
		}
		e.Intent, e.Done = nil, false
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
	applied, pending := []string(nil), addr.Strings(ending.Remaining)
	for _, a := range locks.Writes {
		if done[a] || ending.Status == report.Applied {
			applied = append(applied, a)
		} else {
			pending = append(pending, a)
		}
	}
	return tx.editReservations(txn.Actor, func(own reservations.Table) reservations.Table {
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

// interrupt ends a transaction on behalf of a holder that cannot.
func (tx *Tx) interrupt(id, cause string) error {
	failure := fault.New(fault.Interrupted,
		"What had finished is recorded. Plan again: the new plan names what is uncertain and what is left to do.",
		"transaction %s was interrupted: %s", id, cause)
	if err := tx.end(id, Ending{Status: report.Interrupted, Error: failure}); err != nil {
		return err
	}
	txn, err := tx.Txn(id)
	if err != nil {
		return err
	}
	return tx.Transcribe(transcripts.Entry{
		Actor: txn.Actor, Act: "recover", Outcome: string(fault.Interrupted), Message: failure.Message, PlanID: txn.PlanID, Txn: id,
	})
}

// Recover ends the transactions of dead processes on this host, and those whose end
// this Store could not write at the time. When there are none it costs one small read.
func (s *Store) Recover(ctx context.Context) error {
	var holders []holder
	var now time.Time
	err := s.View(ctx, func(tx *Tx) (err error) {
		now = tx.Now()
		holders, err = loadAll[holder](tx, runningPrefix)
		return err
	})
	if err != nil {
		return err
	}
	for _, h := range holders {
		end := s.remedy(h, now)
		if end == nil {
			continue
		}
		err := s.Update(ctx, func(tx *Tx) error {
			if fence, err := tx.get(runningPrefix + h.Txn); fence == nil {
				return err // Someone else was quicker.
			}
			return end(tx)
		})
		if err != nil {
			return err
		}
		s.journals.Delete(h.Txn)
	}
	return nil
}

// remedy returns the update that ends an abandoned transaction, or nil if it may still be running.
func (s *Store) remedy(h holder, now time.Time) func(*Tx) error {
	known, _ := s.journals.Load(h.Txn)
	if journal, ok := known.(*Journal); ok {
		if end := journal.unstored.Load(); end != nil {
			return *end
		}
		return nil
	}
	var cause string
	switch fate := process.FateOf(h.Process); {
	case fate == process.Dead:
		cause = fmt.Sprintf("its process (pid %d on %s) died", h.Process.PID, h.Process.Host)
	case fate == process.EarlierBoot && h.stale(now):
		cause = h.Process.Host + " was restarted"
	case h.Session == s.session && h.stale(now):
		cause = "it was admitted but never started"
	default:
		return nil
	}
	return func(tx *Tx) error { return tx.interrupt(h.Txn, cause) }
}
