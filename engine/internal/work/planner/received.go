package planner

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// A proposal is written to the checkout that applies it. Another checkout of the same estate lacks the new
// declarations, and its plan deletes their objects although nobody removed anything. These tell the two apart.

// removed remembers the declarations that this process saw leave its root. It is immutable.
type removed struct {
	// root is the last graph that was loaded without proposed files.
	root *lang.Graph
	// writers maps each such address to the transaction that had written its record by then.
	writers addr.Tree[string]
}

// follow carries the memory over to the root as it is now.
func (r removed) follow(root *lang.Graph, records *state.Snapshot) removed {
	if r.root == nil || r.root == root {
		r.root = root
		return r
	}
	writers := r.writers.Edit()
	for _, a := range root.Since(r.root) {
		if record, ok := records.Records.Get(a); ok && len(record.Checkouts) > 0 && nodeAt(root, a) == nil {
			writers.Set(a, record.Txn)
		} else {
			writers.Delete(a)
		}
	}
	return removed{root: root, writers: writers.Done()}
}

// unreceived reports whether a change undoes a proposal of which this checkout shows no trace.
func (w *pass) unreceived(c *plan.Change, proposal plan.Proposal) bool {
	record := w.managed(c.RecordAddr())
	if record == nil || len(record.Checkouts) == 0 || slices.Contains(record.Checkouts, w.Checkout) {
		return false
	}
	if _, edited := slices.BinarySearch(proposal.Edited, record.Addr); edited {
		return false // The plan's own files make the change.
	}
	if c.Action == report.Update || c.Action == report.Replace {
		return c.ConfigHash != "" && c.ConfigHash == record.ReplacedHash
	}
	writer, seen := w.Baseline.removed.writers.Get(record.Addr)
	received := (seen && writer == record.Txn) || w.run.Node(record.Addr) != nil
	return c.Action == report.Delete && !received
}
