package web

import (
	"net/http"
	"time"

	"github.com/plangate/plangate/engine"
)

// approvalLifetime is the command line's default too.
const approvalLifetime = 24 * time.Hour

// decision is a ruling on its way. The page fills in the digests that it showed,
// so a plan or a policy that has changed since is not what gets approved.
type decision struct {
	Ruling engine.Ruling `json:"ruling"`
	Reject bool          `json:"reject"`
	// Challenge is what a passkey must sign, and PasskeyID the one that signed in, if one did.
	Challenge []byte `json:"challenge,omitempty"`
	PasskeyID []byte `json:"passkey_id,omitempty"`
}

// beginRuling completes a ruling, and says what to sign for it.
func (s *Site) beginRuling(r *http.Request, visit *session, d decision) (_ decision, err error) {
	d.Ruling.ExpiresAt = time.Now().Add(approvalLifetime).Truncate(time.Second).UTC()
	if !d.Reject {
		d.Ruling.Reason = ""
	}
	if visit.visitor != nil {
		d.PasskeyID = visit.visitor.PasskeyID
	}
	d.Challenge, err = s.front.Engine.RulingChallenge(r.Context(), d.Ruling)
	return d, err
}

func (s *Site) rule(r *http.Request, visit *session, d decision) (*engine.PlanListing, error) {
	if d.Reject {
		return s.front.Engine.Reject(r.Context(), visit.caller, d.Ruling)
	}
	return s.front.Engine.Approve(r.Context(), visit.caller, d.Ruling)
}
