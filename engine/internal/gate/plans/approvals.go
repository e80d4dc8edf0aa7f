package plans

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/policy"
)

// Ballot weighs the rulings on one plan against the approvers and the time as they are now.
type Ballot struct {
	estate    string
	head      *state.PlanHead
	approvers Approvers
	now       time.Time
	// reviewURL is the page on which to rule, or empty.
	reviewURL string
}

// NewBallot returns the ballot for a stored plan.
func NewBallot(tx *state.Tx, estate string, head *state.PlanHead) (*Ballot, error) {
	ballot := &Ballot{estate: estate, head: head, now: tx.Now(), reviewURL: ReviewURL(tx, head.ID)}
	if len(head.Approvals) == 0 {
		return ballot, nil // There is nothing to weigh, so a damaged list of approvers does not matter.
	}
	return ballot, ballot.loadApprovers(tx)
}

func (b *Ballot) loadApprovers(tx *state.Tx) (err error) {
	b.approvers, err = LoadApprovers(tx)
	return err
}

// Weigh returns who gave an approval, and why it does not count under the verdict, or "" if it counts.
// Recording an approval, showing a plan and admitting it all ask here.
func (b *Ballot) Weigh(approval state.Approval, verdict report.Verdict) (name, invalid string) {
	name = approval.Actor
	signed := approval.Signature != nil
	if signed {
		statement := policy.Statement{
			Estate: b.estate, Plan: b.head.Digest, Policies: approval.Policies, Expires: approval.Expires,
		}
		signer, err := b.approvers.Signer(statement, approval.Signature)
		if err != nil {
			return name, err.Error()
		}
		name = signer
	}
	switch {
	case !signed && len(b.approvers) > 0:
		return name, "it is unsigned, and only signatures count once approvers are listed"
	case isPlanner(b.head.Actor, name, signed):
		return name, fmt.Sprintf("%s made the plan, and a planner cannot approve its own plan", b.head.Actor)
	case !b.now.Before(approval.Expires):
		return name, "it expired at " + approval.Expires.UTC().Format(time.RFC3339)
	case !slices.Equal(approval.Policies, judge.Digests(verdict)):
		return name, "the policies have changed since it was given"
	default:
		return name, ""
	}
}

// isPlanner reports whether an approver is the plan's author. A socket's client is recorded as
// USER/NAME and chooses NAME freely, so an unsigned approval by USER, or under USER, may be its own.
// A signature takes a key, which is what lets people approve their own agents' plans.
//
//	planned by alice/agent, approved by alice without a signature: the planner
//	planned by alice/agent, signed by alice: someone else
func isPlanner(planner, approver string, signed bool) bool {
	if strings.EqualFold(planner, approver) {
		return true
	}
	plannerUser, _, _ := strings.Cut(planner, "/")
	approverUser, _, _ := strings.Cut(approver, "/")
	return !signed && strings.EqualFold(plannerUser, approverUser)
}

// approvals describes every approval of the plan.
func (b *Ballot) approvals(verdict report.Verdict) []report.Approval {
	var approvals []report.Approval
	for _, approval := range b.head.Approvals {
		name, invalid := b.Weigh(approval, verdict)
		approvals = append(approvals, report.Approval{
			Actor: name, Signed: approval.Signature != nil, Invalid: invalid,
			At: approval.At, ExpiresAt: approval.Expires,
		})
	}
	return approvals
}

// missing returns how many more people must approve. One person counts once.
func (b *Ballot) missing(verdict report.Verdict) int {
	return report.MissingApprovals(verdict, b.approvals(verdict))
}

// MissingApprovals returns how many more people must approve before a tool may apply a plan, as it was last judged.
func MissingApprovals(tx *state.Tx, estate string, head *state.PlanHead) (int, error) {
	ballot, err := NewBallot(tx, estate, head)
	if err != nil {
		return 0, err
	}
	if head.Judgement == nil {
		return ballot.missing(head.Verdict), nil
	}
	return ballot.missing(judge.Decide(*head.Judgement, false)), nil
}

// Expired reports whether a stored plan is too old to be applied.
func Expired(head *state.PlanHead, now time.Time) bool {
	return !head.Expires.IsZero() && !now.Before(head.Expires)
}

// Check returns nil if the plan has the approvals that the verdict asks for, and is neither rejected nor withdrawn.
func (b *Ballot) Check(verdict report.Verdict) error {
	id := b.head.ID
	if verdict.Decision == report.Deny {
		return judge.Denial(verdict, id)
	}
	if r := b.head.Rejection; r != nil {
		return fault.New(fault.ApprovalRequired, rejectedNext, "%s rejected %s: %s", r.Actor, id, r.Reason).
			With(fault.Details{PlanID: id, Actor: r.Actor, Reason: r.Reason})
	}
	if b.head.Withdrawn {
		return fault.New(fault.StalePlan, withdrawnNext, "%s withdrew %s", b.head.Actor, id).
			With(fault.Details{PlanID: id, Actor: b.head.Actor})
	}
	missing := b.missing(verdict)
	if missing == 0 {
		return nil
	}
	reasons := slices.Clone(verdict.Reasons)
	for _, approval := range b.approvals(verdict) {
		if approval.Invalid != "" {
			reasons = append(reasons,
				fmt.Sprintf("the approval by %s does not count: %s", approval.Actor, approval.Invalid))
		}
	}
	need := "approval"
	if verdict.MinApprovals > 1 {
		need = fmt.Sprintf("approval by %d people, and has %d", verdict.MinApprovals, verdict.MinApprovals-missing)
	}
	list := strings.Join(reasons, "\n  - ")
	return fault.New(fault.ApprovalRequired, approveNext(id, b.reviewURL), "%s needs %s:\n  - %s", id, need, list).
		With(fault.Details{PlanID: id, Reasons: reasons, ReviewURL: b.reviewURL})
}
