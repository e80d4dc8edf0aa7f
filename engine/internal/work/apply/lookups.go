package apply

import (
	"bytes"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// storeLookups brings the records of data sources in line with the plan's source, which is now the applied one.
// Planning did not, since a plan that is never applied leaves no trace.
func (j *job) storeLookups(tx *state.Tx) error {
	for _, a := range slices.Sorted(maps.Keys(j.Plan.Lookups)) {
		record, err := j.World.DataRecord(j.after.Node(a), j.Plan.Lookups[a], j.Plan.Inputs[a], j.Plan.Created)
		old := j.record(a)
		if err != nil || (old != nil && (old.Mode == report.Managed || !old.ReadAt.Before(record.ReadAt))) {
			continue // The next plan reads a data source that has no fitting record.
		}
		// A later part of another plan may rely on what its own apply read.
		raise := old != nil && old.Txn != "" && !bytes.Equal(old.Object.Attributes, record.Object.Attributes)
		if _, err := tx.Refresh(record, j.State.Revision(a), raise); err != nil {
			return err
		}
	}
	for _, a := range j.Plan.Undeclared {
		if err := tx.Forget(a); err != nil {
			return err
		}
	}
	return nil
}
