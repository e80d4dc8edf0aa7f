package engine_test

import (
	"context"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestWatchReportsEachChangeOfStatusInAnyProcessOnce(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID+"\nb: "+anID)
	propose := func(only string) string {
		doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{Only: []string{only}})
		e.must(err)
		return doc.PlanID
	}
	earlier := propose("a")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	watcher, ready, ended, news := e.open(), make(chan struct{}), make(chan error, 1), make(chan engine.PlanListing, 16)
	go func() {
		ended <- watcher.WatchPlans(ctx, agent, func() { close(ready) }, func(plan engine.PlanListing) {
			if plan.Status != engine.StatusRunning { // A short apply may fall between two looks.
				news <- plan
			}
		})
	}()
	expectNews := func(id string, status engine.Status) {
		t.Helper()
		select {
		case got := <-news:
			if got.PlanID != id || got.Status != status || got.Actor != agent.Actor {
				t.Fatalf("got %+v, want %s %s", got, id, status)
			}
		case err := <-ended:
			t.Fatalf("the watch ended: %v", err)
		}
	}
	select {
	case <-ready:
	case err := <-ended:
		t.Fatalf("the watch ended: %v", err)
	}

	later := propose("b")
	expectNews(later, engine.StatusNeedsApproval)
	e.approve(earlier)
	expectNews(earlier, engine.StatusReady)
	_, err := e.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: earlier})
	e.must(err)
	expectNews(earlier, engine.StatusApplied)
	e.approve(later)
	expectNews(later, engine.StatusReady)

	cancel()
	if err := <-ended; err != nil || len(news) > 0 {
		t.Errorf("the watch ended with %v, and %d reports to spare", err, len(news))
	}
}

func TestWatchNeedsAState(t *testing.T) {
	t.Parallel()
	err := newCheckout(t, "").open().WatchPlans(t.Context(), agent, func() { t.Error("the watch began") }, nil)
	expectError(t, err, engine.StateMissing)
}
