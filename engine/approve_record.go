package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

const maxRejectionLength = 2000

// Approve records an approval, and returns the plan as it then stands.
func (e *Engine) Approve(ctx context.Context, caller Caller, ruling Ruling) (*PlanListing, error) {
	ruling.Reason = "" // Or else a signed rejection would verify as an approval.
	return e.recordRuling(ctx, caller, "approve", ruling, func(tx *state.Tx, estate string, head *state.PlanHead, actor string) error {
		if head.Verdict.Decision == DecisionDeny {
			return gate.Denial(head.Verdict, head.ID)
		}
		approval := state.Approval{
			Actor: actor, At: tx.Now(), Expires: ruling.ExpiresAt.Truncate(time.Second),
			Policies: slices.Compact(slices.Sorted(slices.Values(ruling.Policies))),
		}
		if ruling.Signature != "" {
			approval.Signature = []byte(ruling.Signature)
		}
		ballot, err := gate.NewBallot(tx, estate, head, head.Verdict)
		if err != nil {
			return err
		}
		if _, invalid := ballot.Weigh(approval); invalid != "" {
			return fault.New(fault.Forbidden, "Have someone who may approve run: plangate approve "+head.ID,
				"the approval of %s by %s would not count: %s", head.ID, actor, invalid)
		}
		head.Approvals = slices.DeleteFunc(head.Approvals, func(earlier state.Approval) bool { return strings.EqualFold(earlier.Actor, actor) })
		head.Approvals = append(head.Approvals, approval)
		return nil
	})
}

// Reject records a rejection, and returns the plan as it then stands.
func (e *Engine) Reject(ctx context.Context, caller Caller, ruling Ruling) (*PlanListing, error) {
	return e.recordRuling(ctx, caller, "reject", ruling, func(tx *state.Tx, _ string, head *state.PlanHead, actor string) error {
		switch {
		case strings.TrimSpace(ruling.Reason) == "":
			return errNoReason
		case len(ruling.Reason) > maxRejectionLength:
			return fault.New(fault.InvalidArgument, "Shorten it.", "the reason is longer than %d bytes", maxRejectionLength)
		case !tx.Now().Before(ruling.ExpiresAt):
			return fault.New(fault.Forbidden, "Reject the plan again.", "the rejection has expired")
		}
		head.Rejection = &Rejection{Actor: actor, Reason: ruling.Reason, At: tx.Now()}
		return nil
	})
}

// recordRuling lets note change the head of an open plan, in the name of whoever made the ruling.
func (e *Engine) recordRuling(ctx context.Context, caller Caller, act string, ruling Ruling,
	note func(tx *state.Tx, estate string, head *state.PlanHead, actor string) error,
) (*PlanListing, error) {
	var listing PlanListing
	err := e.call(ctx, caller, act, ruling, func(c *call) error {
		c.entry.PlanID = ruling.PlanID
		estate := c.store.Estate()
		return c.commit(ctx, func(tx *state.Tx) error {
			actor, err := ruler(tx, estate, caller, ruling)
			if err != nil {
				return err
			}
			if ruling.Signature != "" {
				c.entry.Actor, c.entry.Message = actor, "signed for the estate "+estate+"; sent by "+caller.Actor
			}
			head, err := openHead(tx, estate, ruling)
			if err != nil {
				return err
			}
			if err := note(tx, estate, head, actor); err != nil {
				return err
			}
			if err := tx.PutPlanHead(head); err != nil {
				return err
			}
			listing, err = listingOf(tx, estate, head)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return &listing, nil
}

// ruler returns who made a ruling: the listed owner of the key that signed it, or a caller with direct access.
func ruler(tx *state.Tx, estate string, caller Caller, ruling Ruling) (string, error) {
	const next = `Sign with a key that "plangate approvers list" shows; an operator adds one with "plangate approvers add".`
	if ruling.Signature == "" {
		if !caller.Direct {
			return "", fault.New(fault.Forbidden, next, "without direct access to the state, an approval or rejection must be signed")
		}
		return caller.Actor, nil
	}
	approvers, err := gate.LoadApprovers(tx)
	if err != nil {
		return "", err
	}
	name, err := approvers.Signer(ruling.statement(estate), []byte(ruling.Signature))
	if err != nil {
		return "", fault.New(fault.Forbidden, next, "%v", err)
	}
	return name, nil
}

// openHead returns the head of the plan that was ruled on, if a ruling can still bear on it.
func openHead(tx *state.Tx, estate string, ruling Ruling) (*state.PlanHead, error) {
	head, err := tx.PlanHead(ruling.PlanID)
	if err != nil {
		return nil, err
	}
	if head.Digest != ruling.Digest {
		return nil, fault.New(fault.Forbidden, "Review this plan: plangate approve "+head.ID, "the ruling is for another plan than %s", head.ID)
	}
	status, err := gate.Status(tx, estate, head)
	switch {
	case err != nil:
		return nil, err
	case status == StatusStale, status == StatusExpired:
		return nil, fault.New(fault.StalePlan, "Ask its author to plan again.", "%s is %s", head.ID, status)
	case settled(status), status == StatusRunning:
		return nil, fault.New(fault.InvalidArgument, `Run "plangate plans" for those that wait.`,
			"%s can no longer be approved or rejected: its status is %s", head.ID, status)
	}
	return head, nil
}
