package provider

import "context"

// mostCalls is how many calls a process answers before it is replaced. Providers built on
// terraform-plugin-go keep some memory for every call, which comes to gigabytes in a large apply.
const mostCalls = 5000

func (in *instance) overused() bool { return in.calls.Load() >= mostCalls }

// NeedsRenewal reports whether Renew would try to replace the process. One that has opened an ephemeral stays.
func (l *Lease) NeedsRenewal() bool {
	return l.instance.Load().overused() && !l.kept.Load() && !l.stopped.Load()
}

// Renew swaps an overused process for a fresh one. No call of the lease may be running, since
// a provider orders its operations only within one process.
func (l *Lease) Renew(ctx context.Context) {
	if !l.NeedsRenewal() {
		return
	}
	fresh, err := l.borrow(ctx)
	if err != nil {
		l.kept.Store(true) // Its credentials may be good only once, and the old process still works.
		return
	}
	l.pool.release(l.instance.Swap(fresh), false)
}
