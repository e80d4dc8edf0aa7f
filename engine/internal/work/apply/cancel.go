package apply

import (
	"context"
	"sync"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// stopGrace is how long the providers of an apply that was cancelled at once have to answer, before they are ended.
const stopGrace = 5 * time.Second

// heedCancel makes a job stop when its transaction is cancelled, from any process.
// The job must run in the context that it returns, and the caller must call done after that.
func (r *Runner) heedCancel(
	ctx context.Context, j *job, txn string, journal *state.Journal,
) (_ context.Context, done func()) {
	ctx, endCalls := context.WithCancel(ctx)
	ended := make(chan struct{})
	var abandoning sync.Once
	stopLooking := journal.OnCancel(func(cancellation state.Cancellation) {
		j.cancelled.Store(&cancellation)
		j.Halt()
		if cancellation.Now {
			abandoning.Do(func() { go r.abandon(j, txn, endCalls, ended) })
		}
	})
	return ctx, func() {
		stopLooking()
		close(ended)
		endCalls()
	}
}

// abandon asks a job's providers to stop, so that they can still say what they did.
// If the job outlasts the grace, it ends them and whatever else the job waits for.
func (r *Runner) abandon(j *job, txn string, endCalls func(), ended <-chan struct{}) {
	report := sync.OnceFunc(func() { r.waits.TimedOut(waits.Provider, stopGrace, "call", "StopProvider", "txn", txn) })
	// It goes round again for a process that was spared while another apply had calls in it.
	for {
		j.Stop()
		select {
		case <-ended:
			return
		case <-time.After(stopGrace):
		}
		report()
		endCalls()
		j.after.Kill()
		j.before.Kill()
	}
}

// interruption is the error of a job that was halted with work left.
func (j *job) interruption() *fault.Error {
	how := "stopped"
	if cancellation := j.cancelled.Load(); cancellation != nil {
		how = "cancelled by " + cancellation.Actor
	}
	return fault.New(fault.Interrupted, "Plan again to see what is left to do.",
		"the apply was %s before it finished; what it had done is recorded", how)
}
