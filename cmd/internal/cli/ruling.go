package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

// sign chooses a signer, and returns the ruling that rule makes with it. The signer is the key file if one is named,
// else ssh-agent if the plan needs a signature, else nil.
func (s *session) sign(
	review *engine.Review, key string, rule func(*engine.Signer) (engine.Ruling, error),
) (engine.Ruling, error) {
	var signer *engine.Signer
	var promptErr error // Why no passphrase could be asked for, which says more than the signer's own error.
	switch {
	case key != "":
		signer = &engine.Signer{KeyFile: s.path(key), Passphrase: func() (phrase []byte, _ error) {
			phrase, promptErr = s.passphrase()
			return phrase, promptErr
		}}
	case review.SignatureRequired:
		signer = &engine.Signer{}
	}
	ruling, err := rule(signer)
	return ruling, cmp.Or(promptErr, err)
}

// rulingOptions says how a person's decision is made and signed.
type rulingOptions struct {
	key       string
	ttl       time.Duration
	yes, full bool
}

func addKeyFlag(cmd *cobra.Command, key *string) {
	cmd.Flags().StringVar(key, "key", "",
		"sign with the SSH private key in `FILE` (default: ssh-agent, once approvers are listed)")
}
