package tools

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/plangate/plangate/engine"
)

// workshop makes long calls whose work takes a set time, on a clock that only the test moves.
type workshop struct {
	t       *testing.T
	toolbox *Toolbox
	// version stands for the source.
	version, started, stopped, stored atomic.Int64
}

type versionWatch struct {
	shop *workshop
	seen int64
}

func (w versionWatch) Changed() bool { return w.shop.version.Load() != w.seen }

func inWorkshop(t *testing.T, test func(*workshop)) {
	synctest.Test(t, func(t *testing.T) {
		shop := &workshop{t: t, toolbox: New(nil, Limits{})}
		shop.toolbox.watchSource = func(*engine.Caller) sourceWatch { return versionWatch{shop, shop.version.Load()} }
		test(shop)
		time.Sleep(keptAfterWait + time.Second)
		shop.toolbox.works.mu.Lock()
		defer shop.toolbox.works.mu.Unlock()
		if left := len(shop.toolbox.works.all); left > 0 {
			t.Errorf("%d works are kept for good", left)
		}
	})
}

// ask returns the number of the work that answered. Its arguments are how long the work takes.
func (s *workshop) ask(ctx context.Context, actor string, takes time.Duration, wait duration) (any, error) {
	c := call{Toolbox: s.toolbox, caller: engine.Caller{Actor: actor, Command: "plan"}}
	waiter := c.works.join(ctx, c, takes, wait.given, func(ctx context.Context, c call) (any, error) {
		number := s.started.Add(1)
		select {
		case <-time.After(takes):
		case <-ctx.Done():
		}
		if err := c.caller.AwaitListener(ctx); err != nil {
			s.stopped.Add(1)
			return nil, err
		}
		s.stored.Add(1)
		return number, nil
	})
	return waiter.await(ctx, wait, c.draining)
}

func (s *workshop) wantAnswer(number int64, actor string, takes time.Duration) {
	s.t.Helper()
	if got, err := s.ask(s.t.Context(), actor, takes, duration{}); got != number {
		s.t.Errorf("work %v answers (%v), want %d", got, err, number)
	}
}

func (s *workshop) begin(actor string, takes time.Duration) {
	s.t.Helper()
	if _, err := s.ask(s.t.Context(), actor, takes, duration{time.Millisecond, true}); !errors.Is(err, errWaitRanOut) {
		s.t.Errorf("a wait ends with %v", err)
	}
}

// cancelAfter makes a call without wait, which its client cancels and gives no cause.
func (s *workshop) cancelAfter(patience, takes time.Duration) {
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	time.AfterFunc(patience, cancel)
	if _, err := s.ask(ctx, "ann", takes, duration{}); err == nil {
		s.t.Error("a cancelled call has a result")
	}
}

func (s *workshop) wantCounts(stopped, stored int64) {
	s.t.Helper()
	synctest.Wait()
	if s.stopped.Load() != stopped || s.stored.Load() != stored {
		s.t.Errorf("%d works stopped and %d were stored, want %d and %d", s.stopped.Load(), s.stored.Load(), stopped, stored)
	}
}

func TestOnlyTheSameCallJoinsAndOnlyOnce(t *testing.T) {
	inWorkshop(t, func(s *workshop) {
		s.begin("ann", time.Minute)
		s.wantAnswer(2, "bob", time.Minute)
		s.wantAnswer(3, "ann", time.Second)
		s.wantAnswer(1, "ann", time.Minute)
		s.wantAnswer(4, "ann", time.Minute)
	})
}

func TestAnEditStartsTheWorkAnew(t *testing.T) {
	inWorkshop(t, func(s *workshop) {
		s.begin("ann", time.Minute)
		s.version.Add(1)
		s.wantAnswer(2, "ann", time.Minute)
		s.wantCounts(1, 1)
	})
}

func TestAnEarlyCancellationStopsThePlainCall(t *testing.T) {
	inWorkshop(t, func(s *workshop) {
		s.cancelAfter(time.Second, time.Minute)
		s.wantCounts(1, 0)
	})
}

func TestAPlanThatTimedOutIsStoredOnlyForARetry(t *testing.T) {
	inWorkshop(t, func(s *workshop) {
		s.cancelAfter(60*time.Second, 70*time.Second)
		time.Sleep(30 * time.Second)
		s.wantCounts(0, 0)
		s.wantAnswer(1, "ann", 70*time.Second)

		s.cancelAfter(60*time.Second, 70*time.Second)
		time.Sleep(keptAfterTimeout + time.Second)
		s.wantCounts(1, 1)

		s.cancelAfter(60*time.Second, 70*time.Second)
		s.wantAnswer(4, "ann", time.Second)
		s.wantCounts(2, 2)
	})
}

func TestPlainCallsSideBySideJoinOnlyOneThatIsSlow(t *testing.T) {
	inWorkshop(t, func(s *workshop) {
		go s.wantAnswer(1, "ann", time.Minute)
		time.Sleep(time.Second)
		go s.wantAnswer(2, "ann", time.Minute)
		time.Sleep(slowAfter)
		s.wantAnswer(2, "ann", time.Minute)
	})
}

func TestUnattendedWorkIsBounded(t *testing.T) {
	inWorkshop(t, func(s *workshop) {
		s.begin("bob", time.Minute)
		for i := range mostUnattended + 3 {
			s.begin(fmt.Sprint("ci/", i), time.Minute)
		}
		s.wantCounts(3, 0)
		s.wantAnswer(1, "bob", time.Minute)
	})
}
