package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
)

// ShowPlanRequest names a stored plan. With Wait, the answer comes once its status changes or that time is up.
type ShowPlanRequest struct {
	PlanID string        `json:"plan_id"`
	Addr   string        `json:"addr,omitempty"`
	Wait   time.Duration `json:"wait,omitempty"`
	// ShowSensitive leaves secrets unmasked for a direct caller.
	ShowSensitive bool `json:"show_sensitive,omitempty"`
}

// ShowPlan returns a stored plan with its current status. With Addr, Changes holds only the changes under it.
func (e *Engine) ShowPlan(ctx context.Context, caller Caller, request ShowPlanRequest) (doc *Document, err error) {
	err = e.call(ctx, caller, "show-plan", request, func(c *call) error {
		c.entry.PlanID = request.PlanID
		root, err := parseRoot("addr", request.Addr)
		if err := cmp.Or(err, maySeeSecrets(caller, request.ShowSensitive)); err != nil {
			return err
		}
		projection := secrets.Projection{ShowSensitive: request.ShowSensitive}
		if doc, err = e.storedDocument(ctx, c.store, caller, request.PlanID, projection); err != nil {
			return err
		}
		if request.Wait > 0 && awaited(doc) {
			if err := e.awaitChange(ctx, doc.PlanID, doc.Status, request.Wait); err != nil {
				return err
			}
			if doc, err = e.storedDocument(ctx, c.store, caller, request.PlanID, projection); err != nil {
				return err
			}
		}
		return keepUnder(doc, root)
	})
	if err != nil {
		return nil, err
	}
	return doc, nil
}

// awaited reports whether there is a change of status to wait for. An approval
// that came just before the call is the change that its caller wanted.
func awaited(doc *Document) bool {
	return !settled(doc.Status) && doc.Status != StatusDenied && (doc.Status != StatusReady || len(doc.Approvals) == 0)
}

// settled reports whether a plan with that status has no future.
func settled(status Status) bool {
	return !slices.Contains([]Status{StatusDenied, StatusReady, StatusNeedsApproval, StatusRunning, StatusPartial}, status)
}

func keepUnder(doc *Document, root addr.Addr) error {
	doc.Changes = slices.DeleteFunc(doc.Changes, func(c Change) bool {
		return !root.Covers(addr.Addr(c.Addr)) && !root.Covers(addr.Addr(c.From))
	})
	if len(doc.Changes) == 0 && root != "" {
		return fault.New(fault.NotFound, "Leave out addr to see the plan's changes.", "%s has no change at or beneath %s", doc.PlanID, root)
	}
	return nil
}

// storedDocument returns a stored plan as it stands now.
func (e *Engine) storedDocument(ctx context.Context, store *state.Store, caller Caller, id string, projection secrets.Projection) (*Document, error) {
	if err := e.noteStale(ctx, store, id); err != nil {
		return nil, err
	}
	unjudged := e.rejudge(ctx, store, id, !caller.Direct || len(e.options.Policies) > 0)
	if unjudged != nil && !fault.Is(unjudged, fault.PolicyInvalid) {
		return nil, unjudged
	}
	doc, err := e.documentOf(ctx, store, id, projection)
	if err != nil {
		return nil, err
	}
	if unjudged != nil {
		doc.Warnings = append(doc.Warnings, "the verdict is out of date, and the plan cannot be applied now: "+unjudged.Error())
	}
	return doc, store.View(ctx, func(tx *state.Tx) error {
		head, err := tx.PlanHead(id)
		if err != nil {
			return err
		}
		return gate.Describe(tx, store.Estate(), head, doc)
	})
}
