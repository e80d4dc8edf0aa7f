package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) cancelCommand() *cobra.Command {
	var now bool
	cmd := &cobra.Command{
		Use:   "cancel TXN",
		Short: "Stop one running apply, whichever process runs it",
		Long: "Stop one running apply, whichever process runs it. It starts nothing new, and ends when its running\n" +
			"operations are recorded. This command does not wait for that; the log lists running transactions.",
		Example: "plangate cancel txn-3f9a1c2e77b0\nplangate cancel txn-3f9a1c2e77b0 --now",
		Args:    arguments(1, 1),
		RunE: a.direct(func(s *session, args []string) error {
			request := engine.CancelRequest{Txn: args[0], Now: now}
			if err := s.engine.Cancel(s.ctx, s.caller, request); err != nil {
				return err
			}
			when := "after its running operations"
			if now {
				when = "at once"
			}
			return s.done(request, `Asked %s to stop %s. "%s state log %[1]s" shows how it ends.`,
				args[0], when, s.name)
		}),
	}
	cmd.Flags().BoolVar(&now, "now", false, "abandon the running operations, which may leave their objects uncertain")
	return cmd
}
