package plans

import (
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

var (
	noon     = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	allowed  = report.Verdict{Decision: report.Allow}
	denied   = report.Verdict{Decision: report.Deny}
	needsOne = report.Verdict{Decision: report.Approve, MinApprovals: 1}
	needsTwo = report.Verdict{Decision: report.Approve, MinApprovals: 2}
)

// approvalBy is an unsigned approval, under no policy, that lasts an hour from noon.
func approvalBy(actor string) state.Approval {
	return state.Approval{Actor: actor, Expires: noon.Add(time.Hour), Policies: []string{}}
}

// ballotAtNoon is for a plan that agent made.
func ballotAtNoon(head state.PlanHead) *Ballot {
	head.Actor = "agent"
	head.Digest = "sha256:plan"
	return &Ballot{estate: "estate", head: &head, now: noon}
}

func TestStatus(t *testing.T) {
	approvedBy := func(actors ...string) *Ballot {
		var head state.PlanHead
		for _, actor := range actors {
			head.Approvals = append(head.Approvals, approvalBy(actor))
		}
		return ballotAtNoon(head)
	}
	expired := ballotAtNoon(state.PlanHead{Expires: noon})
	rejected := ballotAtNoon(state.PlanHead{Expires: noon, Rejection: &report.Rejection{}})
	whole := func(status report.Status) Run { return Run{Whole: true, Status: status} }
	part := func(status report.Status) Run { return Run{Status: status} }
	moved := []string{"web changed"}

	for _, c := range []struct {
		name     string
		standing Standing
		want     report.Status
	}{
		{"nothing to do", Standing{Empty: true, Verdict: needsOne}, report.Empty},
		{"allowed", Standing{Verdict: allowed, Ballot: approvedBy()}, report.Ready},
		{"held", Standing{Verdict: needsOne, Ballot: approvedBy()}, report.NeedsApproval},
		{"held, in a file", Standing{Verdict: needsOne}, report.NeedsApproval},
		{"approved", Standing{Verdict: needsOne, Ballot: approvedBy("alice")}, report.Ready},
		{"one person twice", Standing{Verdict: needsTwo, Ballot: approvedBy("alice", "Alice")}, report.NeedsApproval},
		{"two people", Standing{Verdict: needsTwo, Ballot: approvedBy("alice", "bob")}, report.Ready},
		{"denied though approved", Standing{Verdict: denied, Ballot: approvedBy("alice")}, report.Denied},
		{"expired before denied", Standing{Verdict: denied, Ballot: expired}, report.Expired},
		{"stale before expired", Standing{Stale: moved, Ballot: expired}, report.Stale},
		{
			"withdrawn before stale",
			Standing{Stale: moved, Ballot: ballotAtNoon(state.PlanHead{Withdrawn: true})},
			report.Withdrawn,
		},
		{"rejected before stale", Standing{Stale: moved, Ballot: rejected}, report.Rejected},
		{"applied for good", Standing{Runs: []Run{whole(report.Applied)}, Ballot: expired}, report.Applied},
		{"failed for good", Standing{Runs: []Run{whole(report.Failed)}, Ballot: expired}, report.Failed},
		{"one part", Standing{Runs: []Run{part(report.Applied)}, Verdict: allowed}, report.Partial},
		{"one part, then expired", Standing{Runs: []Run{part(report.Applied)}, Ballot: expired}, report.Expired},
		{"all parts", Standing{Runs: []Run{part(report.Applied)}, Complete: true}, report.Applied},
		{"a part runs", Standing{Runs: []Run{part(report.Failed), part(report.Running)}}, report.Running},
		{"a part failed", Standing{Runs: []Run{part(report.Failed), part(report.Applied)}}, report.Failed},
	} {
		if got := Status(c.standing); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
