package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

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

// rulingOptions says how a person's decision is made and signed.
type rulingOptions struct {
	key       string
	ttl       time.Duration
	yes, full bool
}

func addKeyFlag(cmd *cobra.Command, key *string) {
	cmd.Flags().StringVar(key, "key", "", "sign with the SSH private key in `FILE` (default: ssh-agent, once approvers are listed)")
}
