package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/apply"
	"github.com/plangate/plangate/engine/internal/failpoint"
	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/plan"
	"github.com/plangate/plangate/engine/internal/report"
	"github.com/plangate/plangate/engine/internal/run"
	"github.com/plangate/plangate/engine/internal/state"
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

// execute runs an admitted part to its end. It reads only fields of a that admission has settled.
func (a *applicant) execute(ctx context.Context, r *running, job *apply.Job) {
	e, store := a.engine, a.call.store
	defer e.applies.remove(r)
	e.applies.attach(r, job)
	journal := store.Journal(a.Txn)
	r.listeners.emit(Event{Kind: EventApply, Phase: PhaseStart, Message: a.Txn.ID})
	var ending state.Ending
	err := run.Contain(func() error {
		defer job.Close()
		if err := a.writeProposal(ctx); err != nil {
			return err
		}
		failpoint.Hit("admit-after-files")
		ending = job.Run(ctx, a.Txn, journal)
		return nil
	})
	if err != nil {
		ending = state.Ending{Status: report.Failed, Error: fault.From(err, fault.StateError)}
	}
	inPart := plan.Index(a.Part)
	ending.Remaining = plan.Writes(slices.DeleteFunc(a.Plan.Select(nil, a.Done), func(c *plan.Change) bool { return inPart[c.Addr] != nil }))
	txn, err := journal.Finish(ending, func(tx *state.Tx) error { return a.recordEnd(tx, job, ending) })
	r.warnings = job.Warnings()
	switch {
	case err != nil:
		r.lost = cmp.Or(ending.Error, fault.From(err, fault.StateError))
		e.options.Logger.Error("the end of an apply could not be stored", "txn", a.Txn.ID, "error", err)
	case a.FromFile:
		if err := a.noteInFile(ctx, txn); err != nil {
			r.warnings = append(r.warnings, "the plan file does not record what was applied: "+err.Error())
		}
	}
}

func (a *applicant) recordEnd(tx *state.Tx, job *apply.Job, ending state.Ending) error {
	for _, record := range job.Calls() {
		if _, err := tx.Refresh(record, job.State.Revision(record.Addr), false); err != nil {
			return err
		}
	}
	entry := newEntry(a.caller, "apply-ended", nil)
	entry.PlanID, entry.Txn, entry.Outcome = a.Plan.ID, a.Txn.ID, string(ending.Status)
	if ending.Error != nil {
		entry.Message = ending.Error.Message
	}
	return tx.Transcribe(entry)
}

func (a *applicant) noteInFile(ctx context.Context, txn *state.Txn) error {
	var done plan.Done
	err := a.call.store.View(ctx, func(tx *state.Tx) error {
		entries, err := tx.Entries(txn.ID)
		if err == nil {
			done, err = a.progress(tx, txn, entries)
		}
		return err
	})
	if err != nil {
		return err
	}
	return a.engine.markApplied(a.call.store, a.request.File, a.Digest, done)
}
