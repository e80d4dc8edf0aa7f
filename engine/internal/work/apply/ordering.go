package apply

import (
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
)

// ordering draws the edges between steps.
type ordering struct {
	tasks map[addr.Addr]*task
	lists plan.Lists
	// A barrier is a step without work, which stands for one step of every task in a list.
	barriers map[barrierKey]*step
	steps    []*step
}

// phase names one of a task's steps.
type phase int

const (
	earlyDeletion phase = iota
	write
	lateDeletion
)

// side says whether a barrier comes before the steps that it stands for, or after them.
type side bool

const (
	start side = false
	end   side = true
)

type barrierKey struct {
	list  addr.Addr
	phase phase
	side  side
}

func (o *ordering) order(t *task) {
	t.early.before(t.write)
	t.early.before(t.late)
	t.write.before(t.late)
	for _, upstream := range t.Needs {
		o.step(upstream, write, end).before(t.write)
	}
	for _, previous := range t.Awaits {
		o.step(previous, earlyDeletion, end).before(t.write)
	}
	for _, holder := range t.Holders {
		// A dependent's old object goes before what it depends on is deleted or changed.
		gone := o.step(holder, earlyDeletion, end)
		gone.before(t.early)
		gone.before(t.write)
		gone.before(t.late)
		o.step(holder, lateDeletion, end).before(t.late)
	}
	for _, dependent := range t.Dependents {
		// An object deleted late outlives the writes that stop using it.
		t.early.before(o.step(dependent, write, start))
		o.step(dependent, write, end).before(t.late)
	}
}

// step returns a step of the task at an address, or the barrier for that of a list's tasks. It may be nil.
func (o *ordering) step(entry addr.Addr, phase phase, side side) *step {
	if t := o.tasks[entry]; t != nil {
		return [...]*step{earlyDeletion: t.early, write: t.write, lateDeletion: t.late}[phase]
	}
	key := barrierKey{entry, phase, side}
	if o.lists[entry] == nil || o.barriers[key] != nil {
		return o.barriers[key]
	}
	barrier := &step{}
	o.barriers[key] = barrier
	o.steps = append(o.steps, barrier)
	for _, member := range o.lists[entry] {
		if side == start {
			barrier.before(o.step(member, phase, side))
		} else {
			o.step(member, phase, side).before(barrier)
		}
	}
	return barrier
}
