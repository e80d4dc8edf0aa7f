package activity

import (
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/transcripts"
)

// noteEntry notes what one entry of the transcript did to a plan.
func (l *look) noteEntry(entry transcripts.Entry) error {
	refused := entry.Outcome == string(fault.ApprovalRequired)
	switch {
	case entry.PlanID == "":
		return nil
	case refused:
		return l.notePlan(entry, l.refused)
	case entry.Txn != "":
		return l.noteApply(entry)
	case entry.Outcome != "ok":
		return nil
	case entry.Act == "plan":
		return l.notePlan(entry, l.planned)
	case entry.Act == "approve":
		return l.notePlan(entry, l.approved)
	case entry.Act == "reject":
		return l.notePlan(entry, l.rejected)
	case entry.Act == "withdraw":
		return l.notePlan(entry, l.withdrawn)
	default:
		return nil
	}
}

// notePlan lets note complete and add the activity of an entry, unless its plan has been pruned since.
func (l *look) notePlan(entry transcripts.Entry, note func(Activity, *state.PlanHead) error) error {
	head, err := l.tx.PlanHead(entry.PlanID)
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	// The plan is weighed as the entry left it, so that a server that looks late finds what an early one did.
	head.Approvals = slices.DeleteFunc(head.Approvals, func(approval state.Approval) bool {
		return approval.At.After(entry.Time)
	})
	activity := l.about(head)
	activity.Time = entry.Time
	activity.By = entry.Actor
	return note(activity, head)
}

func (l *look) about(head *state.PlanHead) Activity {
	return Activity{
		PlanID: head.ID, Actor: head.Actor, Summary: head.Summary, Reason: head.Reason,
		ReviewURL: plans.ReviewURL(l.tx, head.ID),
	}
}

// planned tells of a plan that its author cannot apply yet. One that a person
// makes at the command line, and could apply at once, troubles nobody.
func (l *look) planned(activity Activity, head *state.PlanHead) error {
	if head.Verdict.Decision == report.Approve {
		activity.By = ""
		l.waits(activity, nil, max(head.Verdict.MinApprovals, 1))
	}
	return nil
}

// refused tells of a plan that turned out to wait: it was handed to an agent, or its approval has lapsed.
func (l *look) refused(activity Activity, head *state.PlanHead) error {
	if head.Rejection != nil || head.Verdict.Decision == report.Deny {
		return nil
	}
	missing, err := plans.MissingApprovals(l.tx, l.estate, head)
	if err == nil {
		activity.By = ""
		// The refusal may rest on policies that the plan's record does not have yet.
		l.waits(activity, head.Approvals, max(missing, 1))
	}
	return err
}

// waits adds a plan that needs approval. It is the same activity until someone gives one.
func (l *look) waits(activity Activity, given []state.Approval, missing int) {
	var latest int64
	for _, approval := range given {
		latest = max(latest, approval.At.UnixNano())
	}
	activity.Kind = NeedsApproval
	activity.ID = fmt.Sprintf("%s needs %d after %d", activity.PlanID, missing, latest)
	activity.Missing = missing
	l.add(activity)
}

// approved tells of an approval. Only the last that a plan needs makes it Approved.
func (l *look) approved(activity Activity, head *state.PlanHead) error {
	missing, err := plans.MissingApprovals(l.tx, l.estate, head)
	if err != nil {
		return err
	}
	if missing > 0 {
		l.waits(activity, head.Approvals, missing)
		return nil
	}
	activity.Kind = Approved
	activity.ID = fmt.Sprintf("%s approved %d", head.ID, activity.Time.UnixNano())
	l.add(activity)
	return nil
}

func (l *look) rejected(activity Activity, head *state.PlanHead) error {
	if head.Rejection != nil {
		activity.Kind = Rejected
		activity.ID = head.ID + " rejected"
		activity.Reason = head.Rejection.Reason
		l.add(activity)
	}
	return nil
}

// withdrawn tells the people who may have been asked to approve a plan. Once an apply has begun, its end is the news.
func (l *look) withdrawn(activity Activity, head *state.PlanHead) error {
	if head.Verdict.Decision == report.Approve && head.Rejection == nil && len(head.Runs) == 0 {
		activity.Kind = Withdrawn
		activity.ID = head.ID + " withdrawn"
		l.add(activity)
	}
	return nil
}

// noteApply starts to follow an apply, unless the entry only asked again about one that had ended.
func (l *look) noteApply(entry transcripts.Entry) error {
	txn, err := l.tx.Txn(entry.Txn)
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	if err == nil && (txn.Status == report.Running || !txn.Ended.Before(entry.Time)) {
		l.running[txn.ID] = true
	}
	return err
}

func (l *look) noteEndedApplies() error {
	for _, id := range slices.Sorted(maps.Keys(l.running)) {
		txn, err := l.tx.Txn(id)
		switch {
		case fault.Is(err, fault.NotFound):
		case err != nil:
			return err
		case txn.Status == report.Running:
			continue
		case txn.Status != report.Rejected:
			if err := l.ended(txn); err != nil {
				return err
			}
		}
		delete(l.running, id)
	}
	return nil
}

func (l *look) ended(txn *state.Txn) error {
	done := report.Summary{Add: txn.Added, Change: txn.Changed, Destroy: txn.Destroyed, Forget: txn.Forgotten}
	// A plan that came from a file may no longer be stored.
	activity := Activity{PlanID: txn.PlanID, Actor: txn.Actor, Summary: done, ReviewURL: l.tx.PageURL("/log")}
	head, err := l.tx.PlanHead(txn.PlanID)
	if err == nil {
		activity = l.about(head)
	} else if !fault.Is(err, fault.NotFound) {
		return err
	}
	activity.ID = txn.ID
	activity.Time = txn.Ended
	activity.By = txn.Actor
	activity.Txn = txn.ID
	activity.Done = done
	activity.Kind = Applied
	activity.Reason = txn.Reason
	if txn.Status != report.Applied {
		activity.Kind = Failed
		activity.Reason = txn.Message
	}
	l.add(activity)
	return nil
}
