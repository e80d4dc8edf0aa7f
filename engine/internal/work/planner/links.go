package planner

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
)

// linker finds how the changes of a pass depend on each other, through nodes that do not change.
type linker struct {
	*pass
	listMaker
	byRecord  map[addr.Addr]*plan.Change
	needs     map[addr.Addr][]addr.Addr
	holders   map[addr.Addr][]addr.Addr
	late      map[addr.Addr]bool
	protected map[addr.Addr][]addr.Addr
}

func newLinker(w *pass) *linker {
	l := &linker{
		pass:      w,
		listMaker: newListMaker(w.State),
		byRecord:  map[addr.Addr]*plan.Change{},
		needs:     map[addr.Addr][]addr.Addr{},
		holders:   map[addr.Addr][]addr.Addr{},
		late:      map[addr.Addr]bool{},
		protected: map[addr.Addr][]addr.Addr{},
	}
	for _, c := range w.changes {
		l.byRecord[c.RecordAddr()] = c
	}
	return l
}

func (l *linker) link(c *plan.Change) {
	if c.After != cty.NilVal {
		c.Reads = l.readsOf(c.Addr)
		c.Needs = l.needsOf(c.Addr)
	}
	if c.Mode == report.Output {
		c.Needs = addr.Sorted(l.lists.Spread(c.Needs, nil)) // An output follows the changes that it names.
		return
	}
	c.Dependents = l.dependents(c.Addr, c.RecordAddr())
	record := l.managed(c.RecordAddr())
	if record == nil {
		return
	}
	c.Holders = l.holdersOf(record.Addr)
	if !c.Destroys() {
		return
	}
	c.Reads = slices.Concat(c.Reads, l.readsOf(record.Instance))
	for _, shape := range l.graph.Shapes {
		for _, read := range shape.Reads {
			// What decided that the node is gone must still hold when it is deleted.
			if c.Action == report.Delete && shape.Under.Covers(c.Addr) && l.managed(read.Addr) != nil {
				c.Reads = append(c.Reads, read.Addr)
			}
		}
	}
	c.Reads = addr.Sorted(c.Reads)
	// A record keeps one type, so an old object of another cannot wait beside the new one.
	sameType := record.Type == c.Type && addr.SameProvider(record.Provider, c.Provider)
	c.Late = !l.Destroy && sameType && l.isLate(c.Addr, record.Addr)
}

func (l *linker) needsOf(a addr.Addr) []addr.Addr {
	found, ok := l.needs[a]
	if !ok {
		for _, dep := range l.run.Node(a).Deps {
			if c := l.changes[dep]; c != nil && c.After != cty.NilVal {
				found = append(found, dep)
			} else {
				found = append(found, l.needsOf(dep)...)
			}
		}
		found = addr.Sorted(found)
		if l.run.Node(a).Kind == lang.Value {
			found = l.entriesFor(a, "needs", func() []addr.Addr { return found })
		}
		l.needs[a] = found
	}
	return found
}

func (l *linker) holdersOf(record addr.Addr) []addr.Addr {
	found, ok := l.holders[record]
	if !ok {
		l.holders[record] = nil // Records written by different plans can form a cycle.
		found = addr.Sorted(l.recordedDependents(record, "holders", func(dependent addr.Addr) []addr.Addr {
			if c := l.byRecord[dependent]; c != nil && c.Destroys() {
				return []addr.Addr{c.Addr}
			}
			return l.holdersOf(dependent)
		}))
		l.holders[record] = found
	}
	return found
}

// dependents lists the resources that depend directly on a node in the source, or on its record in the state.
// For the name of a list, it gives the members.
func (l *linker) dependents(a, record addr.Addr) []addr.Addr {
	if list, isName := l.lists[a]; isName {
		return list
	}
	recorded := l.recordedDependents(record, "dependents", func(dependent addr.Addr) []addr.Addr {
		if c := l.byRecord[dependent]; c != nil {
			dependent = c.Addr
		}
		return []addr.Addr{dependent}
	})
	return addr.Sorted(append(recorded, l.readersOf(a)...))
}

// isLate reports whether create_before_destroy holds for a node. It spreads from dependents to what they depend on.
func (l *linker) isLate(a, at addr.Addr) bool {
	late, ok := l.late[a]
	if ok {
		return late
	}
	l.late[a] = false
	if node := l.run.Node(a); node != nil {
		late = node.Lifecycle.CreateBeforeDestroy
	} else if record := l.managed(at); record != nil {
		late = record.CreateBeforeDestroy
	}
	late = late || slices.ContainsFunc(l.dependents(a, at), func(dependent addr.Addr) bool {
		if c := l.changes[dependent]; c != nil {
			return l.isLate(dependent, c.RecordAddr())
		}
		return l.isLate(dependent, dependent)
	})
	l.late[a] = late
	return late
}
