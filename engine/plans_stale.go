package engine

import (
	"context"
	"strings"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/state"
)

// noteStale marks the waiting plans whose records have moved on, so that nobody reviews one in vain.
// Admission does not rely on this mark.
func (e *Engine) noteStale(ctx context.Context, store *state.Store, ids ...string) error {
	for _, id := range ids {
		p, err := e.loadPlan(ctx, store, id)
		if err != nil {
			return err
		}
		var head *state.PlanHead
		check := func(tx *state.Tx) error {
			if head, err = tx.PlanHead(id); err != nil || len(head.Runs) > 0 || len(head.Stale) > 0 {
				head = nil
				return err
			}
			snapshot, err := tx.Snapshot()
			if err != nil {
				return err
			}
			if head.Stale = plan.Abridged(gate.ChangedInState(p, p.Changes, nil, snapshot)); len(head.Stale) == 0 {
				head = nil
			}
			return nil
		}
		if err = store.View(ctx, check); err == nil && head != nil {
			err = store.Update(ctx, func(tx *state.Tx) error {
				if err := check(tx); err != nil || head == nil {
					return err
				}
				return tx.PutPlanHead(head)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// warnIfOutdated tells an approver that the root has moved on from a waiting plan. It is only advice, so a failure gives none.
func (e *Engine) warnIfOutdated(ctx context.Context, c *call, doc *Document) {
	if doc.Status != StatusNeedsApproval {
		return
	}
	a := &applicant{engine: e, call: c}
	catalog, err := e.catalogs.Catalog()
	if err == nil {
		a.Plan, err = e.loadPlan(ctx, c.store, doc.PlanID)
	}
	if err == nil {
		a.Part = a.Plan.Changes
		_, err = a.checkSource(ctx, &surroundings{catalog: catalog})
	}
	if err == nil && len(a.Outdated) > 0 {
		doc.Warnings = append(doc.Warnings, "as this root stands now, the plan would be refused as stale: "+strings.Join(a.Outdated, "; "))
	}
}
