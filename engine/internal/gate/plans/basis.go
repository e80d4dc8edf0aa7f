package plans

import (
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// Basis is what some changes of a plan assume of the state. It is far smaller than the plan.
type Basis struct {
	// records is sorted by address.
	records []expectedRecord
	removed []removedObject
	// planned holds every record that the whole plan writes or reads.
	planned map[addr.Addr]uint64
}

type expectedRecord struct {
	addr     addr.Addr
	revision uint64
	// ifManaged is set where only a data source is written. That overwrites whatever
	// planning has kept at its address meanwhile, unless it is a resource.
	ifManaged bool
}

// removedObject is an object that the plan destroys or moves.
type removedObject struct {
	addr addr.Addr
	// dependents lists those that the plan knew of one by one, and listed those that it knew of through its lists.
	// Both are sorted. The members of a group share listed.
	dependents, listed []addr.Addr
}

// BasisOf returns what a part assumes, once the changes in done have been carried out.
func BasisOf(p *plan.Plan, part []*plan.Change, done plan.Done) *Basis {
	ifManaged := map[addr.Addr]bool{}
	for _, c := range part {
		if c.Action == report.Read {
			ifManaged[c.Addr] = true
		}
	}
	basis := &Basis{}
	listed := map[string][]addr.Addr{}
	seen := map[addr.Addr]bool{}
	for _, c := range part {
		relied := slices.Clone(p.Lists.Spread(c.Reads, seen))
		if c.Action != report.Read {
			relied = append(relied, plan.Writes([]*plan.Change{c})...)
		}
		for _, need := range p.Lists.Spread(c.Needs, seen) {
			if done.Has(need) {
				relied = append(relied, need)
			}
		}
		for _, a := range relied {
			ifManaged[a] = false
		}
		if c.Destroys() || c.From != "" || c.Action == report.Forget {
			names, rest := p.Lists.Split(c.Dependents)
			key := plan.Key(names)
			if listed[key] == nil {
				listed[key] = addr.Sorted(p.Lists.Spread(names, nil))
			}
			removed := removedObject{addr: c.RecordAddr(), dependents: rest, listed: listed[key]}
			basis.removed = append(basis.removed, removed)
		}
	}
	for _, a := range slices.Sorted(maps.Keys(ifManaged)) {
		revision, written := done[a]
		if !written {
			revision = p.Revisions[a]
		}
		basis.records = append(basis.records, expectedRecord{addr: a, revision: revision, ifManaged: ifManaged[a]})
	}
	if len(basis.removed) > 0 {
		basis.planned = p.Revisions
	}
	return basis
}

// Changed lists what has happened to the records of the basis, other than by the plan itself.
func (b *Basis) Changed(records *state.Snapshot) []string {
	var reasons []string
	for _, expected := range b.records {
		if expected.ifManaged {
			record, found := records.Records.Get(expected.addr)
			if !found || record.Mode != report.Managed {
				continue
			}
		}
		if revision := records.Revision(expected.addr); revision != expected.revision {
			reasons = append(reasons, fmt.Sprintf("%s changed in state (revision %d, plan expected %d)",
				expected.addr, revision, expected.revision))
		}
	}
	return append(reasons, b.newDependents(records)...)
}

// newDependents names the records that the plan did not know to depend on what it removes.
func (b *Basis) newDependents(records *state.Snapshot) (reasons []string) {
	type search struct {
		group  addr.Addr
		listed addr.ListID
	}
	unlisted := map[search][]addr.Addr{}
	for _, removed := range b.removed {
		dependents := b.unplanned(records.DirectDependents(removed.addr), removed.listed)
		for _, group := range records.GroupsAndLists(removed.addr) {
			key := search{group, addr.IDOf(removed.listed)}
			if _, made := unlisted[key]; !made {
				unlisted[key] = b.unplanned(records.GroupDependents(group), removed.listed)
			}
			dependents = append(dependents, unlisted[key]...)
		}
		for _, dependent := range addr.Without(addr.Sorted(dependents), removed.dependents) {
			reasons = append(reasons,
				fmt.Sprintf("%s has come to depend on %s since the plan was made", dependent, removed.addr))
		}
	}
	return reasons
}

// unplanned drops the dependents that are listed, or that the plan writes or reads.
func (b *Basis) unplanned(dependents, listed []addr.Addr) []addr.Addr {
	return slices.DeleteFunc(dependents, func(dependent addr.Addr) bool {
		_, planned := b.planned[dependent]
		_, known := slices.BinarySearch(listed, dependent)
		return planned || known
	})
}
