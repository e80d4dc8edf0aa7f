package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// ErrBusy is in the error of a call that never got a worker. It says nothing about the call's input.
var ErrBusy = errors.New("no worker came free")

// Pool shares a bounded number of instances, each of which owns a worker, fairly among actors.
// An instance serves one call at a time, and schedule.go says whose. It is safe for concurrent use.
type Pool[T io.Closer] struct {
	// purpose says what the workers are for, such as "proposals".
	purpose string
	size    int
	create  func() T
	waits   *waits.Reporter
	timing  timing

	mu sync.Mutex
	// slots has the one that was used last at its end.
	slots   []*slot[T]   // guarded by mu
	waiting []*waiter[T] // guarded by mu
	closed  bool         // guarded by mu
}

// timing holds the durations that a pool goes by. Tests change them.
type timing struct {
	// forWarm is how long a call waits for a warm instance before it may start a cold one.
	forWarm time.Duration
	// forAny bounds a call's whole wait for an instance.
	forAny time.Duration
	// abandoned is how long a call may run on after its caller has gone.
	// Most finish in that time, which keeps their instance warm.
	abandoned time.Duration
	// spare is how long an instance is kept unused, unless it is the only one.
	spare time.Duration
}

// NewPool returns a pool of at most size instances. It creates each when it is first needed.
func NewPool[T io.Closer](purpose string, size int, limits Limits, create func() T) *Pool[T] {
	timeout := cmp.Or(max(limits.Timeout, 0), DefaultTimeout)
	return &Pool[T]{
		purpose: purpose,
		size:    max(size, 1),
		create:  create,
		waits:   limits.Waits,
		timing: timing{
			forWarm: 200 * time.Millisecond,
			// A call outlasts one that runs into the timeout ahead of it.
			forAny:    2 * max(timeout, DefaultTimeout),
			abandoned: time.Second,
			spare:     10 * time.Minute,
		},
	}
}

// Use runs work on an instance that no other call is using, in the turn of the context's actor.
// When ctx ends Use returns at once, and work that does not end soon has its instance closed.
func Use[T io.Closer, Result any](
	ctx context.Context, p *Pool[T], work func(context.Context, T) (Result, error),
) (Result, error) {
	var none Result
	held, err := p.acquire(ctx)
	if err != nil {
		return none, err
	}
	instance := held.instance

	var result Result
	ended := make(chan error, 1)
	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		ended <- fault.Contain(func() (err error) {
			result, err = work(working, instance)
			return err
		})
	}()

	select {
	case err := <-ended:
		stopWork()
		p.release(held, err)
		return result, err
	case <-ctx.Done():
		go p.abandon(held, ended, stopWork)
		return none, ctx.Err()
	}
}

// abandon gives a call whose caller has gone a moment to finish, and then ends it.
func (p *Pool[T]) abandon(held *slot[T], ended <-chan error, stopWork func()) {
	select {
	case err := <-ended:
		stopWork()
		p.release(held, err)
	case <-time.After(p.timing.abandoned):
		stopWork()
		p.replace(held)
	}
}

// acquire waits for a slot, which the caller must release or replace.
func (p *Pool[T]) acquire(ctx context.Context) (*slot[T], error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	w := &waiter[T]{actor: actorOf(ctx), granted: make(chan *slot[T], 1)}
	p.change(func() { p.waiting = append(p.waiting, w) })

	impatient := time.After(p.timing.forWarm)
	deadline := time.After(p.timing.forAny)
	for {
		select {
		case granted := <-w.granted:
			if granted == nil {
				return nil, shuttingDown()
			}
			return granted, nil
		case <-impatient:
			p.change(func() { w.takesCold = true })
		case <-deadline:
			p.withdraw(w)
			p.waits.TimedOut(waits.Worker, p.timing.forAny, "for", p.purpose, "actor", w.actor)
			return nil, p.busy()
		case <-ctx.Done():
			p.withdraw(w)
			return nil, ctx.Err()
		}
	}
}

func (p *Pool[T]) busy() error {
	const flag = "--eval-workers"
	return fault.New(fault.LimitExceeded,
		"Cancel your calls that are still evaluating, and call again; or ask the operator to raise "+flag+".",
		"%w for %s within %s", ErrBusy, p.purpose, p.timing.forAny).With(fault.Details{Limit: flag})
}

// release frees a slot after a call that ended with err.
func (p *Pool[T]) release(held *slot[T], err error) {
	if fault.Is(err, fault.Internal) {
		p.replace(held) // A panic leaves what the instance remembers in doubt.
		return
	}
	workerEnded := fault.Is(err, fault.LimitExceeded) || fault.Is(err, fault.Interrupted)
	p.change(func() {
		held.warm = !workerEnded
		p.free(held)
	})
}

// replace closes a slot's instance, which ends its worker, and frees the slot with a new one.
func (p *Pool[T]) replace(held *slot[T]) {
	_ = held.instance.Close() // It is of no more use, however it ends.
	p.change(func() {
		held.instance = p.create()
		held.warm = false
		p.free(held)
	})
}

// Instances returns the instances that the pool has now.
func (p *Pool[T]) Instances() []T {
	p.mu.Lock()
	defer p.mu.Unlock()
	instances := make([]T, len(p.slots))
	for i, s := range p.slots {
		instances[i] = s.instance
	}
	return instances
}

// Close ends every worker. Calls that wait or run fail, and so do later ones.
func (p *Pool[T]) Close() error {
	p.change(func() { p.closed = true })
	var err error
	for _, instance := range p.Instances() {
		err = errors.Join(err, instance.Close())
	}
	return err
}
