package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/policy"
)

// Approvers maps the fingerprints of the listed keys to their owners' names.
type Approvers map[string]string

// LoadApprovers returns the list as it is now.
func LoadApprovers(tx *state.Tx) (Approvers, error) {
	listed, err := tx.Approvers()
	if err != nil {
		return nil, err
	}
	approvers := Approvers{}
	for _, approver := range listed {
		key, err := policy.ParsePublicKey([]byte(approver.Key))
		if err != nil {
			return nil, fault.New(fault.StateError, `Run "plangate approvers remove" on that name, and add it again.`,
				"the key of the approver %q is damaged: %v", approver.Name, err)
		}
		approvers[ssh.FingerprintSHA256(key)] = approver.Name
	}
	return approvers, nil
}

// Signer returns the name of the approver who signed the statement.
func (a Approvers) Signer(statement policy.Statement, signature []byte) (string, error) {
	key, err := statement.Verify(signature)
	if err != nil {
		return "", err
	}
	name, listed := a[ssh.FingerprintSHA256(key)]
	if !listed {
		return "", fmt.Errorf("the key %s is not that of a listed approver", ssh.FingerprintSHA256(key))
	}
	return name, nil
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

// Ballot weighs the approvals of one plan against the approvers, the policies and the time as they are now.
type Ballot struct {
	estate    string
	head      *state.PlanHead
	verdict   report.Verdict
	approvers Approvers
	now       time.Time
}

// NewBallot returns the ballot for a plan under a verdict.
func NewBallot(tx *state.Tx, estate string, head *state.PlanHead, verdict report.Verdict) (*Ballot, error) {
	approvers, err := LoadApprovers(tx)
	return &Ballot{estate: estate, head: head, verdict: verdict, approvers: approvers, now: tx.Now()}, err
}

// Weigh returns who gave an approval, and why it does not count if it does not.
func (b *Ballot) Weigh(approval state.Approval) (name, invalid string) {
	name, signed := approval.Actor, approval.Signature != nil
	if signed {
		statement := policy.Statement{Estate: b.estate, Plan: b.head.Digest, Policies: approval.Policies, Expires: approval.Expires}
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
	case !slices.Equal(approval.Policies, Digests(b.verdict)):
		return name, "the policies have changed since it was given"
	}
	return name, ""
}

// isPlanner reports whether an approver is the plan's author. A socket's client is recorded as
// USER/NAME and chooses NAME freely, so an unsigned approval by USER, or under USER, may be its own.
// A signature takes a key, which is what lets people approve their own agents' plans.
func isPlanner(planner, approver string, signed bool) bool {
	user := func(actor string) string {
		user, _, _ := strings.Cut(actor, "/")
		return user
	}
	return strings.EqualFold(planner, approver) || (!signed && strings.EqualFold(user(planner), user(approver)))
}

// tally describes every approval, and returns how many more people must approve.
func (b *Ballot) tally() (approvals []report.Approval, missing int) {
	people := map[string]bool{}
	for _, approval := range b.head.Approvals {
		name, invalid := b.Weigh(approval)
		approvals = append(approvals, report.Approval{
			Actor: name, Signed: approval.Signature != nil, At: approval.At, ExpiresAt: approval.Expires, Invalid: invalid,
		})
		if invalid == "" {
			people[strings.ToLower(name)] = true
		}
	}
	if b.verdict.Decision == report.Allow {
		return approvals, 0
	}
	return approvals, max(max(b.verdict.MinApprovals, 1)-len(people), 0)
}

// checkApprovals returns nil if the plan has the approvals that the verdict asks for, and nobody has rejected it.
func checkApprovals(tx *state.Tx, estate string, head *state.PlanHead, verdict report.Verdict) error {
	if verdict.Decision == report.Deny {
		return Denial(verdict, head.ID)
	}
	if r := head.Rejection; r != nil {
		return fault.New(fault.ApprovalRequired, rejectedNext, "%s rejected %s: %s", r.Actor, head.ID, r.Reason).
			With(fault.Details{PlanID: head.ID, Actor: r.Actor, Reason: r.Reason})
	}
	if verdict.Decision == report.Allow {
		return nil
	}
	ballot, err := NewBallot(tx, estate, head, verdict)
	if err != nil {
		return err
	}
	approvals, missing := ballot.tally()
	if missing == 0 {
		return nil
	}
	reasons := slices.Clone(verdict.Reasons)
	for _, approval := range approvals {
		if approval.Invalid != "" {
			reasons = append(reasons, fmt.Sprintf("the approval by %s does not count: %s", approval.Actor, approval.Invalid))
		}
	}
	need := "approval"
	if verdict.MinApprovals > 1 {
		need = fmt.Sprintf("approval by %d people, and has %d", verdict.MinApprovals, verdict.MinApprovals-missing)
	}
	return fault.New(fault.ApprovalRequired, approveNext(head.ID), "%s needs %s:\n  - %s", head.ID, need, strings.Join(reasons, "\n  - ")).
		With(fault.Details{PlanID: head.ID, Reasons: reasons})
}

const rejectedNext = "A rejected plan cannot be applied. Change the specification as the reason asks, and plan again."

func approveNext(planID string) string { return "Ask a human to run: plangate approve " + planID }
