package apply

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
)

// storeOrigins notes the source of the nodes that the transaction finished, for later reviews to compare with.
// An apply that dies notes nothing, so that the next review shows its edits again.
func (j *job) storeOrigins(tx *state.Tx, txn *state.Txn, ending state.Ending) error {
	entries, err := tx.Entries(txn.ID)
	if err != nil {
		return err
	}
	done := map[addr.Addr]bool{}
	for _, entry := range entries {
		done[entry.Addr] = entry.Done
	}
	for a := range ending.Outputs {
		done[a] = true
	}

	origins := map[addr.Addr]*snapshot.NodeOrigin{}
	movedTo := map[addr.Addr]addr.Addr{}
	for _, a := range j.Plan.Undeclared {
		origins[a] = nil
	}
	for _, c := range j.Plan.Changes {
		if !done[c.Addr] {
			continue
		}
		origins[c.Addr] = nil
		if c.From != "" {
			origins[c.From] = nil
		}
		if j.Plan.StateOnly && c.Action != report.Forget {
			movedTo[c.RecordAddr()] = c.Addr
		}
	}
	for a, origin := range j.Plan.Origins {
		if _, isLookup := j.Plan.Lookups[a]; done[a] || isLookup {
			origins[a] = &origin
		}
	}
	// An edit of the state has no source, so its records keep the origins that they had.
	kept, err := tx.Origins(slices.Collect(maps.Keys(movedTo)))
	if err != nil {
		return err
	}
	for from, origin := range kept {
		origins[movedTo[from]] = &origin
	}
	return tx.PutOrigins(origins, j.Plan.Quoted)
}
