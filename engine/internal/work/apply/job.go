package apply

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// job is one running apply.
type job struct {
	gate.Work
	World *eval.World
	// Appliers comes with World from eval.NewApplyWorld. A job that only reads has none.
	Appliers *eval.Appliers
	Emit     func(report.Event)

	journal  *state.Journal
	txn      *state.Txn
	warnings eval.Warnings
	// after sees each node's new value once it has one. before sees the recorded ones, as a deletion does.
	after, before *eval.Run
	inPart        map[addr.Addr]*plan.Change
	// affected holds the resources that the steps may change by changing others. It is fixed before the first step.
	affected map[addr.Addr]*affected

	// converted holds the records that move to another type, as that type has them.
	converted  map[addr.Addr]*state.Record
	conditions conditions

	halted  atomic.Bool
	stopped atomic.Bool
	// cancelled is set if a cancellation is what halted the job.
	cancelled atomic.Pointer[state.Cancellation]
	finished  atomic.Int64
	total     int

	mu      sync.Mutex
	outputs map[addr.Addr]*state.Output // guarded by mu
	deleted map[string]int              // guarded by mu; by provider
}

// newJob prepares a job. The caller must Close it.
func newJob(work gate.Work, world *eval.World, appliers *eval.Appliers, emit func(report.Event)) *job {
	j := &job{
		Work: work, World: world, Appliers: appliers, Emit: emit,
		inPart:  plan.Index(work.Part),
		outputs: map[addr.Addr]*state.Output{},
		deleted: map[string]int{},
	}
	j.convertRecords()
	j.findConditions()
	j.after = eval.New(j.World, j.Graph, j.recordOf, &j.warnings)
	j.before = eval.New(j.World, j.Graph, j.recordOf, &j.warnings)
	for a, value := range j.Plan.Inputs {
		j.after.Set(a, value)
		j.before.Set(a, value)
	}
	return j
}

func (j *job) record(a addr.Addr) *state.Record {
	if converted := j.converted[a]; converted != nil {
		return converted
	}
	record, _ := j.State.Records.Get(a)
	return record
}

// recordAddr returns where the record of the resource at a is before the part.
func (j *job) recordAddr(a addr.Addr) addr.Addr {
	if c := j.inPart[a]; c != nil {
		return c.RecordAddr()
	}
	return a
}

// recordOf returns the record of the node at a, as it was at admission and wherever it was then.
func (j *job) recordOf(a addr.Addr) *state.Record { return j.record(j.recordAddr(a)) }

// onOccasion tells evaluations of the plan's time, and whether this is the moment to draw what differs each time.
func (j *job) onOccasion(ctx context.Context, applying bool) context.Context {
	return lang.WithOccasion(ctx, lang.Occasion{PlanTime: j.Plan.Created, Applying: applying, Call: j.World.Call})
}

// Halt makes the job start nothing new.
func (j *job) Halt() { j.halted.Store(true) }

// Stop also asks the providers to abandon the calls that are running.
func (j *job) Stop() {
	j.Halt()
	j.stopped.Store(true)
	j.after.Stop()
	j.before.Stop()
}

// Close closes the job's ephemerals and gives its providers back.
func (j *job) Close() {
	j.after.Close()
	j.before.Close()
}

// Warnings returns the providers' warnings and the job's own.
func (j *job) Warnings() []string { return j.warnings.List() }

// Calls returns the results of the functions that the job called, for later plans to reuse.
func (j *job) Calls() []*state.Record { return j.after.Calls() }

// Run carries out every step whose predecessors succeed, and says how the transaction ends.
func (j *job) Run(ctx context.Context, txn *state.Txn, journal *state.Journal) state.Ending {
	ctx = j.onOccasion(ctx, true)
	j.txn = txn
	j.journal = journal
	steps, tasks := j.steps()
	if err := j.markAffected(ctx, tasks); err != nil {
		return state.Ending{Status: report.Failed, Error: fault.From(err, fault.StateError)}
	}
	if err := j.rearrange(tasks); err != nil {
		return state.Ending{Status: report.Failed, Error: fault.From(err, fault.StateError)}
	}
	failures, unrun := j.schedule(ctx, steps)
	j.readAgain(ctx, tasks)
	if len(failures) == 0 && unrun == 0 {
		failures = j.checkLastConditions(ctx)
		j.checkAssertions(ctx)
	}
	ending := state.Ending{Status: report.Applied, Outputs: j.outputs}
	switch {
	case len(failures) > 0 && !j.stopped.Load():
		ending.Status = report.Failed
		ending.Error = combine(failures)
	case len(failures) > 0 || unrun > 0:
		ending.Status = report.Interrupted
		ending.Error = combine(append(failures, j.interruption()))
	}
	return ending
}

// recorded starts the provider that an existing object was made through.
func (j *job) recorded(ctx context.Context, record *state.Record) (*eval.Resource, error) {
	if j.changesUpstream(record.Instance) {
		return j.before.Recorded(ctx, record)
	}
	return j.after.Recorded(ctx, record)
}

// changesUpstream reports whether the part changes something that the node at a is evaluated from.
func (j *job) changesUpstream(a addr.Addr) bool {
	node := j.after.Node(a)
	return node != nil && slices.ContainsFunc(node.Deps, func(dep addr.Addr) bool {
		return j.inPart[dep] != nil || (j.after.Node(dep).Kind != lang.Resource && j.changesUpstream(dep))
	})
}

// countDeleted adds to the count of a provider's objects that the job has deleted, and returns the sum.
func (j *job) countDeleted(provider string, add int) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	key := addr.ProviderKey(provider)
	j.deleted[key] += add
	return j.deleted[key]
}
