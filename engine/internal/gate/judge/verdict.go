package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
)

// DeniedNext is the next step after a denial.
const DeniedNext = "Change the specification so that the plan meets the policy, and plan again. " +
	"An approval cannot lift a denial."

var noAutoApproval = report.Ground{
	Remark: "a plan applied through a tool needs approval unless a policy sets auto_approve",
}

// Decide gives the verdict on a judged plan. A denial outweighs a requirement of approval, and that
// outweighs auto_approve. Where no policy speaks, a trusted caller may apply the plan and a tool may not.
func Decide(judgement report.Judgement, trusted bool) report.Verdict {
	var violations, requirements []report.Grounds
	if !trusted {
		requirements = append(requirements, judgement.Holds)
	}
	verdict := report.Verdict{Decision: report.Allow, Reasons: []string{}}
	automatic := trusted
	minApprovals := 1
	for _, answer := range judgement.Answers {
		verdict.Policies = append(verdict.Policies, report.PolicyDigest{
			Name: answer.Name, Digest: answer.Digest, Stored: answer.Stored, Violations: answer.Violations.Lines(),
		})
		violations = append(violations, answer.Violations.WithoutPlaces())
		requirements = append(requirements, answer.Requirements)
		automatic = automatic || answer.AutoApprove
		minApprovals = max(minApprovals, answer.MinApprovals)
	}

	denied := report.Abridge(violations...)
	held := report.Abridge(requirements...)
	if len(held.Listed) == 0 && !automatic {
		held.Listed = []report.Ground{noAutoApproval}
	}
	switch {
	case len(denied.Listed) > 0:
		verdict.Decision = report.Deny
		verdict.Grounds = denied
	case len(held.Listed) > 0:
		verdict.Decision = report.Approve
		verdict.Grounds = held
		verdict.MinApprovals = minApprovals
	default:
		return verdict
	}
	verdict.Reasons = verdict.Grounds.Lines()
	return verdict
}

// Stricter chooses between the verdicts on one plan under its planner's name and under the name of
// another actor who applies it. So a policy that confines an actor also binds it on others' plans.
func Stricter(asPlanner, asApplier report.Verdict) report.Verdict {
	switch {
	case asPlanner.Decision == report.Deny:
		return asPlanner
	case asPlanner.Decision == report.Allow, asApplier.Decision == report.Deny:
		return asApplier
	case asApplier.MinApprovals > asPlanner.MinApprovals:
		return asApplier
	default:
		return asPlanner
	}
}

// Holds lists what needs a human whatever the policies say, when a tool applies the plan.
func Holds(doc *report.Document) report.Grounds {
	var holds report.Grounds
	add := func(subject, remark string) {
		holds.Listed = append(holds.Listed, report.Ground{Subject: subject, Remark: remark})
	}
	if doc.Unchecked != "" {
		add("", "the proposed files may do more than this plan shows: "+doc.Unchecked)
	}
	for _, c := range doc.Changes {
		if c.Reverts != nil {
			add(c.Addr, fmt.Sprintf("reverts the work of %s in %s", c.Reverts.Actor, c.Reverts.Txn))
		}
		if c.Uncertain {
			add(c.Addr, "an interrupted apply may already have done this")
		}
		if c.LiftsPreventDestroy {
			add(c.Addr, "lifts prevent_destroy")
		}
		for _, protected := range c.Endangers {
			add(protected, "has prevent_destroy set, but may be lost with "+c.Addr)
		}
		if c.Action == report.Forget {
			add(c.Addr, "forgets its record, and leaves the object unmanaged")
		}
		if c.LeavesBehind != "" {
			add(c.Addr, "may leave behind, without a record, the object that was made through "+c.LeavesBehind)
		}
		if len(c.SharesWith) > 0 {
			add(c.Addr, "acts on the same file or id as "+strings.Join(c.SharesWith, ", "))
		}
		if c.Unreceived {
			add(c.Addr, "undoes a proposal that this checkout of the source never received")
		}
	}
	return report.Abridge(holds)
}

// Digests returns the digests of the policies behind a verdict, sorted and without repeats.
func Digests(verdict report.Verdict) []string {
	digests := []string{}
	for _, p := range verdict.Policies {
		digests = append(digests, p.Digest)
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

// Denial returns the policy_denied error for a verdict that denies.
func Denial(verdict report.Verdict, planID string) error {
	var lines []string
	for _, p := range verdict.Policies {
		if len(p.Violations) > 0 {
			lines = append(lines, fmt.Sprintf("the plan violates the policy %s (%s):", p.Name, p.Digest))
			lines = append(lines, p.Violations...)
		}
	}
	if len(lines) == 0 {
		lines = append([]string{"the plan violates a policy:"}, verdict.Reasons...)
	}
	return fault.New(fault.PolicyDenied, DeniedNext, "%s", strings.Join(lines, "\n")).
		With(fault.Details{PlanID: planID, Reasons: verdict.Reasons}).AsVerbatim()
}
