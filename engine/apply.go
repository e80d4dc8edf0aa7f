package engine

import (
	"context"
	"time"
)

// ApplyRequest names a stored plan or, for a direct caller, a plan file.
type ApplyRequest struct {
	PlanID string   `json:"plan_id,omitempty"`
	File   string   `json:"file,omitempty"`
	Only   []string `json:"only,omitempty"`
	Reason string   `json:"reason,omitempty"`
	// Wait, if set, is how long to wait before answering that the apply is still running.
	Wait *time.Duration `json:"wait,omitempty"`
	// Admitted, if set, is called before the first change runs.
	Admitted func(Admission) `json:"-"`
}

// Admission describes the part of a plan that passed the gate.
type Admission struct {
	// Applying is the number of changes in the part, out of the Remaining that were not yet applied.
	Applying, Remaining int
	Destroy             bool
	Policies            []PolicyDigest
}

// ApplyResult says what an apply did, or has done so far.
type ApplyResult struct {
	Txn       string `json:"txn"`
	Status    Status `json:"status"`
	Added     int    `json:"added"`
	Changed   int    `json:"changed"`
	Destroyed int    `json:"destroyed"`
	// Remaining counts the plan's changes that are not applied yet.
	Remaining int        `json:"remaining"`
	Outputs   Attributes `json:"outputs"`
	Warnings  []string   `json:"warnings,omitempty"`
}

// Apply admits a plan and runs it. The run outlives ctx and ends early only through Drain.
// Asking again for the same part of a stored plan returns the same transaction.
func (e *Engine) Apply(ctx context.Context, caller Caller, request ApplyRequest) (*ApplyResult, error) {
	return nil, errPending
}
