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
	// listed holds the dependents that the plan knew of through its lists.
	listed map[addr.Addr]bool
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
	// dependents lists those that the plan knew of, sorted.
	dependents []addr.Addr
}

// BasisOf returns what a part assumes, once the changes in done have been carried out.
func BasisOf(p *plan.Plan, part []*plan.Change, done plan.Done) *Basis {
	ifManaged := map[addr.Addr]bool{}
	for _, c := range part {
		if c.Action == report.Read {
			ifManaged[c.Addr] = true
		}
	}
	basis := &Basis{listed: map[addr.Addr]bool{}}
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
			basis.removed = append(basis.removed, removedObject{addr: c.RecordAddr(), dependents: c.Dependents})
			basis.noteListed(p.Lists, c.Dependents, seen)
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

func (b *Basis) noteListed(lists plan.Lists, dependents []addr.Addr, seen map[addr.Addr]bool) {
	for _, entry := range dependents {
		if lists[entry] == nil {
			continue
		}
		for _, dependent := range lists.Spread([]addr.Addr{entry}, seen) {
			b.listed[dependent] = true
		}
	}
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
	seen := map[addr.Addr]bool{}
	for _, removed := range b.removed {
		for _, dependent := range records.NewDependents(removed.addr, seen) {
			_, known := slices.BinarySearch(removed.dependents, dependent)
			_, planned := b.planned[dependent]
			if !known && !planned && !b.listed[dependent] {
				reasons = append(reasons,
					fmt.Sprintf("%s has come to depend on %s since the plan was made", dependent, removed.addr))
			}
		}
	}
	return reasons
}
