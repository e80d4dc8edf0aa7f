package cli

import (
	"cmp"

	"github.com/plangate/plangate/engine"
)

// sign has rule make a ruling with the key, with ssh-agent, or with neither where an unsigned one counts.
func (s *session) sign(review *engine.Review, key string, rule func(*engine.Signer) (engine.Ruling, error)) (engine.Ruling, error) {
	var signer *engine.Signer
	var unasked error // It says more about what to do than the signer's error does.
	switch {
	case key != "":
		signer = &engine.Signer{KeyFile: s.path(key), Passphrase: func() (phrase []byte, _ error) {
			phrase, unasked = s.passphrase()
			return phrase, unasked
		}}
	case review.SignatureRequired:
		signer = &engine.Signer{}
	}
	ruling, err := rule(signer)
	return ruling, cmp.Or(unasked, err)
}

func (s *session) approve(review *engine.Review, options rulingOptions) error {
	ruling, err := s.sign(review, options.key, func(signer *engine.Signer) (engine.Ruling, error) { return review.Approval(options.ttl, signer) })
	if err != nil {
		return err
	}
	plan, err := s.service.Approve(s.ctx, s.caller, ruling)
	if err != nil {
		return err
	}
	manner, standing := "signed", "It can be applied now."
	if ruling.Signature == "" {
		manner = "unsigned"
	}
	if plan.Status == engine.StatusNeedsApproval {
		standing = "It needs another person's approval too."
	}
	return s.done(plan, "Approved %s (%s). %s", plan.PlanID, manner, standing)
}

func (s *session) reject(review *engine.Review, reason string, options rulingOptions) error {
	ruling, err := s.sign(review, options.key, func(signer *engine.Signer) (engine.Ruling, error) { return review.Rejection(reason, signer) })
	if err != nil {
		return err
	}
	plan, err := s.service.Reject(s.ctx, s.caller, ruling)
	if err != nil {
		return err
	}
	return s.done(plan, "Rejected %s.", plan.PlanID)
}
