package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) decryptCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "decrypt",
		Short:   "Store an encrypted state in the clear again",
		Example: "PLANGATE_IDENTITY=server.key plangate state decrypt",
		Args:    arguments(0, 0),
		RunE: a.direct(func(s *session, _ []string) error {
			result, err := s.engine.Decrypt(s.ctx, s.caller)
			if err != nil {
				return err
			}
			return s.done(result, "The state at %s is in the clear.", result.Location)
		}),
	}
}
