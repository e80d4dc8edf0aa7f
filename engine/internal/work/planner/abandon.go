package planner

import (
	"context"
	"fmt"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// A provider's configuration says where its objects are, and nothing tells which of its settings do. So when a record
// is handed to a provider that is set up otherwise, its object may stay where it was, and no record remain of it:
//
//	not found, through another instance or other settings    the object is left behind
//	found, through another instance with other settings      it may be a namesake on another server
//	found, through the same instance                         it is the same object

// checkAbandoned marks a change that leaves the node's object where it was made, and refuses it under prevent_destroy.
func (w *pass) checkAbandoned(s *subject, record *state.Record) error {
	if !eval.Holds(record, s.node) || (!record.ProviderConfigured && !s.setup.Configured) {
		return nil
	}
	if w.goneBefore(record) || w.lacksSetup(record, s.node.Instance) {
		return nil
	}
	otherInstance := record.Instance != s.node.Instance
	otherSettings := record.ProviderHash != s.setup.Hash
	switch {
	case record.Mark == state.MarkGone && (otherInstance || otherSettings):
		return w.abandon(s.change, record, s.node, eval.Protected(s.node, record))
	case otherInstance && otherSettings && !s.change.Destroys():
		s.change.LeavesBehind = record.Instance
		w.warnings.Add(s.node.Addr, fmt.Sprintf(
			"it was made through %s, and %s is configured otherwise; if they lead to different places, "+
				"the object behind %[1]s is left there without a record", record.Instance, s.node.Instance))
	}
	return nil
}

// checkAbandonedByDeletion does the same for a deletion that finds nothing to delete.
func (w *pass) checkAbandonedByDeletion(ctx context.Context, c *plan.Change, record *state.Record) error {
	if record.Mark != state.MarkGone || w.goneBefore(record) || w.lacksSetup(record, record.Instance) {
		return nil
	}
	instance := w.run.Node(record.Instance)
	if instance == nil || instance.Kind != lang.Provider {
		if !record.ProviderConfigured {
			return nil
		}
		return w.abandon(c, record, nil, record.PreventDestroy)
	}
	run := w.run
	if len(w.pendingUpstream(record.Instance)) > 0 {
		run = w.before
	}
	setup, err := run.Setup(ctx, record.Instance)
	if err != nil || setup.Hash == record.ProviderHash {
		return err
	}
	return w.abandon(c, record, nil, record.PreventDestroy)
}

// goneBefore reports whether the object was found missing where it was made, so that nothing is left there.
// A read under another configuration than the record's is never stored.
func (w *pass) goneBefore(record *state.Record) bool {
	return w.stored(record.Addr).Mark == state.MarkGone
}

// lacksSetup reports whether nothing tells the instance from the one that an imported record was made through.
// A state file names the instance, and does not say how it was configured.
func (w *pass) lacksSetup(record *state.Record, instance addr.Addr) bool {
	return record.Imported && (record.Instance == instance || w.graph.Dialect != lang.OpenTofu)
}

// abandon takes the node that the record is handed to, or nil for a deletion.
func (w *pass) abandon(c *plan.Change, record *state.Record, node *lang.Node, protected bool) error {
	object := record.Type
	if id := secrets.ID(w.storedValue(record)); id != "" {
		object += fmt.Sprintf(" %q", id)
	}
	where := fmt.Sprintf("under the present configuration of %s, which is not the one it was made with",
		record.Instance)
	if node != nil && node.Instance != record.Instance {
		where = "through " + string(node.Instance)
	}
	what := fmt.Sprintf("the %s that was made through %s is not found %s", object, record.Instance, where)
	if protected && !w.Hypothetical {
		return fault.New(fault.Forbidden,
			"Keep its provider as it was. To give the object up, forget it first with plan --forget.",
			"%s has prevent_destroy set, and this plan would leave its object behind: %s", c.ShownAddr(), what,
		).With(fault.Details{Addr: string(c.ShownAddr())}).
			WithToolNext("Keep its provider as it was. To give the object up, first name it in plan's forget.")
	}
	if protected {
		c.Why = append(c.Why, report.Reason{Kind: report.PreventDestroy})
	}
	c.LeavesBehind = record.Instance
	w.warnings.Add(c.ShownAddr(), what+"; it is left behind there, without a record")
	return nil
}
