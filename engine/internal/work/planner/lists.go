package planner

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/state"
)

// longestInline is the most addresses that each of many changes lists by itself. See [plan.Lists].
const longestInline = 32

// listMaker makes each list that many changes have in common once.
type listMaker struct {
	records *state.Snapshot
	lists   plan.Lists
	// entries holds, by a list's name, what stands for it in another list: its name, or if it is short its members.
	entries map[addr.Addr][]addr.Addr
}

func newListMaker(records *state.Snapshot) listMaker {
	return listMaker{records, plan.Lists{}, map[addr.Addr][]addr.Addr{}}
}

// entriesFor returns the entries that stand for the list that a group has for some purpose.
func (m listMaker) entriesFor(group addr.Addr, purpose string, members func() []addr.Addr) []addr.Addr {
	name := group.Part(purpose)
	if entries, made := m.entries[name]; made {
		return entries
	}
	m.entries[name] = nil // Records written by different plans can form a cycle.
	entries := addr.Sorted(members())
	if len(entries) > longestInline {
		m.lists[name] = entries
		entries = []addr.Addr{name}
	}
	m.entries[name] = entries
	return entries
}

// readsOf lists the nearest resources upstream of the node at a.
func (l *linker) readsOf(a addr.Addr) []addr.Addr {
	if l.graph.Count(lang.Value) == 0 {
		return l.run.Upstream(a)
	}
	node := l.run.Node(a)
	if node == nil {
		return nil
	}
	var found []addr.Addr
	for _, dep := range node.Deps {
		if l.run.Node(dep).Kind == lang.Resource {
			found = append(found, dep)
		} else {
			found = append(found, l.entriesFor(dep, "reads", func() []addr.Addr { return l.readsOf(dep) })...)
		}
	}
	return addr.Sorted(found)
}

// readersOf lists the nearest resources downstream of the node at a.
func (l *linker) readersOf(a addr.Addr) []addr.Addr {
	var found []addr.Addr
	if l.graph.Count(lang.Value) == 0 {
		l.graph.Downstream(a, map[addr.Addr]bool{}, func(node *lang.Node) {
			if node.Kind == lang.Resource {
				found = append(found, node.Addr)
			}
		})
		return found
	}
	for _, dependent := range l.graph.Dependents(a) {
		if l.run.Node(dependent).Kind == lang.Resource {
			found = append(found, dependent)
		} else {
			readers := func() []addr.Addr { return l.readersOf(dependent) }
			found = append(found, l.entriesFor(dependent, "readers", readers)...)
		}
	}
	return found
}

// recordedDependents joins what each gives for the records that depend on the one at a.
func (m listMaker) recordedDependents(a addr.Addr, purpose string, each func(addr.Addr) []addr.Addr) []addr.Addr {
	all := func(dependents []addr.Addr) (found []addr.Addr) {
		for _, dependent := range dependents {
			found = append(found, each(dependent)...)
		}
		return found
	}
	found := all(m.records.DirectDependents(a))
	for _, group := range m.records.GroupsAndLists(a) {
		members := func() []addr.Addr { return all(m.records.GroupDependents(group)) }
		found = append(found, m.entriesFor(group, purpose, members)...)
	}
	return found
}

// noteAffected adds the record at a, and all that stands on it, to the plan's blast radius.
func (m listMaker) noteAffected(made *plan.Plan, a addr.Addr) {
	if made.Affected[a] != nil {
		return
	}
	dependents, isName := m.lists[a]
	if !isName {
		itself := func(record addr.Addr) []addr.Addr { return []addr.Addr{record} }
		dependents = m.recordedDependents(a, "affected", itself)
	}
	if len(dependents) > 0 {
		made.Affected[a] = addr.Sorted(slices.Clone(dependents))
	}
	for _, dependent := range dependents {
		m.noteAffected(made, dependent)
	}
}
