package provider

import (
	"context"
	"errors"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// begin returns the process for a call, and holds it until finish. One that is due is replaced first.
func (l *Lease) begin(ctx context.Context) (*instance, error) {
	l.renewing.Lock()
	defer l.renewing.Unlock()
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	for l.needsAnother() {
		l.pool.mu.Unlock()
		fresh, err := l.borrow(ctx)
		l.pool.mu.Lock()
		switch {
		case ctx.Err() != nil && err != nil:
			return nil, err
		case err != nil:
			// Its credentials may be good only once, and the old process may still work.
			l.renewalErr = err
		default:
			l.adopt(fresh)
		}
	}
	if l.renewalErr != nil && l.instance.stopped {
		return nil, l.renewalErr
	}
	l.hold(l.instance)
	return l.instance, nil
}

// needsAnother reports whether the lease should leave its process. The caller holds the pool's mu.
func (l *Lease) needsAnother() bool {
	if l.stopped || l.renewalErr != nil {
		return false
	}
	return l.instance.due() || l.suspect && !l.renewedInVain
}

// adopt moves the lease to an instance that it has borrowed. The caller holds the pool's mu.
func (l *Lease) adopt(fresh *instance) {
	l.pool.drop(l.instance)
	l.instance = fresh
	l.renewedInVain = l.suspect
	l.suspect = false
	if fresh.broken() {
		l.renewalErr = failure(nextReportBug, "provider %s exited as soon as it was configured", l.launch.Source)
	}
}

// hold keeps an instance for a call. The caller holds the pool's mu.
func (l *Lease) hold(in *instance) {
	in.holds++
	in.running[l]++
}

func (l *Lease) count(in *instance) {
	l.pool.calls.Add(1)
	in.calls.Add(1)
}

// finish ends a call that begin or hold has begun.
func (l *Lease) finish(in *instance) {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	in.running[l]--
	if in.running[l] == 0 {
		delete(in.running, l)
	}
	l.pool.stopIfHarmless(in)
	l.pool.drop(in)
}

// blame notes an error that a new process might not give, and reports whether the next call gets another process.
//
// Of a hundred reads from a server that is down, only the first starts a new process:
// the lease starts no more until a new one has proved to be of use.
func (l *Lease) blame(in *instance) (replaced bool) {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	in.failed = true
	if in != l.instance {
		return !l.stopped
	}
	l.suspect = true
	return l.needsAnother()
}

// credit notes that a new process was of use.
func (l *Lease) credit() {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	l.renewedInVain = false
}

// attempt makes a call that changes nothing. If it fails in a way that may be
// the process's own, it is made once more on a new one, configured afresh.
func (l *Lease) attempt(ctx context.Context, m *method, call func(*instance) error) error {
	first, err := l.begin(ctx)
	if err != nil {
		return err
	}
	l.count(first)
	firstErr := call(first)
	retry := firstErr != nil && ctx.Err() == nil && mayBeTheProcess(m, firstErr) && l.blame(first)
	l.finish(first)
	if !retry {
		return firstErr
	}
	second, err := l.begin(ctx)
	if err != nil {
		return err
	}
	defer l.finish(second)
	if second == first {
		return firstErr // No new process could be configured.
	}
	l.pool.options.logger().Debug("trying a call again on a new process", "provider", l.launch.Source, "call", m.name)
	l.count(second)
	err = call(second)
	if err == nil {
		l.credit()
	} else if isLost(err) {
		l.blame(second)
	}
	return err
}

// mayBeTheProcess reports whether another process might answer better: this one gave no answer,
// or the call may have used its credentials. A configuration that is invalid stays so.
func mayBeTheProcess(m *method, err error) bool {
	switch m {
	case readResource, readData, planResource, importResource, upgradeState, openEphemeral:
		return !fault.Is(err, fault.Interrupted)
	default:
		return isLost(err)
	}
}

func isLost(err error) bool {
	_, lost := errors.AsType[lostError](err)
	return lost
}
