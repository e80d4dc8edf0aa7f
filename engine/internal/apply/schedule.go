package apply

import (
	"context"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/run"
)

// evaluationBatch is how many ready nodes are evaluated in one call to the worker.
const evaluationBatch = 500

type outcome struct {
	step *step
	err  error
}

// schedule runs the steps in parallel dependency order. A failure stops only what
// depends on it, unless it is the state that fails. It also counts the steps that never ran.
func (j *Job) schedule(ctx context.Context, steps []*step) (failures []*fault.Error, unrun int) {
	var ready []*step
	for _, s := range steps {
		if s.waiting == 0 {
			ready = append(ready, s)
		}
	}
	end := func(s *step, succeeded bool) {
		for _, follower := range s.followers {
			follower.blocked = follower.blocked || (!succeeded && !follower.lenient)
			if follower.waiting--; follower.waiting == 0 {
				ready = append(ready, follower)
			}
		}
	}
	outcomes := make(chan outcome, j.World.Parallelism)
	for running, left := 0, len(steps); ; running-- {
		for len(ready) > 0 && running < j.World.Parallelism && !j.halted.Load() {
			s := ready[0]
			if !s.blocked && s.evaluates() && s.task.config == nil {
				j.evaluateAhead(ctx, ready)
			}
			switch ready = ready[1:]; {
			case s.blocked:
				end(s, false)
			case s.work == nil:
				left--
				end(s, true)
			default:
				left--
				running++
				go func() { outcomes <- outcome{s, s.run(ctx)} }()
			}
		}
		if running == 0 {
			if left > 0 && !j.halted.Load() && len(failures) == 0 {
				failures = append(failures, fault.New(fault.StateError, "Delete those resources one at a time, with only.",
					"the records of the resources to delete depend on each other in a cycle"))
			}
			return failures, left
		}
		result := <-outcomes
		if result.err != nil {
			failure := fault.From(result.err, fault.ProviderError)
			if failures = append(failures, failure); failure.Name == fault.StateError || failure.Name == fault.Interrupted {
				j.Halt()
			}
		}
		end(result.step, result.err == nil)
	}
}

func (s *step) run(ctx context.Context) error {
	s.task.stepsLeft--
	return run.Contain(func() error { return s.work(ctx, s.task) })
}

// evaluateAhead evaluates ready nodes together, which costs far less than one by one.
// If that fails, each step evaluates its own node and reports its own error.
func (j *Job) evaluateAhead(ctx context.Context, ready []*step) {
	var tasks []*task
	var addrs []addr.Addr
	for _, s := range ready[:min(len(ready), evaluationBatch)] {
		if !s.blocked && s.evaluates() && s.task.config == nil {
			tasks, addrs = append(tasks, s.task), append(addrs, s.task.Addr)
		}
	}
	_ = run.Contain(func() error {
		configs, err := j.after.Configs(ctx, addrs, run.Live)
		for i := 0; err == nil && i < len(tasks); i++ {
			tasks[i].config = &configs[i]
		}
		return err
	})
}
