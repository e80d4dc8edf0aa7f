package naming

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state"
)

// Index finds the records that have a name. It is immutable, and the zero Index is empty.
type Index struct {
	// after leaves out the records that were last read or written until then, unless it is zero.
	after time.Time
	state *state.Snapshot
	// holders has an entry at each name's slot, followed by a dot and the address of a record that has it.
	holders addr.Tree[addr.Addr]
	// entries lists each record's places in holders.
	entries addr.Tree[[]addr.Addr]
	// patterns holds every pattern that has been seen, by type.
	patterns map[string][]Pattern
	examined int
}

// IndexAfter returns an empty index that will take in only the records read or written after a time.
func IndexAfter(after time.Time) Index { return Index{after: after} }

// Advance returns the index of those records. It examines only the ones written since its own.
func (x Index) Advance(records *state.Snapshot, namer Namer) Index {
	if x.state == records {
		return x
	}
	holders := x.holders.Edit()
	entries := x.entries.Edit()
	patterns := map[string][]Pattern{}
	maps.Copy(patterns, x.patterns)
	written := records.Since(x.state)
	for _, a := range written {
		old, _ := entries.Get(a)
		for _, entry := range old {
			holders.Delete(entry)
		}
		entries.Delete(a)
		record, found := records.Records.Get(a)
		if !found || (!x.after.IsZero() && !record.ReadAt.After(x.after)) {
			continue
		}
		names, own := namer.OfRecord(record)
		var added []addr.Addr
		for _, name := range names {
			entry := name.slot() + "." + a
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
	return Index{
		after: x.after, state: records, holders: holders.Done(), entries: entries.Done(), patterns: patterns,
		examined: x.examined + len(written),
	}
}

// Empty reports whether the index has never been advanced.
func (x Index) Empty() bool { return x.state == nil }

// Covers reports whether the index holds every record that was read or written after a time.
func (x Index) Covers(after time.Time) bool { return !x.Empty() && !after.Before(x.after) }

// Holders yields, in order, the records whose objects have the name.
func (x Index) Holders(name Name) iter.Seq[*state.Record] {
	return func(yield func(*state.Record) bool) {
		for _, a := range x.holders.Under(name.slot()) {
			record, _ := x.state.Records.Get(a)
			if !yield(record) {
				return
			}
		}
	}
}

// Patterns lists the patterns that the ids of a type have shown.
func (x Index) Patterns(typ string) []Pattern { return x.patterns[typ] }

// Examined counts the records that it took to build the index, for the tests that guard the cost of an edit.
func (x Index) Examined() int { return x.examined }

// slot returns the place in a tree beneath which the name's holders stand.
func (n Name) slot() addr.Addr { return addr.Addr(strconv.Quote(string(n.Kind) + " " + n.key)) }
