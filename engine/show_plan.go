package engine

import (
	"context"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/plans"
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

// ShowPlan returns a stored plan with its status for this caller. With Addr, Changes holds only the changes under it.
func (e *Engine) ShowPlan(ctx context.Context, caller Caller, request ShowPlanRequest) (*Document, error) {
	var doc *Document
	err := e.call(ctx, caller, "show-plan", request, func(c *state.Call) error {
		c.Entry.PlanID = request.PlanID
		root, err := e.parseRoot("addr", request.Addr)
		if err != nil {
			return err
		}
		projection, err := caller.atGate().Projection(request.ShowSensitive)
		if err != nil {
			return err
		}
		viewer := caller.atGate().Viewer()
		doc, err = e.gate.Plans.Show(ctx, c.Store, viewer, request.PlanID, projection)
		if err != nil {
			return err
		}
		if request.Wait > 0 && mayChange(doc) {
			if err := e.awaitChange(ctx, viewer, doc, request.Wait); err != nil {
				return err
			}
			before := doc.Status
			doc, err = e.gate.Plans.Show(ctx, c.Store, viewer, request.PlanID, projection)
			if err != nil {
				return err
			}
			doc.Unchanged = doc.Status == before
		}
		return keepUnder(doc, root)
	})
	if err != nil {
		return nil, err
	}
	return doc, nil
}

// mayChange reports whether there is a change of status to wait for. An approval
// that came just before the call is the change that its caller wanted.
func mayChange(doc *Document) bool {
	approved := doc.Status == StatusReady && len(doc.Approvals) > 0
	return !plans.Settled(doc.Status) && doc.Status != StatusDenied && !approved
}

// awaitChange returns once a plan's status is no longer the document's, or the time is up.
func (e *Engine) awaitChange(ctx context.Context, viewer plans.Viewer, doc *Document, wait time.Duration) error {
	timeUp := time.After(wait)
	tick := time.Tick(watchPeriod)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-timeUp:
			return nil
		case <-tick:
		}
		store, err := e.states.Open(ctx) // This also ends the applies of dead processes.
		if err != nil {
			return err
		}
		status, err := e.gate.Plans.StatusOf(ctx, store, viewer, doc.PlanID)
		if err != nil || status != doc.Status {
			return err
		}
	}
}

func keepUnder(doc *Document, root addr.Addr) error {
	doc.Changes = slices.DeleteFunc(doc.Changes, func(c Change) bool {
		return !root.Covers(addr.Addr(c.Addr)) && !root.Covers(addr.Addr(c.From))
	})
	doc.Sources = slices.DeleteFunc(slices.Clone(doc.Sources), func(source SourceChange) bool {
		return !slices.ContainsFunc(source.Nodes, func(node string) bool { return root.Covers(addr.Addr(node)) })
	})
	if len(doc.Changes) == 0 && root != "" {
		return fault.New(fault.NotFound, "Leave out addr to see the plan's changes.",
			"%s has no change at or beneath %s", doc.PlanID, root)
	}
	return nil
}

// ShowPlanFile reads a plan file for a direct caller.
// It needs no state, and so cannot tell whether the plan still holds.
func (e *Engine) ShowPlanFile(_ context.Context, caller Caller, path string, showSensitive bool) (*Document, error) {
	if err := caller.atGate().RequireOperator("reading a plan file"); err != nil {
		return nil, err
	}
	projection := secrets.Projection{ShowSensitive: showSensitive}
	doc, err := plans.ShowFile(e.planFile(path), e.states.Access.Identity, projection)
	if err != nil {
		return nil, err
	}
	if doc.Next == "" {
		var files []string
		for _, p := range doc.Verdict.Policies {
			if !p.Stored {
				files = append(files, p.Name)
			}
		}
		doc.Next = "Run: " + ApplyCommand("plangate", path, files)
	}
	return doc, nil
}
