package apply

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// evaluationBatch is how many ready nodes are evaluated in one call to the worker.
const evaluationBatch = 500

// renewEvery is how many steps are started between two chances to renew providers.
const renewEvery = 500

type outcome struct {
	step *step
	err  error
}

// scheduler runs steps in parallel dependency order.
// A failure stops only what depends on it, unless it is the state that fails.
type scheduler struct {
	*job
	ready    []*step
	failures []*fault.Error
	// unrun counts the steps not started, running those not ended, and busy those that may still call a provider.
	unrun, running, busy int
	// sinceRenewal counts the steps started since providers could last be renewed.
	sinceRenewal int
	outcomes     chan outcome
	freed        chan struct{}
}

func (j *job) schedule(ctx context.Context, steps []*step) (failures []*fault.Error, unrun int) {
	s := &scheduler{
		job:      j,
		unrun:    len(steps),
		outcomes: make(chan outcome),
		freed:    make(chan struct{}, j.World.Parallelism),
	}
	for _, next := range steps {
		if next.waiting == 0 {
			s.ready = append(s.ready, next)
		}
	}
	for s.dispatch(ctx); s.running > 0 || s.busy > 0; s.dispatch(ctx) {
		s.await(nil)
		if s.sinceRenewal >= renewEvery {
			s.renewProviders()
		}
	}
	if s.unrun > 0 && !j.halted.Load() && len(s.failures) == 0 {
		s.fail(fault.New(fault.StateError,
			"Declare those resources again without the cycle, apply, and then delete them.",
			"the records of the resources to delete depend on each other in a cycle"))
	}
	return s.failures, s.unrun
}

// await takes note of one thing that a running step did. It reports false if the deadline came first.
func (s *scheduler) await(deadline <-chan time.Time) bool {
	select {
	case <-deadline:
		return false
	case <-s.freed:
		s.busy--
	case result := <-s.outcomes:
		s.running--
		s.end(result.step, result.err == nil)
		if errors.Is(result.err, errHalted) {
			s.unrun++
		} else if result.err != nil {
			s.fail(fault.From(result.err, fault.ProviderError))
		}
	}
	return true
}

// renewProviders lets the running steps end, so that the next writes go to a new process. A slow step puts that off.
func (s *scheduler) renewProviders() {
	const patience = time.Second
	s.sinceRenewal = 0
	if !s.after.NeedsRenewal() && !s.before.NeedsRenewal() {
		return
	}
	for deadline := time.After(patience); s.running > 0; {
		if !s.await(deadline) {
			return
		}
	}
}

func (s *scheduler) dispatch(ctx context.Context) {
	for len(s.ready) > 0 && s.busy < s.World.Parallelism && !s.halted.Load() {
		next := s.ready[0]
		if next.unevaluated() {
			s.evaluateAhead(ctx, s.ready)
		}
		s.ready = s.ready[1:]
		switch {
		case next.blocked:
			s.end(next, false)
		case next.work == nil:
			s.unrun--
			s.end(next, true)
		default:
			s.unrun--
			s.running++
			s.busy++
			s.sinceRenewal++
			freeSlot := sync.OnceFunc(func() { s.freed <- struct{}{} })
			next.task.freeSlot = freeSlot
			go func() {
				err := next.run(ctx)
				s.journal.EndTurn(next.task.Addr)
				s.outcomes <- outcome{next, err}
				freeSlot()
			}()
		}
	}
}

func (s *scheduler) end(ended *step, succeeded bool) {
	for _, follower := range ended.followers {
		follower.blocked = follower.blocked || (!succeeded && !follower.lenient)
		follower.waiting--
		if follower.waiting == 0 {
			s.ready = append(s.ready, follower)
		}
	}
}

func (s *scheduler) fail(failure *fault.Error) {
	s.failures = append(s.failures, failure)
	if failure.Name == fault.StateError || failure.Name == fault.Interrupted {
		s.Halt()
	}
}

func (s *step) run(ctx context.Context) error {
	s.task.stepsLeft--
	return fault.Contain(func() error { return s.work(ctx, s.task) })
}

// evaluateAhead evaluates ready nodes together, which costs far less than one by one.
// If that fails, each step evaluates its own node and reports its own error.
func (j *job) evaluateAhead(ctx context.Context, ready []*step) {
	var tasks []*task
	var addrs []addr.Addr
	for _, s := range ready[:min(len(ready), evaluationBatch)] {
		if s.unevaluated() {
			tasks = append(tasks, s.task)
			addrs = append(addrs, s.task.Addr)
		}
	}
	_ = fault.Contain(func() error {
		configs, err := j.after.Configs(ctx, addrs, eval.Live)
		if err != nil {
			return err
		}
		for i, t := range tasks {
			t.config = &configs[i]
		}
		return nil
	})
}
