package planner

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/refactor"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// blockOf returns the block of an OpenTofu root that a record is an instance of, wherever moves take it.
func (w *pass) blockOf(record *state.Record) (lang.Block, bool) {
	block, found := w.graph.Refactoring.Blocks[cmp.Or(w.moves.ends[record.Addr], record.Addr).WithoutKeys()]
	return block, found
}

// isKept reports whether the source wants a record's object left as it is when the record goes.
// A removed block decides before the resource's own block, and that before what the record remembers of it.
func (w *pass) isKept(record *state.Record) bool {
	if w.graph.Dialect != lang.OpenTofu {
		return false
	}
	if removal, found := refactor.Removal(w.graph.Refactoring, cmp.Or(w.moves.ends[record.Addr], record.Addr)); found {
		return !removal.Destroy
	}
	if block, found := w.blockOf(record); found {
		return block.Keep
	}
	return record.Keep
}

// forgetKept plans to forget those of the doomed records whose objects are kept, and returns the others.
func (w *pass) forgetKept(doomed []addr.Addr) []addr.Addr {
	return slices.DeleteFunc(doomed, func(a addr.Addr) bool {
		record := w.managed(a)
		if !w.isKept(record) {
			return false
		}
		w.changes[a] = w.forgetChange(record)
		w.changes[a].Why = because(report.Kept)
		return true
	})
}

// isShielded reports whether prevent_destroy forbids deleting a record's object. In CUE, the record's own flag does.
// In OpenTofu only a block that is still there does, and the gate holds a plan that goes against the record's.
func (w *pass) isShielded(record *state.Record, node *lang.Node) bool {
	if node != nil && eval.Protected(node, nil) {
		return true
	}
	if w.graph.Dialect != lang.OpenTofu {
		return record.PreventDestroy
	}
	block, _ := w.blockOf(record)
	return block.PreventDestroy
}

// keepReplaced turns the replacement of an object that is to be kept into the creation of another.
func keepReplaced(c *plan.Change, record *state.Record) {
	c.Action = report.Create
	c.Why = append(c.Why, report.Reason{Kind: report.Kept})
	c.LeavesBehind = record.Instance
	c.Before = cty.NilVal
	c.Private = nil
	c.Identity = nil
}
