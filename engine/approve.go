package engine

import (
	"context"
	"errors"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/policy"
)

// Review is what an approver is shown, and all that an approval of it signs.
type Review struct {
	Estate string `json:"estate"`
	// Plan is judged by the policies that its planner would meet now; Verdict.Policies names them.
	Plan *Document `json:"plan"`
	// SignatureRequired is set once approvers are listed.
	SignatureRequired bool `json:"signature_required"`
	// Keys holds the fingerprints of the listed SSH keys, by which one of ssh-agent's is chosen.
	Keys []string `json:"keys,omitempty"`
}

// Review returns a stored plan for an approver.
func (e *Engine) Review(ctx context.Context, caller Caller, planID string) (*Review, error) {
	var review Review
	err := e.call(ctx, caller, "review", nil, func(c *state.Call) (err error) {
		c.Entry.PlanID = planID
		review.Estate = c.Store.Estate()
		review.Plan, err = e.gate.Review(ctx, c.Store, caller.atGate(), planID)
		if err != nil {
			return err
		}
		return c.Store.View(ctx, func(tx *state.Tx) error {
			approvers, err := plans.LoadApprovers(tx)
			review.SignatureRequired = len(approvers) > 0
			review.Keys = approvers.SSHKeys()
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return &review, nil
}

// CheckApprovable returns the error that any approval of the plan would meet, so that nobody is asked in vain.
func (r *Review) CheckApprovable() error { return plans.CheckApprovable(r.Plan) }

// Ruling approves or rejects exactly the plan that was reviewed.
type Ruling = plans.Ruling

// Signer chooses an SSH key: the file KeyFile, or else the keys of the running ssh-agent.
type Signer struct {
	KeyFile string
	// Passphrase is asked only for an encrypted key file.
	Passphrase func() ([]byte, error)
}

// Approval returns an approval of r that lasts for ttl, signed unless signer is nil.
func (r *Review) Approval(ttl time.Duration, signer *Signer) (Ruling, error) {
	if ttl <= 0 {
		return Ruling{}, fault.New(fault.InvalidArgument, "Give a duration such as 24h.",
			"an approval must last longer than zero")
	}
	return r.rule(ttl, "", signer)
}

// Rejection returns a rejection of r, signed unless signer is nil.
func (r *Review) Rejection(reason string, signer *Signer) (Ruling, error) {
	if err := plans.CheckRejectionReason(reason); err != nil {
		return Ruling{}, err
	}
	// A rejection is final once recorded; this is only how long it may take to arrive.
	return r.rule(24*time.Hour, reason, signer)
}

func (r *Review) rule(ttl time.Duration, reason string, signer *Signer) (Ruling, error) {
	ruling := Ruling{
		PlanID: r.Plan.PlanID, Digest: r.Plan.Digest, Policies: judge.Digests(r.Plan.Verdict), Reason: reason,
		ExpiresAt: time.Now().Add(ttl).Add(time.Second - 1).Truncate(time.Second).UTC(),
	}
	if signer == nil {
		return ruling, nil
	}
	var signature []byte
	var err error
	statement := plans.Statement(r.Estate, ruling)
	if signer.KeyFile == "" {
		signature, err = statement.SignWithAgent(r.Keys)
	} else {
		signature, err = statement.SignWithKeyFile(signer.KeyFile, signer.Passphrase)
	}
	switch {
	case errors.Is(err, policy.ErrNoAgentKey):
		return Ruling{}, fault.New(fault.Forbidden,
			"Give a listed approver's private key with --key, or add it to ssh-agent.",
			"a signature is needed, and %w", err)
	case err != nil:
		return Ruling{}, fault.New(fault.InvalidArgument, "Give an SSH private key with --key.", "cannot sign: %w", err)
	}
	ruling.Signature = string(signature)
	return ruling, nil
}

// Approve records an approval, and returns the plan as it then stands.
func (e *Engine) Approve(ctx context.Context, caller Caller, ruling Ruling) (*PlanListing, error) {
	ruling.Reason = "" // An approval has none, in the transcript either.
	var listing PlanListing
	err := e.call(ctx, caller, "approve", ruling, func(c *state.Call) (err error) {
		listing, err = e.gate.Plans.Approve(ctx, c, caller.atGate().Viewer(), ruling)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &listing, nil
}

// Reject records a rejection, and returns the plan as it then stands.
func (e *Engine) Reject(ctx context.Context, caller Caller, ruling Ruling) (*PlanListing, error) {
	var listing PlanListing
	err := e.call(ctx, caller, "reject", ruling, func(c *state.Call) (err error) {
		listing, err = e.gate.Plans.Reject(ctx, c, caller.atGate().Viewer(), ruling)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &listing, nil
}
