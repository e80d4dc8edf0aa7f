package gate

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval/naming"
)

// recentNames indexes the names of the records that were written since the oldest plan that has been admitted.
// It lasts from one admission to the next, so that each examines only what was written in between.
type recentNames struct {
	mu       sync.Mutex
	index    naming.Index // guarded by mu
	examined atomic.Int64
}

// catchUp returns an index that covers all that the work's planner cannot have seen. It is empty if none is needed.
// It runs before the admission's transaction, which is then left only the last few writes to examine.
func (r *recentNames) catchUp(ctx context.Context, work Work) (naming.Index, error) {
	if !slices.ContainsFunc(work.Part, mayTakeName) {
		return naming.Index{}, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	records, err := work.Store.Snapshot(ctx)
	if err != nil {
		return naming.Index{}, err
	}
	if !r.index.Covers(work.Plan.Created) {
		r.index = naming.IndexAfter(work.Plan.Created)
	}
	r.index = r.advance(r.index, records, naming.New(work.Root))
	return r.index, nil
}

func (r *recentNames) advance(index naming.Index, records *state.Snapshot, namer naming.Namer) naming.Index {
	next := index.Advance(records, namer)
	r.examined.Add(int64(next.Examined() - index.Examined()))
	return next
}

// NamesExamined counts the records whose names admissions have examined, for the tests that guard the cost of an edit.
func (g *Gate) NamesExamined() int64 { return g.names.examined.Load() }

// takenNames lists the files and ids that were free when the part was planned, and that another resource has now.
// Two plans that each create keys/web.pem share no record, so no revision would tell.
func (a *admission) takenNames(records *state.Snapshot) []string {
	if a.names.Empty() || a.work.Graph == nil {
		return nil
	}
	namer := naming.New(a.work.Root)
	index := a.gate.names.advance(a.names, records, namer)
	var reasons []string
	for _, c := range a.work.Part {
		if !mayTakeName(c) || !takesName(c, namer, records) {
			continue
		}
		for _, name := range namer.Of(c.Provider, c.Type, naming.TextsOf(c.After), index.Patterns(c.Type)) {
			if holder := a.newHolder(index, name, c); holder != nil {
				reasons = append(reasons,
					fmt.Sprintf("%s has taken the %s that %s names", holder.Addr, name.Kind, c.Addr))
				break
			}
		}
	}
	return reasons
}

// newHolder returns a record that the planner did not see, and that has the name where the change would give it.
func (a *admission) newHolder(index naming.Index, name naming.Name, c *plan.Change) *state.Record {
	node, declared := a.work.Graph.Nodes.Get(c.Addr)
	if !declared {
		return nil
	}
	for holder := range index.Holders(name) {
		_, pinned := a.work.Plan.Revisions[holder.Addr]
		// Writing an object sets the time of its last read.
		if pinned || !holder.ReadAt.After(a.work.Plan.Created) {
			continue
		}
		if name.Kind == naming.File {
			return holder
		}
		if holder.Instance == node.Instance && naming.SameObject(holder, naming.TextsOf(c.After)) {
			return holder
		}
	}
	return nil
}

// mayTakeName reports whether a change writes an object that has names.
// One that is known to share its name was judged as such.
func mayTakeName(c *plan.Change) bool {
	writes := c.Action == report.Create || c.Action == report.Import || c.Overwrites()
	return c.Mode == report.Managed && writes && len(c.SharesWith) == 0 && naming.HasNames(c.Provider, c.Type)
}

// takesName reports whether a change gives its object a name that it does not have yet.
func takesName(c *plan.Change, namer naming.Namer, records *state.Snapshot) bool {
	record, ok := records.Records.Get(c.RecordAddr())
	if !ok || record.Type != c.Type {
		return true
	}
	before, pattern := namer.OfRecord(record)
	after := namer.Of(c.Provider, c.Type, naming.TextsOf(c.After), []naming.Pattern{pattern})
	return slices.ContainsFunc(after, func(name naming.Name) bool { return !slices.Contains(before, name) })
}
