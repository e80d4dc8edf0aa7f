package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/secrets"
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
	// Keys holds the fingerprints of the listed keys, by which one of ssh-agent's is chosen.
	Keys []string `json:"keys,omitempty"`
}

// Review returns a stored plan for an approver.
func (e *Engine) Review(ctx context.Context, caller Caller, planID string) (*Review, error) {
	var review Review
	err := e.call(ctx, caller, "review", nil, func(c *call) (err error) {
		c.entry.PlanID, review.Estate = planID, c.store.Estate()
		if review.Plan, err = e.storedDocument(ctx, c.store, caller, planID, secrets.Projection{}); err != nil {
			return err
		}
		e.warnIfOutdated(ctx, c, review.Plan)
		return c.store.View(ctx, func(tx *state.Tx) error {
			approvers, err := gate.LoadApprovers(tx)
			review.SignatureRequired, review.Keys = len(approvers) > 0, slices.Sorted(maps.Keys(approvers))
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return &review, nil
}

// Ruling approves or rejects exactly the plan that was reviewed.
type Ruling struct {
	PlanID string `json:"plan_id"`
	Digest string `json:"digest"`
	// Policies holds the digests of the policies that the review showed.
	Policies  []string  `json:"policies"`
	ExpiresAt time.Time `json:"expires_at"`
	// Reason is required of a rejection.
	Reason string `json:"reason,omitempty"`
	// Signature is an armored SSH signature, or empty.
	Signature string `json:"signature,omitempty"`
}

// Signer chooses an SSH key: the file KeyFile, or else the keys of the running ssh-agent.
type Signer struct {
	KeyFile string
	// Passphrase is asked only for an encrypted key file.
	Passphrase func() ([]byte, error)
}

// Approval returns an approval of r that lasts for ttl, signed unless signer is nil.
func (r *Review) Approval(ttl time.Duration, signer *Signer) (Ruling, error) {
	if ttl <= 0 {
		return Ruling{}, fault.New(fault.InvalidArgument, "Give a duration such as 24h.", "an approval must last longer than zero")
	}
	return r.rule(ttl, "", signer)
}

// Rejection returns a rejection of r, signed unless signer is nil.
func (r *Review) Rejection(reason string, signer *Signer) (Ruling, error) {
	if strings.TrimSpace(reason) == "" {
		return Ruling{}, errNoReason
	}
	// A rejection is final once recorded; this is only how long it may take to arrive.
	return r.rule(24*time.Hour, reason, signer)
}

var errNoReason = fault.New(fault.InvalidArgument, "Give a reason that the plan's author can act on.", "a rejection needs a reason")

func (r *Review) rule(ttl time.Duration, reason string, signer *Signer) (Ruling, error) {
	ruling := Ruling{
		PlanID: r.Plan.PlanID, Digest: r.Plan.Digest, Policies: gate.Digests(r.Plan.Verdict), Reason: reason,
		ExpiresAt: time.Now().Add(ttl).Add(time.Second - 1).Truncate(time.Second).UTC(),
	}
	if signer == nil {
		return ruling, nil
	}
	var signature []byte
	var err error
	if statement := ruling.statement(r.Estate); signer.KeyFile == "" {
		signature, err = statement.SignWithAgent(r.Keys)
	} else {
		signature, err = statement.SignWithKeyFile(signer.KeyFile, signer.Passphrase)
	}
	switch {
	case errors.Is(err, policy.ErrNoAgentKey):
		return Ruling{}, fault.New(fault.Forbidden, "Give a listed approver's private key with --key, or add it to ssh-agent.",
			"a signature is needed, and %v", err)
	case err != nil:
		return Ruling{}, fault.New(fault.InvalidArgument, "Give an SSH private key with --key.", "cannot sign: %v", err)
	}
	ruling.Signature = string(signature)
	return ruling, nil
}

func (r Ruling) statement(estate string) policy.Statement {
	return policy.Statement{Estate: estate, Plan: r.Digest, Policies: r.Policies, Expires: r.ExpiresAt, Rejection: r.Reason}
}
