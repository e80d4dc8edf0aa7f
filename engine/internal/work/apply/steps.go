package apply

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// task is one change in progress. Its steps run one after another, so it needs no lock.
type task struct {
	*plan.Change
	// original is the resource's record at admission, and current is that record now. Either may be nil.
	original, current *state.Record
	// config is set when the scheduler has evaluated the node ahead of its step.
	config *lang.Config
	// freeSlot lets the next step start while this one, done with its provider, stores its result.
	// Results and intents then share their commits.
	freeSlot func()
	// written is the object that the task created or updated, and old the one that this deposed.
	written *eval.Object
	old     *plan.Deposed

	// acted is set once it has asked its provider to change an object.
	acted bool
	// legacy is set if the provider wrote it under the legacy type system.
	legacy bool
	// deletedBefore is how many objects of its provider had been deleted when the task began to create.
	deletedBefore int

	// A deletion comes early, before anything is written, or late, under create_before_destroy.
	// Edges lead only from early to write to late, which is why the steps have no cycle.
	early, write, late *step
	stepsLeft          int
}

// step is a vertex of the graph that the scheduler runs.
type step struct {
	task *task
	work func(context.Context, *task) error
	// A lenient step runs once its predecessors have ended, even if they failed.
	lenient   bool
	blocked   bool
	waiting   int
	followers []*step
}

// before orders two steps, if both exist.
func (s *step) before(follower *step) {
	if s != nil && follower != nil {
		s.followers = append(s.followers, follower)
		follower.waiting++
	}
}

func (j *job) steps() ([]*step, []*task) {
	var steps []*step
	tasks := make([]*task, len(j.Part))
	byAddr := map[addr.Addr]*task{}
	for i, c := range j.Part {
		t := &task{Change: c}
		record := j.record(c.RecordAddr())
		if record != nil && record.Mode == report.Managed && c.Mode == report.Managed {
			t.original = record
			t.current = record
		}
		add := func(work func(context.Context, *task) error) *step {
			t.stepsLeft++
			steps = append(steps, &step{task: t, work: work})
			return steps[len(steps)-1]
		}
		if c.Destroys() && !c.Late {
			t.early = add(j.deleteCurrent)
		}
		// What is forgotten, and all of a plan that only edits the state, is done before the steps begin.
		if c.Action != report.Delete && c.Action != report.Forget && !j.Plan.StateOnly {
			t.write = add(j.writeNode)
		}
		if (c.Destroys() && c.Late) || len(c.Deposed) > 0 {
			t.late = add(j.deleteLate)
		}
		j.total += t.operations()
		tasks[i] = t
		byAddr[c.Addr] = t
	}
	o := &ordering{tasks: byAddr, lists: j.Plan.Lists, barriers: map[barrierKey]*step{}}
	for _, t := range tasks {
		o.order(t)
	}
	return slices.Concat(steps, o.steps, clearNamesFirst(tasks)), tasks
}

// operations counts the provider calls that the task reports progress for.
func (t *task) operations() int {
	switch t.Action {
	case report.Replace:
		return len(t.Deposed) + 2
	case report.Create, report.Update, report.Delete, report.Read:
		return len(t.Deposed) + 1
	default:
		return len(t.Deposed)
	}
}

// unevaluated reports whether the step will need its node's configuration, and lacks it.
func (s *step) unevaluated() bool {
	return !s.blocked && s.task != nil && s == s.task.write && s.task.After != cty.NilVal && s.task.config == nil
}

// clearNamesFirst makes new resources wait for the early deletions of their provider. A renamed
// resource often keeps its name in the world, and a later deletion would take the new object.
// A replacement does not wait, since its old object is already gone, unless it moves into the place of another.
func clearNamesFirst(tasks []*task) []*step {
	var steps []*step
	barriers := map[string]*step{}
	for _, t := range tasks {
		if t.early == nil {
			continue
		}
		provider := addr.ProviderKey(t.original.Provider)
		if barriers[provider] == nil {
			barriers[provider] = &step{lenient: true}
			steps = append(steps, barriers[provider])
		}
		t.early.before(barriers[provider])
	}
	for _, t := range tasks {
		if t.Action == report.Create || (t.Moves() && t.Overwrites()) {
			barriers[addr.ProviderKey(t.Provider)].before(t.write)
		}
	}
	return steps
}
