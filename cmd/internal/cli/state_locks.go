package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) locksCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "locks",
		Short:   "List the locks and reservations",
		Example: "plangate state locks",
		Args:    arguments(0, 0),
		RunE: a.served(func(s *session, _ []string) error {
			locks, err := s.service.Locks(s.ctx, s.caller)
			if err != nil {
				return err
			}
			return s.result(map[string][]engine.Lock{"locks": orEmpty(locks)}, render.Locks(locks))
		}),
	}
}
