package plans

import (
	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/model/report"
)

// Standing is all that a plan's status depends on.
type Standing struct {
	// Empty is set for a plan with nothing to do.
	Empty bool
	// Runs lists the applies that were admitted, oldest first.
	Runs []Run
	// Complete is set when the parts that were applied add up to the whole plan.
	Complete bool
	// Stale lists what has happened since planning that the plan did not foresee.
	Stale []string
	// Verdict is that of the policies in force for the viewer.
	Verdict report.Verdict
	// Ballot holds the approvals, the rejection, the plan's expiry and the time. It is nil for a plan file.
	Ballot *Ballot
}

// Run is one admitted apply of a plan.
type Run struct {
	// Whole is set unless the apply was of a part.
	Whole bool
	// Status is that of its transaction, or Expired once the log no longer has that.
	Status report.Status
}

// Status decides where a plan stands. The first case that holds wins: a plan that
// was rejected and has since expired is rejected, and one that failed stays failed.
func Status(s Standing) report.Status {
	ran := statusOfRuns(s.Runs, s.Complete)
	switch {
	case s.Empty:
		return report.Empty
	case ran != "" && ran != report.Partial:
		return ran
	case s.Ballot != nil && s.Ballot.head.Rejection != nil:
		return report.Rejected
	case s.Ballot != nil && s.Ballot.head.Withdrawn:
		return report.Withdrawn
	case len(s.Stale) > 0:
		return report.Stale
	case s.Ballot != nil && Expired(s.Ballot.head, s.Ballot.now):
		return report.Expired
	case s.Verdict.Decision == report.Deny:
		return report.Denied
	case ran == report.Partial:
		return report.Partial
	case s.Verdict.Decision == report.Allow:
		return report.Ready
	case s.Ballot != nil && s.Ballot.missing(s.Verdict) == 0:
		return report.Ready
	default:
		return report.NeedsApproval
	}
}

// statusOfRuns returns what a plan's runs make of it, or "" if it has none.
func statusOfRuns(runs []Run, complete bool) report.Status {
	var status report.Status
	for _, run := range runs {
		switch {
		case run.Status == report.Running:
			return report.Running
		case run.Status != report.Applied:
			status = run.Status
		case run.Whole:
			return report.Applied
		case status == "":
			status = report.Partial
		}
	}
	if status == report.Partial && complete {
		return report.Applied
	}
	return status
}

// Settled reports whether a plan with that status has no future.
func Settled(status report.Status) bool {
	switch status {
	case report.Denied, report.Ready, report.NeedsApproval, report.Running, report.Partial:
		return false
	default:
		return true
	}
}

const rejectedNext = "A rejected plan cannot be applied. Change the specification as the reason asks, and plan again."

func approveNext(planID, reviewURL string) string {
	if reviewURL == "" {
		return "Ask a human to run: plangate approve " + planID
	}
	return "Ask a human to open " + reviewURL + " or to run: plangate approve " + planID
}

// nextStep tells the caller what to do with a plan of that status.
func nextStep(status report.Status, planID, reviewURL string) string {
	switch status {
	case report.Empty:
		return "Nothing to apply."
	case report.Ready:
		return "Call apply-saved-plan with plan_id " + planID + "."
	case report.NeedsApproval:
		return approveNext(planID, reviewURL)
	case report.Denied:
		return judge.DeniedNext
	case report.Rejected:
		return rejectedNext
	case report.Withdrawn:
		return withdrawnNext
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
