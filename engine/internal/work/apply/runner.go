package apply

import (
	"log/slog"
	"sync"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/sys/waits"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Runner runs the tickets of one process. It is safe for concurrent use.
type Runner struct {
	// parts lacks what each ticket's terms give: the store, the catalog and the limits.
	parts  eval.Parts
	logger *slog.Logger
	waits  *waits.Reporter
	wait   sync.WaitGroup

	mu       sync.Mutex
	byTxn    map[string]*running // guarded by mu
	draining bool                // guarded by mu
}

// running is a transaction that this process carries out.
type running struct {
	listeners report.Listeners
	job       *job // guarded by Runner.mu; nil until it has begun

	// The fields after ended are set before it is closed.
	ended    chan struct{}
	warnings []string
	// lost is set when the end of the transaction could not be stored.
	lost error
}

// NewRunner returns a runner that starts providers from those parts.
func NewRunner(parts eval.Parts, logger *slog.Logger, reporter *waits.Reporter) *Runner {
	return &Runner{parts: parts, logger: logger, waits: reporter, byTxn: map[string]*running{}}
}

// Expect announces a transaction that is about to begin, so that a shutdown waits for it. It fails during one.
func (r *Runner) Expect(txn string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.draining {
		return fault.New(fault.Interrupted, "Make the same call again once plangate is back.",
			"plangate is shutting down, and starts no new apply")
	}
	r.byTxn[txn] = &running{ended: make(chan struct{})}
	r.wait.Add(1)
	return nil
}

// Forget drops a transaction that has ended, or did not begin.
func (r *Runner) Forget(txn string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.byTxn[txn].ended)
	delete(r.byTxn, txn)
	r.wait.Done()
}

func (r *Runner) find(txn string) *running {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byTxn[txn]
}

func (r *Runner) attach(run *running, j *job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	run.job = j
	if r.draining {
		j.Halt()
	}
}

// Count returns the number of running applies.
func (r *Runner) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.byTxn)
}

// halt refuses new applies, makes the running ones start nothing new, and returns those.
func (r *Runner) halt() []*job {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.draining = true
	var jobs []*job
	for _, run := range r.byTxn {
		if run.job != nil {
			run.job.Halt()
			jobs = append(jobs, run.job)
		}
	}
	return jobs
}

// Drain refuses new applies, and makes the running ones start nothing new.
// The channel is closed once every apply has ended.
func (r *Runner) Drain() <-chan struct{} {
	r.halt()
	ended := make(chan struct{})
	go func() {
		r.wait.Wait()
		close(ended)
	}()
	return ended
}

// Stop drains, and asks the providers of running applies to abandon their calls.
func (r *Runner) Stop() {
	for _, j := range r.halt() {
		j.Stop()
	}
}
