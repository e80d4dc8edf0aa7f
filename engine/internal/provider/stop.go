package provider

import (
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/provider/wire"
)

const stopTimeout = 5 * time.Second

// Stop asks the provider to end an apply's running operations early; they still answer.
// It does nothing for a lease that cannot apply.
//
// The request reaches every call in a process. So where another apply has calls running, it waits until
// those have ended, and that apply makes its further calls in a new process.
func (l *Lease) Stop() {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	if !l.applying {
		return
	}
	l.stopped = true
	for _, in := range l.pool.instances {
		if in.running[l] > 0 {
			in.stopping = true
			l.pool.stopIfHarmless(in)
		}
	}
}

// Kill ends the processes in which calls of a stopped lease still run. Those calls fail without an answer.
// It spares a process in which another apply has calls running.
func (l *Lease) Kill() {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	for _, in := range l.pool.instances {
		if in.running[l] > 0 && in.runsOnlyStoppedCalls() {
			in.stopping = true
			in.end()
		}
	}
}

// runsOnlyStoppedCalls reports whether calls are running, all of stopped leases. The caller holds the pool's mu.
func (in *instance) runsOnlyStoppedCalls() bool {
	for lease := range in.running {
		if !lease.stopped {
			return false
		}
	}
	return len(in.running) > 0
}

// stopIfHarmless tells a provider to end its calls, if all are those of stopped leases. The caller holds mu.
func (p *Pool) stopIfHarmless(in *instance) {
	if !in.stopping || in.stopped || !in.runsOnlyStoppedCalls() || p.closed {
		return
	}
	in.stopped = true
	p.work.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
		defer cancel()
		// A provider that cannot stop early finishes its operations, which is as safe.
		_ = in.conn.invoke(ctx, call{method: stopProvider}, &wire.StopProvider_Request{}, &wire.StopProvider_Response{})
	})
}
