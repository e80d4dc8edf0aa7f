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
	listings := []Listing{}
	// Plans are read in growing batches, so that a page costs what it shows and not the whole history.
	next := batch{after: selection.Before, size: selection.Limit}
	for {
		found, err := v.read(ctx, next.heads)
		if err != nil {
			return nil, err
		}
		for _, seen := range found {
			status, err := v.listedStatus(ctx, seen)
			if err != nil {
				return nil, err
			}
			if wanted != "" && status != wanted {
				continue
			}
			listings = append(listings, listingOf(seen.head, seen.standing))
			if len(listings) == selection.Limit {
				return listings, nil
			}
		}
		if next.size <= 0 || len(found) < next.size {
			return listings, nil
		}
		next = batch{below: found[len(found)-1].head.Seq, size: 4 * next.size}
	}
}

// listedStatus gives the recorded status for a plan that cannot be brought up to date, so that
// one damaged plan does not hide the rest. Showing or applying that plan gives the cause.
func (v *view) listedStatus(ctx context.Context, seen *seenPlan) (report.Status, error) {
	_ = v.update(ctx, seen)
	return seen.status(), ctx.Err()
}

// batch is some consecutive plans, newest first. A size of zero is all that there are.
type batch struct {
	// It starts after the plan with that id, or else below that Seq, or else at the newest.
	after string
	below uint64
	size  int
}

func (b batch) heads(tx *state.Tx) ([]*state.PlanHead, error) {
	if b.after != "" {
		head, err := tx.PlanHead(b.after)
		if err != nil {
			return nil, err
		}
		b.below = head.Seq
	}
	var heads []*state.PlanHead
	err := tx.Plans(b.below, func(head *state.PlanHead) (bool, error) {
		heads = append(heads, head)
		return len(heads) != b.size, nil
	})
	return heads, err
}

// ReviewURL returns a stored plan's page, or "" if none is served. The link signs nobody in.
func ReviewURL(tx *state.Tx, planID string) string { return tx.PageURL("/plans/" + planID) }
