package state

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// sourceOf returns so many files, of which the first holds the edit.
func sourceOf(count int, edit string) *snapshot.Snapshot {
	files := make([]snapshot.File, count)
	for i := range files {
		data := fmt.Appendf(nil, "package main // %d %s", i, edit)
		files[i], edit = snapshot.File{Path: fmt.Sprintf("f%04d.cue", i), Hash: hashOf(data), Data: data}, ""
	}
	return snapshot.New(".", files)
}

func (e *estate) putPlan(id, actor string, src *snapshot.Snapshot) *PlanHead {
	e.t.Helper()
	head := &PlanHead{ID: id, Digest: "digest of " + id, Actor: actor}
	e.must(func(tx *Tx) error {
		head.Created, head.Expires = tx.Now(), tx.Now().Add(time.Hour)
		return tx.PutPlan(head, []byte("body of "+id), src)
	})
	return head
}

func (e *estate) planIDs(before uint64) []string {
	return ask(e, func(tx *Tx) (ids []string, err error) {
		err = tx.Plans(before, func(head *PlanHead) (bool, error) { ids = append(ids, head.ID); return true, nil })
		return ids, err
	})
}

func (e *estate) wantSource(id string, src *snapshot.Snapshot, atHand ...*snapshot.Snapshot) {
	e.t.Helper()
	got := ask(e, func(tx *Tx) (*snapshot.Snapshot, error) { return tx.PlanSource(id, atHand...) })
	if got.Digest != src.Digest || !reflect.DeepEqual(got.Files, src.Files) {
		e.t.Fatalf("the source of %s came back changed", id)
	}
}

func testPlans(t *testing.T, e *estate) {
	e.SetMaxOpenPlans(2)
	approved := e.putPlan("approved", "ana", sourceOf(70, "first"))
	approved.Approvals = []Approval{{Actor: "human"}}
	e.must(func(tx *Tx) error { return tx.PutPlanHead(approved) })
	bobs := e.putPlan("bobs", "bob", nil)
	for _, id := range []string{"one", "two", "three", "three"} {
		e.putPlan(id, "ana", sourceOf(70, id))
	}
	want(t, "plans", e.planIDs(0), "[three two bobs approved]")
	want(t, "the next page", e.planIDs(bobs.Seq), "[approved]")
	want(t, "body", string(ask(e, func(tx *Tx) ([]byte, error) { return tx.PlanBody("two") })), "body of two")
	e.wantSource("approved", sourceOf(70, "first"))
	e.wantSource("two", sourceOf(70, "two"), sourceOf(60, "edited since"))
	wantFault(t, e.try(func(tx *Tx) error { _, err := tx.PlanHead("one"); return err }), fault.NotFound, `no plan "one"`)
	wantFault(t, e.try(func(tx *Tx) error { return tx.PutPlan(&PlanHead{ID: "two"}, nil, nil) }), fault.StateError, "another plan")
}

// A small plan must not land beside a large value, which bbolt would write again with it.
func testLargePlans(t *testing.T, e *estate) {
	e.SetMaxOpenPlans(1)
	var body []byte
	for i := 0; len(body) <= 3*partSize; i++ {
		body = fmt.Appendln(body, i)
	}
	head := &PlanHead{ID: "large", Actor: "ana"}
	e.must(func(tx *Tx) error {
		head.Created, head.Expires = tx.Now(), tx.Now().Add(time.Hour)
		return tx.PutPlan(head, body, nil)
	})
	readBody := func(tx *Tx) ([]byte, error) { return tx.PlanBody("large") }
	if !reflect.DeepEqual(ask(e, readBody), body) {
		t.Error("the body came back changed")
	}
	want(t, "whole bodies, and parts with their count", []int{e.keys(planBodyPrefix), e.keys(largePlanPrefix)}, "[0 5]")

	e.putPlan("small", "ana", nil)
	want(t, "once it is dropped", []int{e.keys(planBodyPrefix), e.keys(largePlanPrefix)}, "[1 0]")
	wantFault(t, e.try(func(tx *Tx) error { _, err := readBody(tx); return err }), fault.NotFound, `no plan "large"`)
}

func testPruning(t *testing.T, e *estate) {
	e.write("a", record("a", "1"))
	running := e.begin("ana", Claim{Writes: addrs("b")})
	refuse := func(count int) {
		e.must(func(tx *Tx) (err error) {
			for i := 0; i < count && err == nil; i++ {
				err = tx.Refuse(&Txn{ID: NewTxnID()})
			}
			return err
		})
	}
	refuse(logLength + 5)
	want(t, "a young log", e.keys(txnPrefix), fmt.Sprint(logLength+7))
	e.advance(logAge)
	refuse(5)
	want(t, "an old log", []any{e.keys(txnPrefix), e.keys(logPrefix), e.keys(entryPrefix)}, fmt.Sprint([]int{logLength + 1, logLength + 1, 0}))
	want(t, "the oldest", e.txn(running).Status, string(report.Running))

	for i := range sweepAfter + 2 { // Actors that never come back, a plan each.
		e.advance(planGrace * 2 / 3)
		e.putPlan(fmt.Sprint("plan", i), fmt.Sprint("agent", i), sourceOf(3, fmt.Sprint(i)))
	}
	for _, prefix := range []string{planPrefix, planBodyPrefix, planSourcePrefix, planOrderPrefix, openPlansPrefix} {
		want(t, prefix, e.keys(prefix), "2")
	}
	want(t, "two lists and four files", []int{e.keys(blobPrefix), e.keys(haveBlobPrefix)}, "[6 6]")
	e.wantSource(fmt.Sprint("plan", sweepAfter), sourceOf(3, fmt.Sprint(sweepAfter)))
}

func testTokens(t *testing.T, e *estate) {
	var secret string
	create := func(tx *Tx) (err error) {
		secret, err = tx.CreateToken(Token{Name: "ci", Actor: "operator"})
		return err
	}
	find := func(secret string) *Token {
		return ask(e, func(tx *Tx) (*Token, error) { return tx.FindToken(secret) })
	}
	e.must(create)
	if find(secret).Name != "ci" || find(secret+"x") != nil || find("") != nil || !LooksLikeToken(secret) {
		t.Error("only the token itself must name its actor")
	}
	saved, err := readBackup(ask(e, (*Tx).Backup), e.Identity())
	check(t, err)
	if strings.Contains(fmt.Sprintf("%s", saved.pairs), strings.TrimPrefix(secret, tokenMark)) {
		t.Error("the token is stored in the clear")
	}
	first := secret
	wantFault(t, e.try(create), fault.InvalidArgument, "already")
	revoke := func(tx *Tx) error { return tx.RevokeToken("ci") }
	e.must(revoke)
	want(t, "a revoked token", find(first), "<nil>")
	wantFault(t, e.try(revoke), fault.NotFound, "no token")

	// The first release takes whatever it finds under "token/" and the hash for a full token.
	for _, limited := range []Token{{Name: "viewer", ReadOnly: true}, {Name: "guest", Expires: time.Unix(1, 0)}} {
		e.must(func(tx *Tx) (err error) {
			secret, err = tx.CreateToken(limited)
			return err
		})
		asFull := ask(e, func(tx *Tx) ([]byte, error) { return tx.get("token/" + hashOf([]byte(secret))) })
		if asFull != nil || find(secret).Name != limited.Name {
			t.Errorf("the token of %s is lost, or stored as a full one", limited.Name)
		}
	}
}

func testOddNames(t *testing.T, e *estate) {
	long := addr.Addr("x" + strings.Repeat("é", 1000) + randomHex(1000))
	e.write(long+"a", record("", "a"))
	e.write(long+"b", record("", "b"))
	if cold := e.another(); cold.record(long+"a").ConfigHash != "a" || cold.record(long+"b").ConfigHash != "b" {
		t.Error("two long addresses were taken for one")
	}
	check(t, e.reserve("\xff'; --\x00"+string(long), "a"))
	wantFault(t, e.reserve("bob", "a"), fault.Reserved, "is reserved")
	wantFault(t, e.try(func(tx *Tx) error { _, err := tx.Txn("\xff" + string(long)); return err }), fault.NotFound, "no transaction")
}
