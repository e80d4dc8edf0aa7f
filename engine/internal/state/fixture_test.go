package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

// estate is a Store under test, whose clock a test can advance and whose writes it can fail.
type estate struct {
	*Store
	t        testing.TB
	location string
	backend  *steered
}

type steered struct {
	kv.DB
	ahead atomic.Int64
	// failure is returned by every update: before it commits, or with afterCommit set, once and after.
	failure     atomic.Pointer[error]
	afterCommit atomic.Bool
}

type shifted struct {
	kv.Reader
	by time.Duration
}

func (s shifted) Now() time.Time { return s.Reader.Now().Add(s.by) }

func (s *steered) View(ctx context.Context, read func(kv.Reader) error) error {
	return s.DB.View(ctx, func(r kv.Reader) error { return read(shifted{r, time.Duration(s.ahead.Load())}) })
}

func (s *steered) Update(ctx context.Context, change func(kv.Reader) ([]kv.Pair, error)) error {
	if failure := s.failure.Load(); failure != nil && !s.afterCommit.Load() {
		return *failure
	}
	err := s.DB.Update(ctx, func(r kv.Reader) ([]kv.Pair, error) { return change(shifted{r, time.Duration(s.ahead.Load())}) })
	if s.afterCommit.Swap(false) {
		return *s.failure.Swap(nil)
	}
	return err
}

func openEstate(t testing.TB, location string) *estate {
	t.Helper()
	return openEstateAs(t, location, Access{})
}

func openEstateAs(t testing.TB, location string, access Access) *estate {
	t.Helper()
	s, _, err := access.Open(t.Context(), location, true)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	backend := &steered{DB: s.db}
	s.db = backend
	return &estate{s, t, location, backend}
}

func newEstate(t testing.TB) *estate { return openEstate(t, filepath.Join(t.TempDir(), "state")) }

// another opens the same state as a second process would.
func (e *estate) another() *estate { return openEstateAs(e.t, e.location, e.access) }

func (e *estate) advance(d time.Duration) { e.backend.ahead.Add(int64(d)) }

// conformance lists what must hold on every backend.
var conformance = map[string]func(*testing.T, *estate){
	"revisions":               testRevisions,
	"a change in steps":       testChangeInSteps,
	"a move":                  testMove,
	"an open intent":          testOpenIntent,
	"outputs":                 testOutputs,
	"refresh":                 testRefresh,
	"locks":                   testLocks,
	"a dead holder":           testDeadHolder,
	"a holder elsewhere":      testHolderElsewhere,
	"reservations":            testReservations,
	"grouped updates":         testGroupedUpdates,
	"warm snapshots":          testWarmSnapshots,
	"plans":                   testPlans,
	"pruning":                 testPruning,
	"large plans":             testLargePlans,
	"tokens":                  testTokens,
	"long and odd names":      testOddNames,
	"a rollback":              testRollback,
	"a newer format":          testNewerFormat,
	"an unanswered commit":    testUnansweredCommit,
	"an unanswered admission": testUnansweredAdmission,
	"a backup of version one": testVersionOneBackup,
}

func TestOnBolt(t *testing.T) {
	for name, test := range conformance {
		t.Run(name, func(t *testing.T) { test(t, newEstate(t)) })
	}
}

func TestOnPostgres(t *testing.T) {
	server := enginetest.Postgres(t)
	for name, test := range conformance {
		t.Run(name, func(t *testing.T) { test(t, openEstate(t, server.URL+"&estate="+randomHex(4))) })
	}
}

func TestBehindPgBouncer(t *testing.T) {
	url := enginetest.Postgres(t).PgBouncer(t)
	for name, test := range conformance {
		t.Run(name, func(t *testing.T) { test(t, openEstate(t, url+"&estate="+randomHex(4))) })
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFault(t testing.TB, err error, name fault.Name, text string) {
	t.Helper()
	if !fault.Is(err, name) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %s with %q", err, name, text)
	}
}

// want compares by printed form.
func want(t testing.TB, what string, got any, expected string) {
	t.Helper()
	if text := fmt.Sprint(got); text != expected {
		t.Fatalf("%s: got %s, want %s", what, text, expected)
	}
}

func addrs(list string) (all []addr.Addr) {
	for _, a := range strings.Fields(list) {
		all = append(all, addr.Addr(a))
	}
	return all
}

func record(a addr.Addr, id string, deps ...addr.Addr) *Record {
	attributes, _ := json.Marshal(map[string]string{"id": id})
	return &Record{Addr: a, Mode: report.Managed, Type: "thing", ConfigHash: id, Object: &Object{Attributes: attributes}, Deps: deps}
}

func (e *estate) try(change func(*Tx) error) error { return e.Update(e.t.Context(), change) }

func (e *estate) must(change func(*Tx) error) {
	e.t.Helper()
	check(e.t, e.try(change))
}

// ask returns the answer of a function that must not fail.
func ask[T any](e *estate, question func(*Tx) (T, error)) (answer T) {
	e.t.Helper()
	check(e.t, e.View(e.t.Context(), func(tx *Tx) (err error) {
		answer, err = question(tx)
		return err
	}))
	return answer
}

func (e *estate) snapshot() *Snapshot { return ask(e, (*Tx).Snapshot) }

func (e *estate) record(a addr.Addr) *Record {
	record, _ := e.snapshot().Records.Get(a)
	return record
}

func (e *estate) txn(j *Journal) *Txn {
	return ask(e, func(tx *Tx) (*Txn, error) { return tx.Txn(j.txn.ID) })
}

func (e *estate) entries(j *Journal) []Entry {
	return ask(e, func(tx *Tx) ([]Entry, error) { return tx.Entries(j.txn.ID) })
}

func (e *estate) keys(prefix string) int {
	return len(ask(e, func(tx *Tx) ([]kv.Pair, error) { return tx.kv.Scan(kv.Range{Prefix: prefix}) }))
}

func (e *estate) begin(actor string, claim Claim) *Journal {
	e.t.Helper()
	txn := &Txn{ID: NewTxnID(), Kind: "apply", Actor: actor, Command: "plangate apply " + actor + ".plan"}
	e.must(func(tx *Tx) error { return tx.Begin(txn, claim) })
	j := e.Journal(txn)
	e.t.Cleanup(j.stop)
	return j
}

func (e *estate) commit(j *Journal, result Result) uint64 {
	e.t.Helper()
	check(e.t, j.Commit(result))
	return e.snapshot().Revision(result.Addr)
}

func (e *estate) finish(j *Journal, ending Ending) *Txn {
	e.t.Helper()
	txn, err := j.Finish(ending, nil)
	check(e.t, err)
	return txn
}

// write applies one record, or with nil its deletion, in a transaction of its own.
func (e *estate) write(a addr.Addr, record *Record) uint64 {
	e.t.Helper()
	j := e.begin("ana", Claim{Writes: []addr.Addr{a}})
	defer e.finish(j, Ending{Status: report.Applied})
	return e.commit(j, Result{Addr: a, Record: record, Action: report.Update, Done: true})
}

// editHolder makes a running apply look as if another process had begun it.
func (e *estate) editHolder(j *Journal, edit func(*holder)) {
	j.stop()
	e.must(func(tx *Tx) error {
		h, _, err := load[holder](tx, runningPrefix+j.txn.ID)
		edit(&h)
		return errors.Join(err, tx.put(runningPrefix+h.Txn, h))
	})
}

// Intend stores an intent that waits for no turn.
func (j *Journal) Intend(a addr.Addr, intent Intent) error {
	_, err := j.IntendInTurn(intent, Turn{Addr: a})
	return err
}
