package activity

import (
	"time"

	"github.com/plangate/plangate/engine/internal/model/report"
)

// Kind says what happened.
type Kind string

// The kinds. Failed includes an apply that was interrupted, and not one that was refused.
const (
	NeedsApproval Kind = "needs_approval"
	Approved      Kind = "approved"
	Rejected      Kind = "rejected"
	Withdrawn     Kind = "withdrawn"
	Applied       Kind = "applied"
	Failed        Kind = "failed"
	Drift         Kind = "drift"
)

// Activity is one thing that happened. It holds no secret.
type Activity struct {
	// ID is the same in every process that finds this activity.
	ID   string
	Kind Kind
	Time time.Time

	PlanID string
	// Actor made the plan, and Summary is the plan's. Drift has no actor, and counts an object
	// that is gone under Add and any other under Change.
	Actor   string
	Summary report.Summary
	// By approved, rejected or applied the plan. For NeedsApproval it is set if an approval was not enough.
	By string
	// Missing is how many more people must approve.
	Missing int
	// Reason is the plan's, or the rejection's, or says why the apply failed.
	Reason string

	// Txn is the apply, and Done counts what it did.
	Txn  string
	Done report.Summary

	// Drifted lists the resources whose drift is new.
	Drifted []string
	// ReviewURL is the page that shows more, where one is served.
	ReviewURL string
}
