package gate

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// Describe fills in all that a stored plan's document takes from its head and its runs.
func Describe(tx *state.Tx, estate string, head *state.PlanHead, doc *report.Document) error {
	ballot, err := NewBallot(tx, estate, head, head.Verdict)
	if err != nil {
		return err
	}
	if doc.Status, err = Status(tx, estate, head); err != nil {
		return err
	}
	doc.Approvals, _ = ballot.tally()
	doc.PlanID, doc.Digest, doc.ExpiresAt, doc.Verdict = head.ID, head.Digest, head.Expires, head.Verdict
	doc.Rejection, doc.Next = head.Rejection, nextStep(doc.Status, head.ID)
	if doc.Status == report.Stale {
		doc.StaleReasons = head.Stale
	}
	done, err := doneByRuns(tx, head)
	for i, c := range doc.Changes {
		doc.Changes[i].Applied = doc.Status == report.Applied || done.Has(addr.Addr(c.Addr))
	}
	return err
}

// Status returns where a stored plan stands, going by the verdict in its head.
func Status(tx *state.Tx, estate string, head *state.PlanHead) (report.Status, error) {
	ran, err := runStatus(tx, head)
	switch {
	case err != nil || (ran != "" && ran != report.Partial):
		return ran, err
	case head.Rejection != nil:
		return report.Rejected, nil
	case len(head.Stale) > 0:
		return report.Stale, nil
	case !head.Expires.IsZero() && !tx.Now().Before(head.Expires):
		return report.Expired, nil
	case head.Verdict.Decision == report.Deny:
		return report.Denied, nil
	case ran == report.Partial:
		return ran, nil
	case head.Verdict.Decision == report.Allow:
		return report.Ready, nil
	case len(head.Approvals) == 0:
		return report.NeedsApproval, nil
	}
	ballot, err := NewBallot(tx, estate, head, head.Verdict)
	if err != nil {
		return "", err
	}
	if _, missing := ballot.tally(); missing > 0 {
		return report.NeedsApproval, nil
	}
	return report.Ready, nil
}

// runStatus returns what a plan's runs make of it, or "" if it has none.
func runStatus(tx *state.Tx, head *state.PlanHead) (report.Status, error) {
	var status report.Status
	for _, run := range head.Runs {
		txn, err := tx.Txn(run.Txn)
		switch {
		case fault.Is(err, fault.NotFound):
			status = report.Expired // The log no longer says how it ended.
		case err != nil:
			return "", err
		case txn.Status == report.Running:
			return report.Running, nil
		case txn.Status != report.Applied:
			status = txn.Status
		case run.Key == "":
			return report.Applied, nil
		case status == "":
			status = report.Partial
		}
	}
	if status != report.Partial {
		return status, nil
	}
	return partsStatus(tx, head)
}

// partsStatus tells whether the parts that were applied add up to the whole plan.
func partsStatus(tx *state.Tx, head *state.PlanHead) (report.Status, error) {
	body, err := tx.PlanBody(head.ID)
	if err != nil {
		return "", err
	}
	p, err := plan.Decode(body)
	if err != nil {
		return "", err
	}
	done, err := doneByRuns(tx, head)
	if slices.ContainsFunc(p.Changes, func(c *plan.Change) bool { return c.Mode != report.Output && !done.Has(c.Addr) }) {
		return report.Partial, err
	}
	return report.Applied, err
}

func doneByRuns(tx *state.Tx, head *state.PlanHead) (plan.Done, error) {
	done := plan.Done{}
	for _, run := range head.Runs {
		entries, err := tx.Entries(run.Txn)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.Done {
				done[entry.Addr] = entry.To
			}
		}
	}
	return done, nil
}

func nextStep(status report.Status, planID string) string {
	switch status {
	case report.Ready:
		return "Call apply-saved-plan with plan_id " + planID + "."
	case report.NeedsApproval:
		return approveNext(planID)
	case report.Denied:
		return deniedNext
	case report.Rejected:
		return rejectedNext
	case report.Running:
		return "Call show-plan with wait to learn how the apply ends."
	case report.Partial:
		return "Call apply-saved-plan with plan_id " + planID + " to apply the rest."
	case report.Applied:
		return "Nothing: the plan has been applied."
	case report.Failed, report.Interrupted:
		return "Read what was done in the log, then plan again."
	default:
		return "Plan again."
	}
}

// Progress returns the changes of a stored plan that its runs have carried out.
func Progress(tx *state.Tx, p *plan.Plan, head *state.PlanHead) (plan.Done, error) {
	done, err := doneByRuns(tx, head)
	if err != nil {
		return nil, err
	}
	for _, run := range head.Runs {
		txn, err := tx.Txn(run.Txn)
		if err != nil {
			return nil, err
		}
		// Outputs have no entries in the log.
		for _, c := range p.Changes {
			if txn.Status == report.Applied && c.Mode == report.Output && (covers(run, c) || c.Follows(done.Has)) {
				done[c.Addr] = 0
			}
		}
	}
	return done, nil
}
