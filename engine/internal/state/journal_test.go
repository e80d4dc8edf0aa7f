package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
)

func testRevisions(t *testing.T, e *estate) {
	want(t, "never written", e.snapshot().Revision("a"), "0")
	want(t, "create", e.write("a", record("a", "1")), "1")
	want(t, "delete", e.write("a", nil), "2")
	want(t, "after the delete, cold", e.another().snapshot().Revision("a"), "2")
	want(t, "records", e.snapshot().Records.Len(), "0")
	want(t, "create again", e.write("a", record("a", "2")), "3")
}

func testChangeInSteps(t *testing.T, e *estate) {
	e.write("a", record("a", "old"))
	j := e.begin("ana", Claim{Destroys: addrs("a b")})
	for _, a := range addrs("a b") {
		e.commit(j, Result{Addr: a, Action: report.Replace, Destroyed: 1})
	}
	between := e.snapshot()
	want(t, "counts while running", e.txn(j).Destroyed, "2")
	e.commit(j, Result{Addr: "a", Record: record("a", "new"), Action: report.Replace, Added: 1, Done: true})
	e.finish(j, Ending{Status: report.Failed})
	want(t, "entries", e.entries(j), "[{a replace 1 2 true} {b replace 0 1 false}]")
	for _, entry := range e.entries(j) {
		if now := e.snapshot().Revision(entry.Addr); now != entry.To || now == between.Revision(entry.Addr) {
			t.Errorf("%s is at revision %d, and was at %d between the steps", entry.Addr, now, between.Revision(entry.Addr))
		}
	}
}

func testMove(t *testing.T, e *estate) {
	e.write("old", record("old", "1"))
	j := e.begin("ana", Claim{Writes: addrs("old new")})
	moved := Result{Addr: "new", Record: record("new", "1"), Action: report.Move}
	check(t, j.CommitTogether([]Result{moved, {Addr: "old", Action: report.Move, Done: true}}))
	moved.Done = true
	e.commit(j, moved)
	want(t, "entries", e.entries(j), "[{new move 0 1 true} {old move 1 2 true}]")
	if e.record("old") != nil || e.record("new") == nil {
		t.Error("the record did not move")
	}
}

func testOpenIntent(t *testing.T, e *estate) {
	e.write("kept", record("kept", "1"))
	j := e.begin("ana", Claim{Writes: addrs("done fresh kept refused")})
	for _, a := range addrs("done fresh kept refused") {
		check(t, j.Intend(a, Intent{Action: report.Create, Type: "thing"}))
	}
	e.commit(j, Result{Addr: "done", Record: record("done", "1"), Action: report.Create, Done: true})
	check(t, j.Withdraw("refused"))
	want(t, "uncertain", e.finish(j, Ending{Status: report.Failed}).Uncertain, "[fresh kept]")
	if r := e.record("fresh"); r.Uncertain.Txn != j.txn.ID || r.Object != nil || r.Revision != 1 || r.Type != "thing" {
		t.Errorf("the unanswered create left %+v", r)
	}
	if r := e.record("kept"); r.Uncertain == nil || r.Object == nil || r.Revision != 2 {
		t.Errorf("the unanswered change left %+v", r)
	}
	if e.record("done").Uncertain != nil || e.snapshot().Revision("refused") != 0 {
		t.Error("an answered intent left a mark")
	}
}

func testOutputs(t *testing.T, e *estate) {
	output := &Output{Value: json.RawMessage(`7227701560655103597`), Type: json.RawMessage(`"number"`)}
	first, second := e.begin("ana", Claim{}), e.begin("bob", Claim{})
	e.finish(first, Ending{Outputs: map[addr.Addr]*Output{"a": output, "b": output}})
	e.snapshot()
	e.finish(second, Ending{Outputs: map[addr.Addr]*Output{"b": nil, "c": output}})
	want(t, "outputs", slices.Sorted(maps.Keys(e.snapshot().Outputs)), "[a c]")
	want(t, "value", string(e.snapshot().Outputs["a"].Value), "7227701560655103597")
}

func testRefresh(t *testing.T, e *estate) {
	e.write("a", record("a", "1"))
	refresh := func(r *Record, expected uint64, raise bool) (stored bool) {
		e.must(func(tx *Tx) (err error) { stored, err = tx.Refresh(r, expected, raise); return err })
		return stored
	}
	want(t, "a clean read", refresh(record("a", "read"), 1, false), "true")
	want(t, "a difference", refresh(record("a", "drifted"), 1, true), "true")
	want(t, "an outdated read", refresh(record("a", "late"), 1, true), "false")
	e.begin("bob", Claim{Writes: addrs("a")})
	want(t, "a locked record", refresh(record("a", "locked"), 2, true), "false")
	want(t, "the record", []any{e.record("a").ConfigHash, e.record("a").Revision}, "[drifted 2]")

	e.write("managed", record("managed", "1"))
	want(t, "a new data source", refresh(&Record{Addr: "data", Mode: report.Data}, 0, true), "true")
	e.must(func(tx *Tx) error { return errors.Join(tx.Forget("data"), tx.Forget("managed")) })
	if e.record("data") != nil || e.record("managed") == nil {
		t.Error("Forget must drop the data source and only that")
	}
}

func testUnansweredCommit(t *testing.T, e *estate) {
	j := e.begin("ana", Claim{Writes: addrs("a")})
	e.backend.failure.Store(new(errors.New("the connection broke")))
	e.backend.afterCommit.Store(true)
	want(t, "revision", e.commit(j, Result{Addr: "a", Record: record("a", "1"), Added: 1, Done: true}), "1")
	want(t, "added", e.txn(j).Added, "1")
}

func TestAResultThatCannotBeStoredGoesToARecoveryFile(t *testing.T) {
	synctest.Test(t, testRecoveryFile) // The pauses between attempts then take no time.
}

func testRecoveryFile(t *testing.T) {
	e := newEstate(t)
	j := e.begin("ana", Claim{Writes: addrs("a")})
	check(t, j.Intend("a", Intent{Action: report.Create}))
	e.backend.failure.Store(new(error(syscall.ENOSPC)))
	err := j.Commit(Result{Addr: "a", Record: record("a", "made"), Action: report.Create, Added: 1, Done: true})
	wantFault(t, err, fault.StateError, "is full")
	failure := fault.From(err, "")
	_, err = j.Finish(Ending{Status: report.Failed, Error: failure}, nil)
	wantFault(t, err, fault.StateError, failure.Details.RecoveryFile)

	data, err := os.ReadFile(failure.Details.RecoveryFile)
	check(t, err)
	want(t, "IsRecovery", IsRecovery(data), "true")
	restore := func(tx *Tx) error { _, err := tx.ImportRecovery(data); return err }
	e.backend.failure.Store(nil)
	wantFault(t, e.try(restore), fault.Locked, "running apply")
	check(t, e.Recover(t.Context()))
	want(t, "once the disk has room", []any{e.txn(j).Status, e.txn(j).Uncertain, e.keys(runningPrefix)}, "[failed [a] 0]")

	wantFault(t, newEstate(t).try(restore), fault.InvalidArgument, "another estate")
	e.must(restore)
	if r := e.record("a"); r.ConfigHash != "made" || r.Uncertain != nil || r.Revision != 2 || len(e.txn(j).Uncertain) > 0 {
		t.Errorf("the restored record is %+v", r)
	}
	wantFault(t, e.try(restore), fault.InvalidArgument, "restored already")
}

func TestNoIntentIsStoredWhileAResultCannotBe(t *testing.T) {
	for _, mended := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			e := newEstate(t)
			j := e.begin("ana", Claim{Writes: addrs("a b")})
			check(t, j.Intend("a", Intent{}))
			e.backend.failure.Store(new(error(syscall.ENOSPC)))
			committed, intended := make(chan error), make(chan error, 1)
			go func() { committed <- j.Commit(Result{Addr: "a", Record: record("a", "made"), Done: true}) }()
			synctest.Wait()
			failure := e.backend.failure.Swap(nil) // There is room for an intent.
			go func() { intended <- j.Intend("b", Intent{}) }()
			synctest.Wait()
			want(t, "intents that went ahead", len(intended), "0")
			if !mended {
				e.backend.failure.Store(failure)
			}
			want(t, "stored", []bool{<-committed == nil, <-intended == nil}, fmt.Sprint([]bool{mended, mended}))
		})
	}
}
