package state

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/sys/failpoint"
)

// Journal is how a running apply writes. Its methods take no context: what a provider
// has done must be stored whoever is still waiting. Different nodes may use it at once.
type Journal struct {
	store *Store
	txn   Txn
	stop  func()

	steps   atomic.Uint64
	backlog backlog
	// open holds the addresses whose intent has no result yet.
	open sync.Map
	// turns holds the addresses that have a turn, or wait for one.
	turns sync.Map
	// unstored is an ending that Finish could not commit, which Recover tries again.
	unstored atomic.Pointer[func(*Tx) error]
	// heed is what OnCancel was given.
	heed atomic.Pointer[func(Cancellation)]
}

// Result is what one step did to a node.
type Result struct {
	Addr addr.Addr `json:"addr"`
	// Record is nil to delete the record.
	Record    *Record       `json:"record"`
	Action    report.Action `json:"action"`
	Added     int           `json:"added,omitempty"`
	Changed   int           `json:"changed,omitempty"`
	Destroyed int           `json:"destroyed,omitempty"`
	Forgotten int           `json:"forgotten,omitempty"`
	// Done is set on the node's last step.
	Done bool `json:"done"`
}

// journalEntry is an Entry as stored; To is zero until the record is written.
type journalEntry struct {
	Entry
	Intent *Intent `json:"intent,omitempty"`
	// Unsettled is set while the record was written but still has its old revision.
	// Were the revision raised at the first of several steps, a plan made between
	// them would still look fresh after the last.
	Unsettled bool `json:"unsettled,omitempty"`
	// Step numbers the last result, so that one whose commit went unanswered is not counted twice.
	Step uint64 `json:"step,omitempty"`
}

// Journal starts the heartbeat of a transaction that Begin has logged. The caller must call Finish.
func (s *Store) Journal(txn *Txn) *Journal {
	ctx, cancel := context.WithCancel(context.Background())
	var beating sync.WaitGroup
	j := &Journal{store: s, txn: *txn, stop: func() { cancel(); beating.Wait() }}
	s.journals.Store(txn.ID, j)
	beating.Go(func() { j.beat(ctx) })
	return j
}

func (j *Journal) beat(ctx context.Context) {
	ticker := time.NewTicker(heartbeatEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// A missed beat is made up by the next, and the apply's own writes report a lasting failure.
		_ = fault.Contain(func() error { return j.store.Update(ctx, j.noteHeartbeat) })
	}
}

func (j *Journal) noteHeartbeat(tx *Tx) error {
	h, found, err := load[holder](tx, runningPrefix+j.txn.ID)
	if !found {
		return err
	}
	h.Heartbeat = tx.Now()
	return tx.put(runningPrefix+h.Txn, h)
}

// edit changes a node's entry, provided that the apply still holds its locks.
func (j *Journal) edit(a addr.Addr, keys []string, change func(*Tx, *journalEntry) error) error {
	id := j.txn.ID
	keys = append(keys, runningPrefix+id, entryKey(id, a), turnsKey)
	return j.store.update(context.Background(), keys, func(tx *Tx) error {
		if err := tx.checkHoldsLocks(id); err != nil {
			return err
		}
		if err := j.noticeCancel(tx); err != nil {
			return err
		}
		return tx.editEntry(id, a, func(e *journalEntry) error { return change(tx, e) })
	})
}

// checkHoldsLocks fails for a transaction that someone else has ended.
func (tx *Tx) checkHoldsLocks(txn string) error {
	running, err := tx.get(runningPrefix + txn)
	if err != nil || running != nil {
		return err
	}
	return fault.New(fault.Interrupted, "Plan again to see what is left to do.",
		"transaction %s has lost its locks and can write nothing more", txn)
}

func (tx *Tx) editEntry(txn string, a addr.Addr, change func(*journalEntry) error) error {
	e, _, err := load[journalEntry](tx, entryKey(txn, a))
	if err != nil {
		return err
	}
	e.Addr = a
	if err := change(&e); err != nil {
		return err
	}
	return tx.put(entryKey(txn, a), e)
}

// IntendInTurn stores, durably, that the provider is about to be called for the turn's node.
// If it returns a turn that is ahead, it has stored no intent, and keeps the write's place for the next try.
// The turn ends with Commit or EndTurn.
func (j *Journal) IntendInTurn(intent Intent, turn Turn) (ahead *Turn, err error) {
	intent.Txn = j.txn.ID
	turn.Txn = j.txn.ID
	if len(turn.Parents) > 0 {
		j.turns.Store(turn.Addr, true)
	}
	failpoint.Hit("journal-before-intent")
	err = retry(func() error {
		if err := j.backlog.await(); err != nil {
			return err
		}
		return j.edit(turn.Addr, nil, func(tx *Tx, e *journalEntry) (err error) {
			ahead, err = tx.takeTurn(turn)
			if ahead == nil {
				e.Intent = &intent
			}
			return err
		})
	})
	if err == nil && ahead == nil {
		j.open.Store(turn.Addr, true)
		failpoint.Hit("journal-after-intent")
	}
	return ahead, err
}

// Withdraw clears the node's intent, because the provider answered that it did nothing.
func (j *Journal) Withdraw(a addr.Addr) error {
	j.open.Delete(a)
	return retry(func() error {
		return j.edit(a, nil, func(_ *Tx, e *journalEntry) error {
			e.Intent = nil
			return nil
		})
	})
}

// Commit stores a result and clears the node's intent. The node's revision rises by one,
// however many steps it takes, once its last step is done or the apply ends.
// A provider's result that cannot be stored is saved to a recovery file, which the error names.
func (j *Journal) Commit(result Result) error {
	failpoint.Hit("journal-before-result")
	step := j.steps.Add(1)
	_, hasTurn := j.turns.Load(result.Addr)
	store := func(tx *Tx, e *journalEntry) error {
		if e.Step == step {
			return nil
		}
		e.Step = step
		if hasTurn {
			if err := tx.endTurn(j.txn.ID, result.Addr); err != nil {
				return err
			}
		}
		return tx.storeResult(j.txn.ID, e, result)
	}
	err := j.backlog.retry(func() error {
		return j.edit(result.Addr, []string{recordKey(result.Addr), txnPrefix + j.txn.ID}, store)
	})
	if err == nil {
		j.turns.Delete(result.Addr)
	}
	if _, providerActed := j.open.LoadAndDelete(result.Addr); err != nil && providerActed {
		return j.saveRecoveryFile(result, err)
	}
	failpoint.Hit("journal-after-result")
	return err
}

func (tx *Tx) storeResult(id string, e *journalEntry, result Result) error {
	e.Intent = nil
	e.Action = result.Action
	e.Done = e.Done || result.Done
	if err := tx.writeStep(e, result.Record, e.Done); err != nil {
		return err
	}
	if result.Added+result.Changed+result.Destroyed+result.Forgotten == 0 {
		return nil
	}
	txn, err := tx.Txn(id)
	if err != nil {
		return err
	}
	txn.Added += result.Added
	txn.Changed += result.Changed
	txn.Destroyed += result.Destroyed
	txn.Forgotten += result.Forgotten
	return tx.put(txnPrefix+id, txn)
}

// writeStep writes the entry's record. Only a step that settles it raises the revision.
func (tx *Tx) writeStep(e *journalEntry, record *Record, settle bool) error {
	current, err := tx.slot(e.Addr)
	if err != nil {
		return err
	}
	if e.To == 0 {
		e.From = current.revision
	}
	e.To = current.revision + 1
	e.Unsettled = !settle
	if settle {
		current.revision = e.To
	}
	tx.putRecord(e.Addr, current.revision, record)
	return nil
}

// Finish ends the transaction, frees its locks and runs also, if not nil, in the same commit.
// If the locks were taken away meanwhile, the transaction stays interrupted.
// If the end cannot be stored, Finish returns the error, and stores it as soon as it can.
func (j *Journal) Finish(ending Ending, also func(*Tx) error) (*Txn, error) {
	defer j.stop()
	id := j.txn.ID
	end := func(tx *Tx) error { return tx.end(id, ending) }
	failpoint.Hit("journal-before-finish")
	var txn *Txn
	finish := func(tx *Tx) (err error) {
		err = end(tx)
		if err == nil && also != nil {
			err = also(tx)
		}
		if err == nil {
			txn, err = tx.Txn(id)
		}
		return err
	}
	keys := []string{runningPrefix + id, txnPrefix + id, named(reservationPrefix, j.txn.Actor)}
	if err := retry(func() error { return j.store.update(context.Background(), keys, finish) }); err != nil {
		j.endLater(end)
		if ending.Error != nil { // It may name a recovery file.
			err = errors.Join(ending.Error, err)
		}
		return nil, err
	}
	j.store.journals.Delete(id)
	failpoint.Hit("journal-after-finish")
	return txn, nil
}
