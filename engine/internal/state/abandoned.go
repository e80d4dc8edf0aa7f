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

const neverStarted = "it was admitted but never started"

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

// Recover ends the transactions of dead processes on this host, and those whose end this Store could not
// write at the time, and it records gaps in the transcript. When there are none it costs one small read.
// What a state that takes no writes keeps it from doing is left for the next time, so that reading still works.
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
	err = s.recordGaps(ctx, s.openGaps(false))
	for _, h := range holders {
		if end := s.endIfAbandoned(h, now); end != nil && err == nil {
			err = s.storeEnd(ctx, h.Txn, end)
		}
	}
	if fault.Is(err, fault.StateError) {
		return nil
	}
	return err
}

// storeEnd runs end if the transaction is still running.
func (s *Store) storeEnd(ctx context.Context, id string, end func(*Tx) error) error {
	err := s.Update(ctx, func(tx *Tx) error {
		if running, err := tx.get(runningPrefix + id); running == nil {
			return err // Someone else was quicker.
		}
		return end(tx)
	})
	if err == nil {
		s.journals.Delete(id)
	}
	return err
}

// Abandon says that a transaction will not be run, although the commit that was to begin it may have gone through.
// If it did, its locks are freed as soon as the state can be written.
func (s *Store) Abandon(id string) {
	j := &Journal{store: s, txn: Txn{ID: id}}
	s.journals.Store(id, j)
	j.endLater(func(tx *Tx) error { return tx.interrupt(id, neverStarted) })
}

// endLater leaves an end that could not be stored to the next Recover. It also keeps
// trying itself, since other machines wait for the locks even if this one gets no more calls.
func (j *Journal) endLater(end func(*Tx) error) {
	const longestPause = 5 * time.Second
	j.unstored.Store(&end)
	s := j.store
	go func() {
		for pause := time.Second; ; pause = min(2*pause, longestPause) {
			select {
			case <-s.lifetime.Done():
				return
			case <-time.After(pause):
			}
			if err := s.storeEnd(s.lifetime, j.txn.ID, end); !fault.Is(err, fault.StateError) {
				return
			}
		}
	}()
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
		cause = neverStarted
	default:
		return nil
	}
	return func(tx *Tx) error { return tx.interrupt(h.Txn, cause) }
}
