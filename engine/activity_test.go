package engine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine"
)

// expectActivity looks once, and compares what it finds with lines of kind, plan and who acted.
func (e *estate) expectActivity(watch *engine.ActivityWatch, want ...string) []engine.Activity {
	e.t.Helper()
	found, err := watch.Next(e.t.Context())
	e.must(err)
	var got []string
	for _, a := range found {
		words := slices.Concat([]string{string(a.Kind), a.PlanID, a.By}, a.Drifted)
		got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	if !slices.Equal(got, want) {
		e.t.Fatalf("the activity is %q, want %q", got, want)
	}
	return found
}

func (e *estate) planAs(caller engine.Caller, only ...string) string {
	e.t.Helper()
	doc, err := e.Plan(e.t.Context(), caller, engine.PlanRequest{Only: only})
	e.must(err)
	return doc.PlanID
}

func (e *estate) approveAs(name, id string) {
	e.t.Helper()
	caller := engine.Caller{Actor: name, Direct: true}
	review, err := e.Review(e.t.Context(), caller, id)
	e.must(err)
	ruling, err := review.Approval(time.Hour, nil)
	e.must(err)
	_, err = e.Approve(e.t.Context(), caller, ruling)
	e.must(err)
}

func TestOneLookFindsAPlansWholeLifeAndNothingOlder(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID+"\nb: "+anID)
	earlier := e.planAs(agent, "b")
	watch := e.open().WatchActivity()
	id := e.planAs(agent, "a")
	_, err := e.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: id})
	expectError(t, err, engine.ApprovalRequired)
	e.approveAs("alice", id)
	_, err = e.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: id})
	e.must(err)
	e.expectActivity(watch, "needs_approval "+id, "approved "+id+" alice", "applied "+id+" agent")

	// Asking again about an apply is no news, and a ruling on an older plan is.
	_, err = e.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: id})
	e.must(err)
	e.approveAs("bob", earlier)
	e.expectActivity(watch, "approved "+earlier+" bob")
	e.expectActivity(watch)
}

func TestAPlanIsApprovedOnlyByTheLastApprovalThatItNeeds(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID, func(o *engine.Options) { o.Policies = []string{"two.policy"} })
	e.write("two.policy", "min_approvals: 2")
	watch := e.WatchActivity()
	id := e.planAs(agent)
	e.approveAs("alice", id)
	e.approveAs("bob", id)
	found := e.expectActivity(watch, "needs_approval "+id, "needs_approval "+id+" alice", "approved "+id+" bob")
	if found[0].Missing != 2 || found[1].Missing != 1 {
		t.Errorf("the approvals missing are %d, then %d", found[0].Missing, found[1].Missing)
	}
}

func TestAPersonsOwnPlanWaitsOnlyOnceAnAgentIsRefusedIt(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID)
	watch := e.WatchActivity()
	id := e.planAs(operator)
	e.expectActivity(watch)
	_, err := e.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: id})
	expectError(t, err, engine.ApprovalRequired)
	e.expectActivity(watch, "needs_approval "+id)
}

func TestDriftIsNewsOnlyWhenItIsNew(t *testing.T) {
	t.Parallel()
	const file = `%s: $builtin.#Resource.builtin_file & {path: "%[1]s.txt", content: "applied"}` + "\n"
	e := newEstate(t, []string{"builtin"}, fmt.Sprintf(file, "a")+fmt.Sprintf(file, "b"))
	_, err := e.Apply(t.Context(), operator, engine.ApplyRequest{PlanID: e.planAs(operator)})
	e.must(err)
	findDrift := func() {
		t.Helper()
		_, err := e.Drift(t.Context(), operator, engine.DriftRequest{})
		e.must(err)
	}
	e.write("a.txt", "edited before anyone watched")
	findDrift()
	watch := e.open().WatchActivity()
	e.expectActivity(watch)

	e.must(os.Remove(filepath.Join(e.dir, "b.txt")))
	findDrift()
	if found := e.expectActivity(watch, "drift b"); found[0].Summary != (engine.Summary{Add: 1}) {
		t.Errorf("the summary is %+v", found[0].Summary)
	}
	findDrift()
	e.expectActivity(watch)
	e.write("a.txt", "edited again")
	findDrift()
	e.expectActivity(watch, "drift a")
}

func TestServersThatShareAStateSendEachNotificationOnce(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "")
	other := e.open()
	sent := 0
	send := func() error {
		sent++
		return nil
	}
	down := errors.New("the webhook is down")
	err := e.DeliverOnce(t.Context(), "https://chat.example/hush", "1", func() error {
		err := other.DeliverOnce(t.Context(), "https://chat.example/hush", "1", send)
		if !errors.Is(err, engine.ErrBeingDelivered) {
			t.Errorf("while one server sends, the other gets %v", err)
		}
		return down
	})
	if !errors.Is(err, down) || sent != 0 {
		t.Fatalf("got %v, and %d were sent", err, sent)
	}
	for _, step := range []struct {
		server     *engine.Engine
		target, id string
		sent       int
	}{
		{other, "https://chat.example/hush", "1", 1},
		{e.Engine, "https://chat.example/hush", "1", 1},
		{e.Engine, "https://chat.example/hush", "2", 2},
		{e.Engine, "https://chat.example/other", "1", 3},
		// A server that cannot ask the state sends all the same.
		{newCheckout(t, "").open(), "https://chat.example/hush", "1", 4},
	} {
		e.must(step.server.DeliverOnce(t.Context(), step.target, step.id, send))
		if sent != step.sent {
			t.Fatalf("after %s to %s, %d were sent, want %d", step.id, step.target, sent, step.sent)
		}
	}
}
