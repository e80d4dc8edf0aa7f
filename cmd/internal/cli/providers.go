package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) providersCommand() *cobra.Command {
	var platforms []string
	lock := &cobra.Command{
		Use:     "lock",
		Short:   "Add the hashes of the pinned providers to the lock file, and move no version",
		Example: "plangate providers lock\nplangate providers lock --platform darwin_arm64 --platform linux_amd64",
		Args:    arguments(0, 0),
		RunE: a.direct(func(s *session, _ []string) error {
			caller, done := s.quietly()
			locks, err := s.engine.LockProviders(s.ctx, caller, platforms)
			done()
			if err != nil {
				return err
			}
			return s.result(locks, s.style.ProviderLocks(locks))
		}),
	}
	lock.Flags().StringArrayVar(&platforms, "platform", nil,
		"add the hashes for `OS_ARCH` (repeatable; default: this platform)")
	return group("providers", "Manage the pins of the providers", "plangate providers lock", lock)
}
