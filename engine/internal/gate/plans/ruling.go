package plans

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/policy"
)

// Ruling approves or rejects exactly the plan that was reviewed.
type Ruling struct {
	PlanID string `json:"plan_id"`
	Digest string `json:"digest"`
	// Policies holds the digests of the policies that the review showed.
	Policies  []string  `json:"policies"`
	ExpiresAt time.Time `json:"expires_at"`
	// Reason is required of a rejection.
	Reason string `json:"reason,omitempty"`
	// Signature is an armored SSH signature, a passkey's assertion as its browser's JSON, or empty.
	Signature string `json:"signature,omitempty"`
}

// Statement returns what the signature of a ruling covers.
func Statement(estate string, r Ruling) policy.Statement {
	return policy.Statement{
		Estate: estate, Plan: r.Digest, Policies: r.Policies, Expires: r.ExpiresAt, Rejection: r.Reason,
	}
}

const maxRejectionLength = 2000

// CheckRejectionReason refuses a reason that is blank or too long.
func CheckRejectionReason(reason string) error {
	switch {
	case strings.TrimSpace(reason) == "":
		return fault.New(fault.InvalidArgument, "Give a reason that the plan's author can act on.",
			"a rejection needs a reason")
	case len(reason) > maxRejectionLength:
		return fault.New(fault.InvalidArgument, "Shorten it.", "the reason is longer than %d bytes", maxRejectionLength)
	default:
		return nil
	}
}

// Approve records an approval that counts, and returns the plan as it then stands.
func (r *Registry) Approve(ctx context.Context, call *state.Call, sender Viewer, ruling Ruling) (Listing, error) {
	ruling.Reason = "" // Or else a signed rejection would verify as an approval.
	return r.rule(ctx, call, sender, ruling, func(head *state.PlanHead, standing Standing, author string) error {
		if standing.Verdict.Decision == report.Deny {
			return judge.Denial(standing.Verdict, head.ID)
		}
		approval := state.Approval{
			Actor:    author,
			At:       standing.Ballot.now,
			Expires:  ruling.ExpiresAt.Truncate(time.Second),
			Policies: slices.Compact(slices.Sorted(slices.Values(ruling.Policies))),
		}
		if ruling.Signature != "" {
			approval.Signature = []byte(ruling.Signature)
		}
		if _, invalid := standing.Ballot.Weigh(approval, standing.Verdict); invalid != "" {
			return fault.New(fault.Forbidden, "Have someone who may approve run: plangate approve "+head.ID,
				"the approval of %s by %s would not count: %s", head.ID, author, invalid)
		}
		isByAuthor := func(earlier state.Approval) bool { return strings.EqualFold(earlier.Actor, author) }
		head.Approvals = append(slices.DeleteFunc(head.Approvals, isByAuthor), approval)
		return nil
	})
}

// Reject records a rejection, and returns the plan as it then stands.
func (r *Registry) Reject(ctx context.Context, call *state.Call, sender Viewer, ruling Ruling) (Listing, error) {
	return r.rule(ctx, call, sender, ruling, func(head *state.PlanHead, standing Standing, author string) error {
		if err := CheckRejectionReason(ruling.Reason); err != nil {
			return err
		}
		now := standing.Ballot.now
		if !now.Before(ruling.ExpiresAt) {
			return fault.New(fault.Forbidden, "Reject the plan again.", "the rejection has expired")
		}
		head.Rejection = &report.Rejection{Actor: author, Reason: ruling.Reason, At: now}
		return nil
	})
}

// rule lets note change the head of an open plan, in the name of the ruling's author.
func (r *Registry) rule(
	ctx context.Context, call *state.Call, sender Viewer, ruling Ruling,
	note func(head *state.PlanHead, standing Standing, author string) error,
) (Listing, error) {
	call.Entry.PlanID = ruling.PlanID
	call.Wanted = true
	estate := call.Store.Estate()
	sender.Approver = true
	// Policies are asked outside the transaction.
	// Admission asks them again, so it is harmless if they change meanwhile.
	seen, unseen := r.newView(call.Store, sender).one(ctx, ruling.PlanID)

	var listing Listing
	err := call.Commit(ctx, func(tx *state.Tx) error {
		author, err := authorOf(tx, estate, sender, ruling)
		if err != nil {
			return err
		}
		if ruling.Signature != "" {
			call.Entry.Actor = author
			call.Entry.Message = "signed for the estate " + estate + "; sent by " + sender.Actor
		}
		if unseen != nil {
			return unseen
		}
		head, standing, err := reread(tx, estate, seen)
		if err != nil {
			return err
		}
		if err := checkOpen(head, Status(standing), ruling); err != nil {
			return err
		}
		if err := standing.Ballot.loadApprovers(tx); err != nil {
			return err
		}
		if err := note(head, standing, author); err != nil {
			return err
		}
		if seen.judgement != nil {
			record(head, *seen.judgement)
		}
		listing = listingOf(head, standing)
		return tx.PutPlanHead(head)
	})
	return listing, err
}

// reread returns a plan's head and standing in a transaction, with what a view worked out before it.
func reread(tx *state.Tx, estate string, seen *seenPlan) (*state.PlanHead, Standing, error) {
	head, err := tx.PlanHead(seen.head.ID)
	if err != nil {
		return nil, Standing{}, err
	}
	standing, err := readStanding(tx, estate, head)
	standing.Verdict = seen.standing.Verdict
	if len(standing.Stale) == 0 {
		standing.Stale = seen.standing.Stale
	}
	return head, standing, err
}

// authorOf returns who made a ruling: the listed owner of the key that signed it, or else a trusted sender.
func authorOf(tx *state.Tx, estate string, sender Viewer, ruling Ruling) (string, error) {
	const next = `Sign with a key that "plangate approvers list" shows; ` +
		`an operator adds one with "plangate approvers add".`
	if ruling.Signature == "" {
		if !sender.Trusted {
			return "", fault.New(fault.Forbidden, next,
				"without direct access to the state, an approval or rejection must be signed")
		}
		return sender.Actor, nil
	}
	approvers, err := LoadApprovers(tx)
	if err != nil {
		return "", err
	}
	name, err := approvers.Signer(Statement(estate, ruling), []byte(ruling.Signature))
	if err != nil {
		return "", fault.New(fault.Forbidden, next, "%w", err)
	}
	return name, nil
}

// checkOpen returns nil if the ruling is for this plan, and can still bear on it.
func checkOpen(head *state.PlanHead, status report.Status, ruling Ruling) error {
	if head.Digest != ruling.Digest {
		return fault.New(fault.Forbidden, "Review this plan: plangate approve "+head.ID,
			"the ruling is for another plan than %s", head.ID)
	}
	return checkUndecided(head.ID, status)
}

func checkUndecided(id string, status report.Status) error {
	switch {
	case status == report.Stale, status == report.Expired:
		return fault.New(fault.StalePlan, "Ask its author to plan again.", "%s is %s", id, status)
	case Settled(status), status == report.Running:
		return fault.New(fault.InvalidArgument, `Run "plangate plans" for those that wait.`,
			"%s can no longer be approved or rejected: its status is %s", id, status)
	default:
		return nil
	}
}

// CheckApprovable returns the error that Approve would give for a plan as it was shown, whoever approved it.
func CheckApprovable(doc *report.Document) error {
	if err := checkUndecided(doc.PlanID, doc.Status); err != nil {
		return err
	}
	if doc.Verdict.Decision == report.Deny {
		return judge.Denial(doc.Verdict, doc.PlanID)
	}
	return nil
}
