package planner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
)

// order sorts changes by dependency and then by address. A destroy is the reverse of the order of creation.
func order(changes []*plan.Change, lists plan.Lists, destroy bool) []*plan.Change {
	slices.SortFunc(changes, func(a, b *plan.Change) int { return cmp.Compare(a.Addr, b.Addr) })
	// Each list is a vertex too. They have the least ranks, so that none holds up a change.
	names := slices.Sorted(maps.Keys(lists))
	rank := make(map[addr.Addr]int, len(names)+len(changes))
	for _, name := range names {
		rank[name] = len(rank)
	}
	for _, c := range changes {
		rank[c.Addr] = len(rank)
	}
	waiting := make([]int, len(rank))
	followers := make([][]int, len(rank))
	edge := func(first, then int) {
		followers[first] = append(followers[first], then)
		waiting[then]++
	}
	// link calls join for a vertex and each entry. The first time that it meets a list, it does so for that too.
	linked := map[addr.Addr]bool{}
	var link func(vertex int, entries []addr.Addr, join func(vertex, entry int))
	link = func(vertex int, entries []addr.Addr, join func(vertex, entry int)) {
		for _, entry := range entries {
			join(vertex, rank[entry])
			if lists[entry] != nil && !linked[entry] {
				linked[entry] = true
				link(rank[entry], lists[entry], join)
			}
		}
	}
	for _, c := range changes {
		link(rank[c.Addr], c.Needs, func(vertex, need int) { edge(need, vertex) })
		if destroy {
			link(rank[c.Addr], c.Holders, edge)
		} else if c.Destroys() {
			link(rank[c.Addr], c.Holders, func(vertex, holder int) {
				if holder < len(names) || changes[holder-len(names)].Action == report.Delete {
					edge(holder, vertex)
				}
			})
		}
	}
	ordered := make([]*plan.Change, 0, len(changes))
	var ready []int // The least rank is last.
	for i := range slices.Backward(waiting) {
		if waiting[i] == 0 {
			ready = append(ready, i)
		}
	}
	for len(ready) > 0 {
		next := ready[len(ready)-1]
		ready = ready[:len(ready)-1]
		if next >= len(names) {
			ordered = append(ordered, changes[next-len(names)])
		}
		for _, follower := range followers[next] {
			waiting[follower]--
			if waiting[follower] == 0 {
				at, _ := slices.BinarySearchFunc(ready, follower, func(a, b int) int { return b - a })
				ready = slices.Insert(ready, at, follower)
			}
		}
	}
	for i, c := range changes {
		if waiting[len(names)+i] > 0 { // In a cycle of records.
			ordered = append(ordered, c)
		}
	}
	if destroy {
		slices.Reverse(ordered)
	}
	return ordered
}
