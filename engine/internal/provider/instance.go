package provider

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

const (
	// mostCalls is how many calls a process answers before it is replaced. Providers built on
	// terraform-plugin-go keep some memory for every call, which comes to gigabytes in a large apply.
	mostCalls = 5000
	// greatestAge is how long a process is given new calls. A provider takes its credentials once,
	// when it is configured, and short-lived ones commonly last 15 minutes.
	greatestAge = 10 * time.Minute
)

// instanceKey is equal for providers that can stand in for each other.
type instanceKey struct {
	source, version, binary string
	size, modified          int64
	config                  [sha256.Size]byte // zero when unconfigured
}

// instance is a provider's process with one configuration.
type instance struct {
	key instanceKey
	// id differs from that of every other instance, on any machine.
	id    string
	end   context.CancelFunc
	calls atomic.Int64

	ready    chan struct{} // closed once the next three are set
	conn     conn
	warnings []string
	err      error

	// The rest is guarded by the pool's mu.

	// started has no monotonic reading, so that the time for which a laptop slept counts.
	started time.Time
	// holds counts the leases that use the instance, and their running calls.
	holds int
	// running counts those calls by lease.
	running map[*Lease]int
	// applying says whether its leases are those of applies, which share no process with plans.
	applying bool
	// failed is set after an error, and stopping once an apply wants its calls ended. It then gets no new lease.
	failed, stopping bool
	// stopped is set once the provider has been told to end its calls.
	stopped  bool
	released time.Time
	idle     *time.Timer
}

// run starts an instance in the background, so that it does not depend on the caller who asked first.
func (p *Pool) run(l *Lease) *instance {
	ctx, end := context.WithCancel(context.Background())
	in := &instance{
		key: l.key, id: rand.Text(), end: end, ready: make(chan struct{}),
		started: time.Now().Round(0), running: map[*Lease]int{},
	}
	p.work.Go(func() {
		in.err = fault.Contain(func() (err error) {
			in.conn, in.warnings, err = p.start(ctx, l.launch, l.key.binary, l.config)
			return err
		})
		close(in.ready)
		if in.err == nil {
			<-ctx.Done()
			in.conn.close()
		}
	})
	return in
}

func (in *instance) isReady() bool {
	select {
	case <-in.ready:
		return true
	default:
		return false
	}
}

func (in *instance) broken() bool { return in.isReady() && (in.err != nil || !in.conn.alive()) }

// due reports whether those who use the instance should move to another.
func (in *instance) due() bool {
	return in.broken() || in.stopping || in.calls.Load() >= mostCalls || time.Since(in.started) >= greatestAge
}

// lendable reports whether the instance may get another lease.
func (in *instance) lendable() bool { return !in.due() && !in.failed }

// suits reports whether the instance can serve a lease.
func (in *instance) suits(l *Lease) bool {
	switch {
	case in.key != l.key || !in.lendable():
		return false
	case !l.applying:
		return in.holds == 0 || !in.applying
	case l.launch.Schema.IsLocal():
		// It has no credentials and guards no parent, and an apply that is alone in it can be stopped at once.
		return in.holds == 0
	default:
		// A write is never repeated, so it does not go to an idle process, whose credentials may have expired.
		// Applies that overlap share one, since a provider keeps its writes to one parent apart only within a process.
		return in.holds > 0 && in.applying
	}
}
