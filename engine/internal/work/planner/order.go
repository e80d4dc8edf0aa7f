package planner

import (
	"cmp"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
)

// order sorts changes by dependency and then by address. A destroy is the reverse of the order of creation.
func order(changes []*plan.Change, destroy bool) []*plan.Change {
	slices.SortFunc(changes, func(a, b *plan.Change) int { return cmp.Compare(a.Addr, b.Addr) })
	rank := make(map[addr.Addr]int, len(changes))
	for i, c := range changes {
		rank[c.Addr] = i
	}
	waiting := make([]int, len(changes))
	followers := make([][]int, len(changes))
	edge := func(first, then int) {
		followers[first] = append(followers[first], then)
		waiting[then]++
	}
	for i, c := range changes {
		for _, need := range c.Needs {
			edge(rank[need], i)
		}
		for _, holder := range c.Holders {
			if destroy {
				edge(i, rank[holder])
			} else if c.Destroys() && changes[rank[holder]].Action == report.Delete {
				edge(rank[holder], i)
			}
		}
	}
	ordered := make([]*plan.Change, 0, len(changes))
	var ready []int // The least rank is last.
	for i := range slices.Backward(changes) {
		if waiting[i] == 0 {
			ready = append(ready, i)
		}
	}
	for len(ready) > 0 {
		next := ready[len(ready)-1]
		ready = ready[:len(ready)-1]
		ordered = append(ordered, changes[next])
		for _, follower := range followers[next] {
			waiting[follower]--
			if waiting[follower] == 0 {
				at, _ := slices.BinarySearchFunc(ready, follower, func(a, b int) int { return b - a })
				ready = slices.Insert(ready, at, follower)
			}
		}
	}
	for i, c := range changes {
		if waiting[i] > 0 { // In a cycle of records.
			ordered = append(ordered, c)
		}
	}
	if destroy {
		slices.Reverse(ordered)
	}
	return ordered
}
