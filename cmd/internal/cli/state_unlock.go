package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) unlockCommand() *cobra.Command {
	var stale bool
	cmd := &cobra.Command{
		Use:     "unlock ADDR... | --stale",
		Short:   "Release anyone's locks and reservations",
		Example: "plangate state unlock db\nplangate state unlock --stale",
		RunE: a.direct(func(s *session, args []string) error {
			if len(args) == 0 {
				if !stale {
					return usageError(s.cmd, "name the addresses to unlock, or give --stale")
				}
				args = nil
			}
			locks, err := s.engine.Unlock(s.ctx, s.caller, args, stale)
			if err != nil {
				return err
			}
			addrs := make([]string, len(locks))
			for i, lock := range locks {
				addrs[i] = lock.Addr
			}
			return s.printReleased(addrs)
		}),
	}
	cmd.Flags().BoolVar(&stale, "stale", false, "release every lock whose holder's heartbeat has stopped")
	return cmd
}
