package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) reserveCommand() *cobra.Command {
	var request engine.ReserveRequest
	cmd := &cobra.Command{
		Use:     "reserve ADDR...",
		Short:   "Keep other actors from changing some resources for a while",
		Example: "plangate reserve db --ttl 2h --reason 'moving the data'",
		Args:    arguments(1, unlimited),
		RunE: a.served(func(s *session, args []string) error {
			request.Addrs = args
			request.Reason = s.reason
			held, err := s.service.Reserve(s.ctx, s.caller, request)
			if err != nil {
				return err
			}
			return s.done(held, "Reserved %s for %s until %s.",
				strings.Join(held.Addrs, ", "), held.Actor, render.Time(held.Until))
		}),
	}
	cmd.Flags().Var((*durationValue)(&request.TTL), "ttl", "hold the reservation for `DURATION` (default 15m)")
	return cmd
}
