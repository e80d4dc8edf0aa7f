package plans

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// Listing is a stored plan in brief.
type Listing struct {
	PlanID    string         `json:"plan_id"`
	Status    report.Status  `json:"status"`
	Actor     string         `json:"actor"`
	Reason    string         `json:"reason,omitempty"`
	CreatedAt time.Time      `json:"created_at"`
	Summary   report.Summary `json:"summary"`
	// ReviewURL is the plan's page, where one is served.
	ReviewURL string `json:"review_url,omitempty"`
}

func listingOf(head *state.PlanHead, standing Standing) Listing {
	return Listing{
		PlanID: head.ID, Status: Status(standing), Actor: head.Actor, Reason: head.Reason,
		CreatedAt: head.Created, Summary: head.Summary, ReviewURL: standing.Ballot.reviewURL,
	}
}

// Selection chooses stored plans. Before continues after the plan with that id; a zero Limit means all.
type Selection struct {
	Status report.Status `json:"status,omitempty"`
	Before string        `json:"before,omitempty"`
	Limit  int           `json:"limit,omitempty"`
}

var storedStatuses = []report.Status{
	report.Denied, report.Ready, report.NeedsApproval, report.Rejected, report.Withdrawn, report.Stale,
	report.Expired, report.Running, report.Partial, report.Applied, report.Failed, report.Interrupted,
}

// List returns the selected plans, newest first.
//
// The plans that need approval are listed as an approver sees them. So one made on the command
// line, which its author could apply at once, is among them: an agent who is handed it must wait.
func (r *Registry) List(
	ctx context.Context, store *state.Store, viewer Viewer, selection Selection,
) ([]Listing, error) {
	wanted := selection.Status
	if wanted != "" && wanted != report.Empty && !slices.Contains(storedStatuses, wanted) {
		return nil, fault.New(fault.InvalidArgument, fmt.Sprintf("Give one of %v.", storedStatuses),
			"status: %q is not the status of a plan", wanted)
	}
	viewer.Approver = wanted == report.NeedsApproval
	v := r.newView(store, viewer)
	all, err := v.read(ctx, selection.heads)
	if err != nil {
		return nil, err
	}
	listings := []Listing{}
	for _, seen := range all {
		if selection.Limit > 0 && len(listings) == selection.Limit {
			break
		}
		status, err := v.listedStatus(ctx, seen)
		if err != nil {
			return nil, err
		}
		if wanted == "" || status == wanted {
			listings = append(listings, listingOf(seen.head, seen.standing))
		}
	}
	return listings, nil
}

// listedStatus gives the recorded status for a plan that cannot be brought up to date, so that
// one damaged plan does not hide the rest. Showing or applying that plan gives the cause.
func (v *view) listedStatus(ctx context.Context, seen *seenPlan) (report.Status, error) {
	_ = v.update(ctx, seen)
	return seen.status(), ctx.Err()
}

// heads returns the plans that may be selected, newest first.
func (s Selection) heads(tx *state.Tx) ([]*state.PlanHead, error) {
	var before uint64
	if s.Before != "" {
		head, err := tx.PlanHead(s.Before)
		if err != nil {
			return nil, err
		}
		before = head.Seq
	}
	var heads []*state.PlanHead
	err := tx.Plans(before, func(head *state.PlanHead) (bool, error) {
		heads = append(heads, head)
		enough := s.Status == "" && len(heads) == s.Limit
		return !enough, nil
	})
	return heads, err
}

// ReviewURL returns a stored plan's page, or "" if none is served. The link signs nobody in.
func ReviewURL(tx *state.Tx, planID string) string { return tx.PageURL("/plans/" + planID) }
