package state

import (
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state/process"
)

func (e *estate) tryBegin(actor string, claim Claim) error {
	return e.try(func(tx *Tx) error { return tx.Begin(&Txn{ID: NewTxnID(), Actor: actor}, claim) })
}

func (e *estate) reserve(actor, list string) error {
	hold := Hold{Actor: actor, Reason: "a rotation", TTL: time.Hour}
	return e.try(func(tx *Tx) error { _, err := tx.Reserve(hold, addrs(list)); return err })
}

func (e *estate) reserved() (list []string) {
	for _, r := range ask(e, (*Tx).Reservations) {
		list = append(list, r.Actor+":"+r.Addr)
	}
	return list
}

func testLocks(t *testing.T, e *estate) {
	other := e.another()
	j := e.begin("ana", Claim{Writes: addrs("slow"), Reads: addrs("base")})
	wantFault(t, other.tryBegin("ci", Claim{Writes: addrs("quick slow")}), fault.Locked,
		fmt.Sprintf("apply rejected: slow is locked by plangate apply ana.plan (pid %d on %s, ana, since ", os.Getpid(), process.Self().Host))
	wantFault(t, other.tryBegin("ana", Claim{Reads: addrs("slow")}), fault.Locked, "slow is locked")
	wantFault(t, other.tryBegin("ci", Claim{Destroys: addrs("base")}), fault.Locked, "base is being read")
	check(t, other.tryBegin("bob", Claim{Writes: addrs("quick"), Reads: addrs("base")}))
	check(t, other.Recover(t.Context()))
	want(t, "locks of live holders", len(ask(other, (*Tx).Locks)), "2")
	e.finish(j, Ending{Status: report.Applied})
	check(t, other.tryBegin("ci", Claim{Writes: addrs("slow")}))
}

func testDeadHolder(t *testing.T, e *estate) {
	j := e.begin("ana", Claim{Writes: addrs("done open waiting")})
	e.commit(j, Result{Addr: "done", Record: record("done", "1"), Added: 1, Done: true})
	check(t, j.Intend("open", Intent{Action: report.Create}))
	e.editHolder(j, func(h *holder) { h.Process.Started += "0" }) // Its pid is ours now.

	other := e.another()
	check(t, other.Recover(t.Context()))
	txn := other.txn(j)
	want(t, "the log", []any{txn.Status, txn.Added, txn.Uncertain}, "[interrupted 1 [open]]")
	want(t, "records", other.snapshot().Since(nil), "[done open]")
	check(t, other.tryBegin("bob", Claim{Writes: addrs("done open waiting")}))
}

func testHolderElsewhere(t *testing.T, e *estate) {
	j := e.begin("ana", Claim{Writes: addrs("a b")})
	e.editHolder(j, func(h *holder) { h.Process.Host, h.Process.Started = "elsewhere", "0" })
	operator := e.another()
	unlockStale := func() (freed []Lock) {
		check(t, operator.Recover(t.Context()))
		operator.must(func(tx *Tx) (err error) { freed, err = tx.Unlock("operator", nil, true); return err })
		return freed
	}
	want(t, "freed while the heart beats", len(unlockStale()), "0")
	operator.advance(staleAfter + time.Second)
	want(t, "stale", ask(operator, (*Tx).Locks)[0].Stale, "true")
	want(t, "freed once stale", len(unlockStale()), "2")

	err := j.Commit(Result{Addr: "a", Record: record("a", "late"), Done: true})
	wantFault(t, err, fault.Interrupted, "lost its locks")
	wantFault(t, j.Intend("b", Intent{}), fault.Interrupted, "lost its locks")
	txn := e.finish(j, Ending{Status: report.Applied, Outputs: map[addr.Addr]*Output{"late": {}}})
	want(t, "after losing its locks", []any{txn.Status, e.snapshot().Records.Len(), len(e.snapshot().Outputs)}, "[interrupted 0 0]")
}

func TestAHeartbeatKeepsALongApplyFromGoingStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEstate(t)
		e.begin("ana", Claim{Writes: addrs("beating")})
		check(t, e.tryBegin("bob", Claim{Writes: addrs("never.started")}))
		time.Sleep(2 * staleAfter)
		stale := func() (list []string) {
			for _, lock := range ask(e, (*Tx).Locks) {
				list = append(list, fmt.Sprint(lock.Addr, " ", lock.Stale))
			}
			return list
		}
		want(t, "stale", stale(), "[beating false never.started true]")
		check(t, e.Recover(t.Context()))
		want(t, "once the store has cleared up after itself", stale(), "[beating false]")
	})
}

func testReservations(t *testing.T, e *estate) {
	check(t, e.reserve("ana", "svc db web"))
	err := e.reserve("bob", "free svc.a")
	wantFault(t, err, fault.Reserved, "svc is reserved by ana until ")
	if d := fault.From(err, "").Details; d.Actor != "ana" || d.Reason != "a rotation" || d.Until.Sub(d.Since) != time.Hour {
		t.Errorf("the refusal's details are %+v", d)
	}
	wantFault(t, e.tryBegin("bob", Claim{Writes: addrs("db")}), fault.Reserved, "a rotation")
	e.finish(e.begin("bob", Claim{Writes: addrs("free"), Reads: addrs("db")}), Ending{Status: report.Applied})

	e.finish(e.begin("ana", Claim{Writes: addrs("db")}), Ending{Status: report.Failed})
	e.finish(e.begin("ana", Claim{Writes: addrs("svc.a web")}), Ending{Status: report.Applied, Remaining: addrs("svc.b")})
	want(t, "after ana's applies", e.reserved(), "[ana:db ana:svc]")

	e.advance(45 * time.Minute)
	check(t, e.reserve("ana", "db"))
	e.advance(45 * time.Minute)
	check(t, e.reserve("bob", "svc.a"))
	want(t, "after renewal and expiry", e.reserved(), "[ana:db bob:svc.a]")
	e.must(func(tx *Tx) error { _, err := tx.Release("bob", nil); return err })
	want(t, "after bob's release", e.reserved(), "[ana:db]")

	e.advance(time.Hour)
	check(t, e.reserve("eve", "x"))
	want(t, "actors still stored", e.keys(reservationPrefix), "1")
}
