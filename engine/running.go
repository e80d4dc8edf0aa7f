package engine

import (
	"sync"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/work/apply"
)

// running is an apply that this process is carrying out.
type running struct {
	txn       string
	listeners audience
	job       *apply.Job // guarded by applies.mu

	// The other fields are set before ended is closed.
	ended    chan struct{}
	warnings []string
	// lost is set when the end of the transaction could not be stored.
	lost error
}

// conclude adds to the log's account what only this process knows.
func (r *running) conclude(result *ApplyResult, err error) (*ApplyResult, error) {
	if r.lost != nil {
		return nil, r.lost
	}
	if err == nil {
		result.Warnings = r.warnings
	}
	return result, err
}

// applies tracks an engine's running applies. The zero value is ready.
type applies struct {
	wait sync.WaitGroup

	mu       sync.Mutex
	byTxn    map[string]*running // guarded by mu
	draining bool                // guarded by mu
}

func (s *applies) add(txn string) (*running, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining {
		return nil, fault.New(fault.Interrupted, "Make the same call again once plangate is back.", "plangate is shutting down, and starts no new apply")
	}
	if s.byTxn == nil {
		s.byTxn = map[string]*running{}
	}
	s.byTxn[txn] = &running{txn: txn, ended: make(chan struct{})}
	s.wait.Add(1)
	return s.byTxn[txn], nil
}

func (s *applies) attach(r *running, job *apply.Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.job = job; s.draining {
		job.Halt()
	}
}

func (s *applies) remove(r *running) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byTxn, r.txn)
	close(r.ended)
	s.wait.Done()
}

func (s *applies) find(txn string) *running {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byTxn[txn]
}

func (s *applies) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.byTxn)
}

// halt refuses new applies, makes the running ones start nothing new, and returns those.
func (s *applies) halt() []*apply.Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draining = true
	var jobs []*apply.Job
	for _, r := range s.byTxn {
		if r.job != nil {
			r.job.Halt()
			jobs = append(jobs, r.job)
		}
	}
	return jobs
}

// drain halts, and returns a channel that is closed once every apply has ended.
func (s *applies) drain() <-chan struct{} {
	s.halt()
	ended := make(chan struct{})
	go func() {
		s.wait.Wait()
		close(ended)
	}()
	return ended
}

func (s *applies) stop() {
	for _, job := range s.halt() {
		job.Stop()
	}
}
