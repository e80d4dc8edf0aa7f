package planner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

const typeIsBusy = "its type cannot change while an old object is still to be deleted; apply the old declaration first"

// planResource asks the provider what would become of a reached resource.
func (w *pass) planResource(ctx context.Context, s *subject) error {
	record := w.managed(s.at)
	c := w.newChange(s, record)
	c.Why = s.reasons
	s.change = c
	resource, err := w.run.Resource(ctx, s.node)
	if err != nil {
		return err
	}
	if !s.doubtful { // Its configuration was validated when it was applied.
		if err := resource.Validate(ctx, s.config.Value); err != nil {
			return err
		}
	}
	if err := w.findPrior(ctx, s, resource, record); err != nil {
		return err
	}
	// An object that is tainted, or of another type, is replaced whatever the provider says.
	exists := record != nil && record.Object != nil
	doomed := exists && (record.Object.Tainted || !eval.Holds(record, s.node))
	prior := resource.Absent()
	if c.Before != cty.NilVal && !doomed {
		prior = eval.Object{Value: c.Before, Private: c.Private, Identity: c.Identity}
	}
	planned, _, err := resource.Plan(ctx, prior, s.config.Value, s.node.Lifecycle)
	if err != nil {
		return err
	}
	c.After = planned.Value
	c.RequiresReplace = planned.RequiresReplace
	switch {
	case c.Before == cty.NilVal:
		c.Action = report.Create
	case doomed:
		c.Action = report.Replace
	case len(c.RequiresReplace) > 0 || s.trigger != "" || slices.Contains(w.Replace, c.Addr):
		return w.planReplacement(ctx, s, resource, planned.Private)
	case !values.Plain(c.Before).RawEquals(values.Plain(c.After)):
		c.Action = report.Update
	default:
		w.planRecord(s, record)
	}
	return nil
}

// findPrior sets the change's Before to the object that exists now, recorded or imported, if there is one.
func (w *pass) findPrior(ctx context.Context, s *subject, resource *eval.Resource, record *state.Record) error {
	c := s.change
	if record != nil {
		if record.Object != nil {
			c.Why = append(c.Why, report.Reason{Kind: w.refreshReason(record)})
		}
		if len(record.Deposed) > 0 && (record.Type != c.Type || !addr.SameProvider(record.Provider, c.Provider)) {
			return eval.Mistake(s.node, typeIsBusy)
		}
		if err := w.loadRecord(ctx, c, record); err != nil {
			return err
		}
		if record.Mark == state.MarkGone {
			c.Before = cty.NilVal
			c.Private = nil
			c.Identity = nil
		}
	}
	if err := w.checkImportOverRecord(s, record); err != nil {
		return err
	}
	if record != nil && record.Object != nil {
		return nil
	}
	return w.importPrior(ctx, s, resource)
}

// loadRecord puts a record's objects, in the provider's current schema, into the change.
func (w *pass) loadRecord(ctx context.Context, c *plan.Change, record *state.Record) error {
	if record.Object == nil && len(record.Deposed) == 0 {
		return nil
	}
	resource, err := w.resourceOf(ctx, c.Addr, record)
	if err != nil {
		return orForget(record, err)
	}
	for _, key := range slices.Sorted(maps.Keys(record.Deposed)) {
		old, err := w.planDeposed(ctx, resource, key, record.Deposed[key])
		if err != nil {
			return err
		}
		c.Deposed = append(c.Deposed, old)
	}
	var object eval.Object
	if read := w.reading(record.Addr); read != nil {
		object = read.object
	} else if record.Object != nil {
		object, err = resource.Upgrade(ctx, record.Object)
	}
	c.Before = object.Value
	c.Private = object.Private
	c.Identity = object.Identity
	return err
}

// planDeposed plans to delete an old object. It is read first, since someone may have removed it by hand.
func (w *pass) planDeposed(
	ctx context.Context, resource *eval.Resource, key string, stored *state.Object,
) (*plan.Deposed, error) {
	object, err := resource.Upgrade(ctx, stored)
	if err != nil {
		return nil, err
	}
	if w.Refresh != RefreshNone && resource.Provider.Known {
		now, err := resource.Read(ctx, object)
		if err != nil {
			return nil, err
		}
		if now.Value.IsNull() {
			return &plan.Deposed{Key: key, Before: object.Value, Gone: true}, nil
		}
		object = now
	}
	private, err := resource.PlanDelete(ctx, object)
	return &plan.Deposed{Key: key, Before: object.Value, Private: private, Identity: object.Identity}, err
}

// planReplacement plans a second time, since the new object starts from nothing.
func (w *pass) planReplacement(ctx context.Context, s *subject, resource *eval.Resource, private []byte) error {
	c := s.change
	if c.ImportID != "" {
		return eval.Mistake(s.node,
			fmt.Sprintf(
				"the imported object would be replaced at once, because of %s; make the declaration match the object",
				strings.Join(c.RequiresReplace, ", ")))
	}
	fresh := resource.Absent()
	fresh.Private = private
	planned, _, err := resource.Plan(ctx, fresh, s.config.Value, s.node.Lifecycle)
	c.Action = report.Replace
	c.After = planned.Value
	if len(c.RequiresReplace) > 0 {
		c.Why = append(c.Why, report.Reason{Kind: report.NotInPlace, Paths: c.RequiresReplace})
	}
	return err
}

// planRecord names the change to a resource whose object stays as it is.
func (w *pass) planRecord(s *subject, record *state.Record) {
	c := s.change
	if c.ImportID != "" {
		c.Action = report.Import
		return
	}
	bookkeeping := w.bookkeeping(s, record)
	c.Why = append(c.Why, bookkeeping...)
	switch {
	case c.From != "":
		c.Action = report.Move
	case s.outdated || len(bookkeeping) > 0:
		c.Action = report.Record
	default:
		c.Action = report.NoOp
	}
}

// protect refuses to destroy an object under prevent_destroy.
func (w *pass) protect(c *plan.Change, protected bool) error {
	if !protected {
		return nil
	}
	if w.Hypothetical {
		c.Why = append(c.Why, report.Reason{Kind: report.PreventDestroy})
		return nil
	}
	next := "Keep the resource as it was. " +
		"To destroy it, first declare it with " + w.words().unprotected + " and apply that."
	why := c.Why[0].String()
	if c.Why[0].Kind == report.ReplaceRequested {
		why = "replacement requested" // Its own sentence names a flag, which a tool does not have.
	}
	return fault.New(fault.Forbidden, next,
		"%s has prevent_destroy set, and this plan would %s it (%s)", c.ShownAddr(), c.Action, why,
	).With(fault.Details{Addr: string(c.ShownAddr()), Reasons: report.Sentences(c.Why)}).
		WithToolNext(next + " To only see what would follow, send that edit with dry_run.")
}
