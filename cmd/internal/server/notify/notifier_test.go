package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

// trial is a notifier between a list of activities and a real webhook. It has no state, and so no other server.
type trial struct {
	*Notifier
	log strings.Builder

	mu     sync.Mutex
	news   []engine.Activity // guarded by mu
	posted []string          // the plan of each attempt; guarded by mu
}

// newTrial returns a notifier that is not started. Its webhook gives each attempt the status that answer returns.
func newTrial(t *testing.T, answer func(r *http.Request, attempt int) int) *trial {
	tr := &trial{}
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var got message
		if err := json.NewDecoder(r.Body).Decode(&got); err != nil {
			t.Error(err)
		}
		tr.mu.Lock()
		attempt := len(tr.posted)
		tr.posted = append(tr.posted, got.PlanID)
		tr.mu.Unlock()
		w.WriteHeader(answer(r, attempt))
	}))
	t.Cleanup(webhook.Close)
	tr.Notifier = &Notifier{
		bounds: bounds{
			lookEvery: time.Millisecond, firstPause: time.Millisecond, longestPause: time.Millisecond,
			giveUpAfter: time.Hour, lastPosts: time.Hour, mostWaiting: 8,
		},
		front:  &door.Front{Logger: slog.New(slog.NewTextHandler(&tr.log, nil))},
		target: webhook.URL + "/hush",
		once:   func(_ context.Context, _, _ string, send func() error) error { return send() },
		next: func(context.Context) (news []engine.Activity, _ error) {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			news, tr.news = tr.news, nil
			return news, nil
		},
	}
	return tr
}

func (tr *trial) happen(planIDs ...string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, id := range planIDs {
		tr.news = append(tr.news, engine.Activity{ID: id, Kind: engine.ActivityApplied, PlanID: id})
	}
}

// expectLosses checks the log of a notifier that has stopped.
func (tr *trial) expectLosses(t *testing.T, want int) {
	t.Helper()
	log := tr.log.String()
	if strings.Count(log, "level=ERROR") != want || strings.Contains(log, "hush") {
		t.Errorf("want %d losses and no URL in the log:\n%s", want, log)
	}
}

func TestAPassingFailureIsRetriedInOrderAndAFinalOneIsNot(t *testing.T) {
	statuses := []int{503, 429, 408, 200, 404, 307, 204}
	tr := newTrial(t, func(_ *http.Request, attempt int) int { return statuses[attempt] })
	tr.happen("a", "b", "c", "d")
	tr.start()
	tr.Stop()
	if want := []string{"a", "a", "a", "a", "b", "c", "d"}; !slices.Equal(tr.posted, want) {
		t.Errorf("posted %v, want %v", tr.posted, want)
	}
	tr.expectLosses(t, 2)
}

func TestRetriesEnd(t *testing.T) {
	tr := newTrial(t, func(*http.Request, int) int { return http.StatusBadGateway })
	tr.giveUpAfter = 20 * time.Millisecond
	tr.happen("a", "b")
	tr.start()
	tr.Stop()
	tr.expectLosses(t, 2)
}

func TestAWebhookThatHangsDoesNotKeepAServerFromStopping(t *testing.T) {
	reached, released := make(chan struct{}), make(chan struct{})
	defer close(released)
	tr := newTrial(t, func(*http.Request, int) int {
		close(reached)
		<-released
		return http.StatusOK
	})
	tr.lastPosts = time.Millisecond
	tr.happen("a", "b")
	tr.start()
	<-reached
	tr.Stop()
	tr.expectLosses(t, 2)
}

func TestTheOldestGiveWayWhenTooManyWait(t *testing.T) {
	tr := newTrial(t, func(*http.Request, int) int { return http.StatusOK })
	tr.life = door.NewLifetime(t.Context())
	tr.waiting = make(chan waitingActivity, 2)
	for i := range 5 {
		tr.happen(fmt.Sprint(i))
	}
	if err := tr.look(); err != nil {
		t.Fatal(err)
	}
	close(tr.waiting)
	tr.sendAll()
	if !slices.Equal(tr.posted, []string{"3", "4"}) {
		t.Errorf("posted %v", tr.posted)
	}
	tr.expectLosses(t, 3)
}

func TestAServerTakesOverWhatAnotherFailedToSend(t *testing.T) {
	tr := newTrial(t, func(*http.Request, int) int { return http.StatusOK })
	asked := 0
	tr.once = func(_ context.Context, _, _ string, send func() error) error {
		asked++
		if asked < 3 {
			return engine.ErrBeingDelivered
		}
		return send()
	}
	tr.happen("a")
	tr.start()
	tr.Stop()
	if !slices.Equal(tr.posted, []string{"a"}) {
		t.Errorf("posted %v", tr.posted)
	}
	tr.expectLosses(t, 0)
}

func TestAWebhookCanAskForAPause(t *testing.T) {
	for header, want := range map[string]time.Duration{"30": 30 * time.Second, "-1": 0, "tomorrow": 0} {
		response := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}}
		if got := refusal("host", response); got.retryAfter != want || got.final {
			t.Errorf("Retry-After: %s gives %+v", header, got)
		}
	}
}
