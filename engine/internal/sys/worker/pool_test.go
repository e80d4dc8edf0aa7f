package worker

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// These tests run on synctest's clock, which moves only when every goroutine waits.

// instance is numbered in the order of its creation, from 1.
type instance struct {
	number int
	closed chan struct{}
	close  func()
}

func (i *instance) Close() error {
	i.close()
	return nil
}

type testPool struct {
	*Pool[*instance]
	t *testing.T
}

func withPool(t *testing.T, size int, test func(testPool)) {
	synctest.Test(t, func(t *testing.T) {
		created := 0
		limits := Limits{Waits: waits.NewReporter(slog.New(slog.DiscardHandler))}
		pool := NewPool("tests", size, limits, func() *instance {
			created++
			closed := make(chan struct{})
			return &instance{created, closed, sync.OnceFunc(func() { close(closed) })}
		})
		test(testPool{pool, t})
		_ = pool.Close()
		time.Sleep(time.Hour)
	})
}

// call works for a time, heeding no context, and returns the number of its instance.
func (p testPool) call(ctx context.Context, actor string, takes time.Duration) (int, error) {
	return Use(ForActor(ctx, actor), p.Pool, func(_ context.Context, i *instance) (int, error) {
		select {
		case <-time.After(takes):
			return i.number, nil
		case <-i.closed:
			return 0, shuttingDown()
		}
	})
}

// runAway starts a call that only its instance's end can stop.
func (p testPool) runAway(actor string) (cancel func()) {
	ctx, cancel := context.WithCancel(p.t.Context())
	go func() { _, _ = p.call(ctx, actor, 24*time.Hour) }()
	time.Sleep(time.Second)
	return cancel
}

func (p testPool) expect(actor string, number int, wait time.Duration) {
	p.t.Helper()
	started := time.Now()
	got, err := p.call(p.t.Context(), actor, 0)
	if waited := time.Since(started); err != nil || got != number || waited != wait {
		p.t.Errorf("%s got instance %d after %s (%v), want %d after %s", actor, got, waited, err, number, wait)
	}
}

func TestShortCallsShareOneWarmInstance(t *testing.T) {
	withPool(t, 4, func(p testPool) {
		var calls sync.WaitGroup
		for _, actor := range []string{"a", "b", "c", "a", "d"} {
			calls.Go(func() { _, _ = p.call(p.t.Context(), actor, 10*time.Millisecond) })
		}
		calls.Wait()
		if count := len(p.Instances()); count != 1 {
			p.t.Errorf("%d instances were started", count)
		}
	})
}

func TestRunawaysOfOneActorHoldOneInstance(t *testing.T) {
	withPool(t, 2, func(p testPool) {
		for range 5 {
			p.runAway("careless")
		}
		p.expect("other", 2, p.timing.forWarm)
		p.expect("other", 2, 0)
	})
}

func TestTheNamesOfOneAccountLeaveAnInstanceToOthers(t *testing.T) {
	withPool(t, 3, func(p testPool) {
		for _, actor := range []string{"ci/a", "ci/b", "ci/c", "ci"} {
			p.runAway(actor)
		}
		p.expect("alice", 3, p.timing.forWarm)
	})
}

func TestActorsTakeTurns(t *testing.T) {
	withPool(t, 1, func(p testPool) {
		var calls sync.WaitGroup
		order := make(chan string, 6)
		for _, actor := range []string{"ci/a", "ci/a", "ci/a", "ci/b", "bob", "bob"} {
			calls.Go(func() {
				_, _ = p.call(p.t.Context(), actor, time.Second)
				order <- actor
			})
			time.Sleep(time.Millisecond)
		}
		calls.Wait()
		for i, want := range []string{"ci/a", "bob", "ci/b", "bob", "ci/a", "ci/a"} {
			if got := <-order; got != want {
				p.t.Errorf("turn %d went to %s, want %s", i, got, want)
			}
		}
	})
}

func TestCancellingEndsARunawayAndSparesTheWarmInstance(t *testing.T) {
	withPool(t, 3, func(p testPool) {
		cancel := p.runAway("careless")
		running := p.Instances()[0]
		p.expect("other", 2, p.timing.forWarm)
		cancel()
		<-running.closed
		synctest.Wait()
		p.expect("careless", 3, 0)
		p.expect("other", 2, 0)
	})
}

func TestACancelledCallThatEndsSoonKeepsItsInstance(t *testing.T) {
	withPool(t, 1, func(p testPool) {
		ctx, cancel := context.WithTimeout(p.t.Context(), 10*time.Millisecond)
		defer cancel()
		if _, err := p.call(ctx, "a", 50*time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
			p.t.Errorf("got %v", err)
		}
		p.expect("b", 1, 40*time.Millisecond)
	})
}

func TestTheWaitForAnInstanceIsBoundedAndReported(t *testing.T) {
	withPool(t, 1, func(p testPool) {
		p.runAway("careless")
		_, err := p.call(p.t.Context(), "other", 0)
		if !errors.Is(err, ErrBusy) || !fault.Is(err, fault.LimitExceeded) || p.waits.Count(waits.Worker) != 1 {
			p.t.Errorf("got %v, and %d reports", err, p.waits.Count(waits.Worker))
		}
	})
}

func TestAPanicIsInternalAndItsInstanceIsReplaced(t *testing.T) {
	withPool(t, 1, func(p testPool) {
		_, err := Use(p.t.Context(), p.Pool, func(context.Context, *instance) (int, error) { panic("a bug") })
		if !fault.Is(err, fault.Internal) {
			p.t.Errorf("got %v", err)
		}
		p.expect("a", 2, 0)
	})
}

func TestSpareInstancesAreRetired(t *testing.T) {
	withPool(t, 3, func(p testPool) {
		go func() { _, _ = p.call(p.t.Context(), "slow", time.Minute) }()
		synctest.Wait()
		p.expect("other", 2, p.timing.forWarm)
		spare := p.Instances()[1]
		time.Sleep(time.Hour)
		<-spare.closed
		if left := p.Instances(); len(left) != 1 || slices.Contains(left, spare) {
			p.t.Errorf("%d instances are left", len(left))
		}
	})
}

func TestClosingAPoolFailsItsWaiters(t *testing.T) {
	withPool(t, 1, func(p testPool) {
		p.runAway("careless")
		time.AfterFunc(time.Second, func() { _ = p.Close() })
		for range 2 {
			if _, err := p.call(p.t.Context(), "other", 0); !fault.Is(err, fault.Interrupted) {
				p.t.Errorf("got %v", err)
			}
		}
	})
}
