package planner

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// noteEndangered marks a change that deletes an object on which protected ones stand, and warns of them.
// Dropping a database drops its schemas, and no provider's plan says so. A role that merely waits for
// the database survives, and looks the same from here, so this cannot be a refusal.
func (l *linker) noteEndangered(c *plan.Change) {
	if !l.deletesObject(c) {
		return
	}
	c.Endangers = l.protectedOn(c.Addr, c.RecordAddr())
	if l.Survey {
		return // A drift report proposes nothing.
	}
	warning := fmt.Sprintf("has prevent_destroy set, but may be lost when this plan destroys %s", c.ShownAddr())
	for _, a := range c.Endangers {
		l.warnings.Add(a, warning)
	}
}

// deletesObject reports whether the change deletes an object that exists, be it the current one or an old one.
func (l *linker) deletesObject(c *plan.Change) bool {
	if c.Destroys() && objectExists(l.managed(c.RecordAddr())) {
		return true
	}
	return slices.ContainsFunc(c.Deposed, func(old *plan.Deposed) bool { return !old.Gone })
}

func objectExists(record *state.Record) bool {
	return record != nil && record.Object != nil && record.Mark != state.MarkGone
}

// protectedOn lists the protected resources that depend on the node at a, whose record is at another
// address if it moves. It looks through resources that stay, as from a database through a schema to a table.
// One that the plan destroys answers for its own dependents.
func (l *linker) protectedOn(a, recordAddr addr.Addr) []addr.Addr {
	found, ok := l.protected[a]
	if ok {
		return found
	}
	l.protected[a] = nil // Records written by different plans can form a cycle.
	for _, dependent := range l.dependents(a, recordAddr) {
		at := dependent
		if c := l.changes[dependent]; c != nil {
			at = c.RecordAddr()
			if c.Destroys() && l.deletesObject(c) {
				continue
			}
		}
		if l.isProtected(dependent, l.managed(at)) {
			found = append(found, dependent)
		}
		found = append(found, l.protectedOn(dependent, at)...)
	}
	found = addr.Sorted(found)
	l.protected[a] = found
	return found
}

// isProtected reports whether there is an object at a which its record or its declaration protects.
func (l *linker) isProtected(a addr.Addr, record *state.Record) bool {
	if !objectExists(record) {
		return false
	}
	node := l.run.Node(a)
	return record.PreventDestroy || (node != nil && eval.Protected(node, nil))
}
