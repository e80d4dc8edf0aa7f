package engine

import (
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

// Approver is one key of a person whose signature counts.
type Approver struct {
	Name string `json:"name"`
	// Key is an SSH public key as in authorized_keys, and Fingerprint is as "ssh-keygen -l" prints it.
	// A passkey has no Key, and its Fingerprint starts with "passkey:".
	Key         string `json:"key"`
	Fingerprint string `json:"fingerprint"`
	// Origin is the address of the review pages at which a passkey works.
	Origin  string    `json:"origin,omitempty"`
	AddedBy string    `json:"added_by"`
	AddedAt time.Time `json:"added_at"`
}

// keysOf lists a person's SSH key, and then their passkeys.
func keysOf(stored state.Approver) (keys []Approver) {
	if stored.Key != "" || len(stored.Passkeys) == 0 {
		keys = append(keys, Approver{
			Name: stored.Name, Key: stored.Key, Fingerprint: plans.Fingerprint(stored),
			AddedBy: stored.Actor, AddedAt: stored.At,
		})
	}
	for _, passkey := range stored.Passkeys {
		keys = append(keys, Approver{
			Name: stored.Name, Fingerprint: plans.PasskeyFingerprint(passkey.ID), Origin: passkey.Origin,
			AddedBy: passkey.Actor, AddedAt: passkey.At,
		})
	}
	return keys
}

// AddApprover lists a person with the content of their .pub file. From then on only signatures count.
func (e *Engine) AddApprover(ctx context.Context, caller Caller, name string, publicKey []byte) (*Approver, error) {
	var added state.Approver
	act := operatorAct{name: "approvers add", doing: "adding an approver"}
	err := e.operate(ctx, caller, act, map[string]string{"name": name}, func(c *state.Call) (err error) {
		added, err = plans.NewApprover(name, publicKey)
		if err != nil {
			return err
		}
		c.Entry.Message = plans.Fingerprint(added)
		return c.Commit(ctx, func(tx *state.Tx) error {
			added.Actor = caller.Actor
			added.At = tx.Now()
			return plans.AddApprover(tx, added)
		})
	})
	if err != nil {
		return nil, err
	}
	return &keysOf(added)[0], nil
}

// RemoveApprover takes a person off the list, or withdraws their invitation. Their approvals stop counting at once.
func (e *Engine) RemoveApprover(ctx context.Context, caller Caller, name string) error {
	act := operatorAct{name: "approvers remove", doing: "removing an approver"}
	return e.operate(ctx, caller, act, map[string]string{"name": name}, func(c *state.Call) error {
		return c.Commit(ctx, func(tx *state.Tx) error { return tx.RemoveApprover(name) })
	})
}

// Approvers returns every listed key, by name.
func (e *Engine) Approvers(ctx context.Context, caller Caller) (approvers []Approver, err error) {
	act := operatorAct{name: "approvers list", doing: "listing the approvers"}
	err = e.operate(ctx, caller, act, nil, func(c *state.Call) error {
		return c.Store.View(ctx, func(tx *state.Tx) error {
			listed, err := tx.Approvers()
			approvers = []Approver{}
			for _, stored := range listed {
				approvers = append(approvers, keysOf(stored)...)
			}
			return err
		})
	})
	return approvers, err
}

// InviteRequest asks for a link at which a person enrols a passkey.
type InviteRequest struct {
	Name string        `json:"name"`
	TTL  time.Duration `json:"ttl"`
	// Site is the origin of the review pages. Without it, that of a running server is used.
	Site string `json:"site,omitempty"`
}

// Invitation is a link that works once. Whoever opens it becomes that approver.
type Invitation struct {
	Name      string    `json:"name"`
	Link      string    `json:"link"`
	ExpiresAt time.Time `json:"expires_at"`
}

// InviteApprover makes an invitation, in place of any earlier one for that name.
func (e *Engine) InviteApprover(ctx context.Context, caller Caller, request InviteRequest) (*Invitation, error) {
	invitation := &Invitation{Name: request.Name}
	act := operatorAct{name: "approvers invite", doing: "inviting an approver"}
	err := e.operate(ctx, caller, act, request, func(c *state.Call) error {
		if request.TTL <= 0 {
			return fault.New(fault.InvalidArgument, "Give a duration such as 24h.",
				"an invitation must last longer than zero")
		}
		return c.Commit(ctx, func(tx *state.Tx) error {
			site, err := siteOr(tx, request.Site)
			if err != nil {
				return err
			}
			invitation.ExpiresAt = tx.Now().Add(request.TTL).UTC()
			stored := state.Invitation{Name: request.Name, Actor: caller.Actor, Expires: invitation.ExpiresAt}
			secret, err := plans.Invite(tx, stored)
			// A browser sends no fragment, so the secret reaches no proxy's log and no chat's link preview.
			invitation.Link = site + "/enrol#" + secret
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return invitation, nil
}

func siteOr(tx *state.Tx, given string) (string, error) {
	if given != "" {
		return given, nil
	}
	site, err := tx.SiteURL()
	if err == nil && site == "" {
		return "", fault.New(fault.InvalidArgument,
			`Start "plangate ui" or "plangate serve --http ADDR --public-url URL" first, or give --public-url here.`,
			"no server is serving the review pages, so the link would lead nowhere")
	}
	return site, err
}

// Enrolment is what a browser needs in order to make a passkey for an invitation.
type Enrolment struct {
	Name      string `json:"name"`
	Challenge []byte `json:"challenge"`
	// Algorithms are the COSE numbers of the kinds of key that are accepted.
	Algorithms []int `json:"algorithms"`
}

// BeginEnrolment answers the bearer of an invitation's secret. It changes nothing.
func (e *Engine) BeginEnrolment(ctx context.Context, secret string) (*Enrolment, error) {
	enrolment := &Enrolment{Challenge: plans.EnrolmentChallenge(secret)}
	for _, algorithm := range plans.PasskeyAlgorithms {
		enrolment.Algorithms = append(enrolment.Algorithms, int(algorithm))
	}
	err := e.view(ctx, func(tx *state.Tx) error {
		invitation, err := plans.Invited(tx, secret)
		if err == nil {
			enrolment.Name = invitation.Name
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return enrolment, nil
}

// Visitor is an approver who has shown a passkey.
type Visitor struct {
	Name string
	// PasskeyID is the browser's name for that passkey.
	PasskeyID []byte
}

// Enrol uses up an invitation, and lists the passkey that a browser made for it at origin.
// The credential is the JSON form of the browser's PublicKeyCredential.
func (e *Engine) Enrol(ctx context.Context, secret, origin string, credential []byte) (*Visitor, error) {
	// A stranger is refused here, and so cannot fill the transcript.
	enrolment, err := e.BeginEnrolment(ctx, secret)
	if err != nil {
		return nil, err
	}
	var key plans.ListedKey
	err = e.call(ctx, Caller{Actor: enrolment.Name}, "enrol", nil, func(c *state.Call) error {
		return c.Commit(ctx, func(tx *state.Tx) (err error) {
			key, err = plans.Enrol(tx, secret, origin, credential)
			if err == nil {
				c.Entry.Message = plans.PasskeyFingerprint(key.Passkey.ID) + " at " + origin
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return &Visitor{Name: key.Name, PasskeyID: key.Passkey.ID}, nil
}

// SignInChallenge returns what a passkey must sign for [Engine.SignIn].
func SignInChallenge(nonce string) []byte { return plans.SignInChallenge(nonce) }

// SignIn returns the approver whose passkey made an assertion.
// Once the signature has proved good, spend must say whether the nonce is the caller's own and still unused.
func (e *Engine) SignIn(ctx context.Context, nonce string, assertion []byte, spend func() bool) (*Visitor, error) {
	approvers, err := e.listedKeys(ctx)
	if err != nil {
		return nil, err
	}
	key, err := approvers.Asserter(SignInChallenge(nonce), assertion)
	if err != nil {
		return nil, fault.New(fault.Forbidden, "Choose another passkey, or ask an operator for an invitation.",
			"%w", err)
	}
	if !spend() {
		return nil, fault.New(fault.Forbidden, "Sign in again.", "this sign-in took too long, or has been used")
	}
	e.RecordCall(ctx, Caller{Actor: key.Name}, "sign-in", nil, nil)
	return &Visitor{Name: key.Name, PasskeyID: key.Passkey.ID}, nil
}

// IsApprover reports whether a visitor's passkey is still listed.
func (e *Engine) IsApprover(ctx context.Context, visitor Visitor) (bool, error) {
	approvers, err := e.listedKeys(ctx)
	key := approvers[plans.PasskeyFingerprint(visitor.PasskeyID)]
	return key.Passkey != nil && key.Name == visitor.Name, err
}

// RulingChallenge returns what a passkey must sign for a ruling. The assertion is then the ruling's Signature.
func (e *Engine) RulingChallenge(ctx context.Context, ruling Ruling) ([]byte, error) {
	store, err := e.states.Open(ctx)
	if err != nil {
		return nil, fault.From(err, fault.StateError)
	}
	return plans.RulingChallenge(plans.Statement(store.Estate(), ruling)), nil
}

func (e *Engine) listedKeys(ctx context.Context) (approvers plans.Approvers, err error) {
	err = e.view(ctx, func(tx *state.Tx) (err error) {
		approvers, err = plans.LoadApprovers(tx)
		return err
	})
	return approvers, err
}
