package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) releaseCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "release [ADDR...]",
		Short:   "End your reservations, all of them by default",
		Example: "plangate release db",
		RunE: a.served(func(s *session, args []string) error {
			if len(args) == 0 {
				args = nil
			}
			released, err := s.service.Release(s.ctx, s.caller, args)
			if err != nil {
				return err
			}
			return s.printReleased(released)
		}),
	}
}

func (s *session) printReleased(addrs []string) error {
	data := map[string][]string{"released": orEmpty(addrs)}
	if len(addrs) == 0 {
		return s.done(data, "Nothing to release.")
	}
	return s.done(data, "Released %s.", strings.Join(addrs, ", "))
}
