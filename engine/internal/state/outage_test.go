package state

import (
	"encoding/json"
	"errors"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/transcripts"
)

// beginUnanswered begins a transaction in a commit that goes through and is reported as failed.
func (e *estate) beginUnanswered() *Txn {
	txn := &Txn{ID: NewTxnID(), Actor: "ana"}
	e.backend.failure.Store(new(errors.New("the connection broke")))
	e.backend.afterCommit.Store(true)
	err := e.try(func(tx *Tx) error { return tx.Begin(txn, Claim{Writes: addrs("a")}) })
	wantFault(e.t, err, fault.StateError, "broke")
	want(e.t, "locks", len(ask(e, (*Tx).Locks)), "1")
	return txn
}

func testUnansweredAdmission(t *testing.T, e *estate) {
	refused := e.beginUnanswered()
	e.must(func(tx *Tx) error { return tx.Refuse(refused) })
	want(t, "locks and log after the refusal", []int{e.keys(runningPrefix), e.keys(claimPrefix), e.keys(logPrefix)},
		"[0 0 1]")

	e.Abandon(e.beginUnanswered().ID)
	check(t, e.Recover(t.Context()))
	want(t, "locks after the next call", e.keys(runningPrefix), "0")

	// The first release logged such a transaction as rejected, and nothing could free its locks.
	stuck := e.beginUnanswered()
	stuck.Status = report.Rejected
	e.must(func(tx *Tx) error { return tx.put(txnPrefix+stuck.ID, stuck) })
	e.must(func(tx *Tx) error {
		_, err := tx.Unlock("operator", addrs("a"), false)
		return err
	})
	want(t, "locks after an unlock", e.keys(runningPrefix), "0")
}

func TestAbandonedLocksAreFreedWithoutAnotherCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEstate(t)
		txn := e.beginUnanswered()
		e.backend.failure.Store(new(errors.New("the database is away")))
		e.Abandon(txn.ID)
		time.Sleep(time.Minute)
		e.backend.failure.Store(nil)
		time.Sleep(10 * time.Second)
		want(t, "locks", e.keys(runningPrefix), "0")
	})
}

func (e *estate) missCalls(n int) {
	e.backend.failure.Store(new(error(syscall.ENOSPC)))
	defer e.backend.failure.Store(nil)
	for range n {
		check(e.t, e.Recover(e.t.Context()))
		call := &Call{Store: e.Store, Entry: transcripts.Entry{Act: "state"}, Wanted: true}
		wantFault(e.t, call.End(e.t.Context()), fault.StateError, "is full")
	}
}

func (e *estate) recordedGaps() (calls []int) {
	for _, entry := range ask(e, func(tx *Tx) ([]transcripts.Entry, error) { return tx.Transcript(0, 0) }) {
		var gap Gap
		if IsGap(entry) && json.Unmarshal(entry.Arguments, &gap) == nil {
			calls = append(calls, gap.Calls)
		}
	}
	return calls
}

func TestEveryMissedCallIsCountedOnceWhoeverRecordsIt(t *testing.T) {
	e := newEstate(t)
	e.missCalls(3)
	check(t, e.another().Recover(t.Context()))
	want(t, "recorded by another process", e.recordedGaps(), "[3]")
	e.missCalls(2)
	check(t, e.Recover(t.Context()))
	want(t, "then by its own", e.recordedGaps(), "[3 2]")
	want(t, "left to record", []any{e.another().RecordGaps(t.Context()).Calls, e.findMarkers()}, "[0 []]")
	want(t, "entries", e.verifyTranscript(), "2")
}
