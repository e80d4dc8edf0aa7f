package engine

import (
	"context"
	"time"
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
func (e *Engine) ShowPlan(ctx context.Context, caller Caller, request ShowPlanRequest) (*Document, error) {
	return nil, errPending
}

// ListPlansRequest selects stored plans. Before continues after the plan with that id; a zero Limit means all.
type ListPlansRequest struct {
	Status Status `json:"status,omitempty"`
	Before string `json:"before,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

// PlanListing is a stored plan in brief.
type PlanListing struct {
	PlanID    string    `json:"plan_id"`
	Status    Status    `json:"status"`
	Actor     string    `json:"actor"`
	Reason    string    `json:"reason,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	Summary   Summary   `json:"summary"`
}

// ListPlans lists stored plans, newest first.
func (e *Engine) ListPlans(ctx context.Context, caller Caller, request ListPlansRequest) ([]PlanListing, error) {
	return nil, errPending
}

// WatchPlans calls changed for each plan that appears or changes status, in any process, until ctx ends.
// It calls ready once it has noted where the plans stand now.
func (e *Engine) WatchPlans(ctx context.Context, caller Caller, ready func(), changed func(PlanListing)) error {
	return errPending
}
