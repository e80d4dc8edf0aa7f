package state

import (
	"context"
	"fmt"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state/process"
	"github.com/plangate/plangate/transcripts"
)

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
		Actor:   txn.Actor,
		Act:     "recover",
		Outcome: string(fault.Interrupted),
		Message: failure.Message,
		PlanID:  txn.PlanID,
		Txn:     id,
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
		end := s.endIfAbandoned(h, now)
		if end == nil {
			continue
		}
		err := s.Update(ctx, func(tx *Tx) error {
			if running, err := tx.get(runningPrefix + h.Txn); running == nil {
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

// endIfAbandoned returns the update that ends an abandoned transaction, or nil if it may still be running.
func (s *Store) endIfAbandoned(h holder, now time.Time) func(*Tx) error {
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
