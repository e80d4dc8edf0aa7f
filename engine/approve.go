package engine

import (
	"context"
	"time"
)

// Review is what an approver is shown, and all that an approval of it signs.
type Review struct {
	Estate string `json:"estate"`
	// Plan is judged by the policies that its planner would meet now; Verdict.Policies names them.
	Plan *Document `json:"plan"`
	// SignatureRequired is set once approvers are listed.
	SignatureRequired bool `json:"signature_required"`
}

// Review returns a stored plan for an approver.
func (e *Engine) Review(ctx context.Context, caller Caller, planID string) (*Review, error) {
	return nil, errPending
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
	return Ruling{}, errPending
}

// Rejection returns a rejection of r, signed unless signer is nil.
func (r *Review) Rejection(reason string, signer *Signer) (Ruling, error) {
	return Ruling{}, errPending
}

// Approve records an approval, and returns the plan as it then stands.
func (e *Engine) Approve(ctx context.Context, caller Caller, ruling Ruling) (*PlanListing, error) {
	return nil, errPending
}

// Reject records a rejection, and returns the plan as it then stands.
func (e *Engine) Reject(ctx context.Context, caller Caller, ruling Ruling) (*PlanListing, error) {
	return nil, errPending
}
