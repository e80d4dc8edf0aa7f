package planner

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval/naming"
)

// nameIndex finds the records that have a name. It is immutable.
// Only a plan that gives or takes a name brings it up to date, so no other pays for it.
type nameIndex struct {
	state *state.Snapshot
	// holders has an entry at each name's slot, followed by a dot and the address of a record that has it.
	holders addr.Tree[addr.Addr]
	// entries lists each record's places in holders.
	entries addr.Tree[[]addr.Addr]
	// patterns holds every pattern that has been seen, by type.
	patterns map[string][]naming.Pattern
}

func (x nameIndex) advance(records *state.Snapshot, n naming.Namer) nameIndex {
	if x.state == records {
		return x
	}
	holders := x.holders.Edit()
	entries := x.entries.Edit()
	patterns := map[string][]naming.Pattern{}
	maps.Copy(patterns, x.patterns)
	for _, a := range records.Since(x.state) {
		old, _ := entries.Get(a)
		for _, entry := range old {
			holders.Delete(entry)
		}
		entries.Delete(a)
		record, _ := records.Records.Get(a)
		names, own := n.OfRecord(record)
		var added []addr.Addr
		for _, held := range names {
			entry := held.Slot() + "." + a
			holders.Set(entry, a)
			added = append(added, entry)
		}
		if len(added) > 0 {
			entries.Set(a, added)
		}
		if len(own) > 0 && !slices.ContainsFunc(patterns[record.Type], own.Equal) {
			patterns[record.Type] = append(slices.Clip(patterns[record.Type]), own)
		}
	}
	return nameIndex{state: records, holders: holders.Done(), entries: entries.Done(), patterns: patterns}
}
