package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) stateShowCommand() *cobra.Command {
	var request engine.RecordsRequest
	cmd := &cobra.Command{
		Use:     "show [ADDR]",
		Short:   "Show records with their attributes",
		Example: "plangate state show web",
		Args:    arguments(0, 1),
		RunE: a.served(func(s *session, args []string) error {
			request.Addr = optional(args)
			records, err := s.service.Records(s.ctx, s.caller, request)
			if err != nil {
				return err
			}
			if len(records) == 0 && len(args) > 0 {
				return engine.NewError(engine.NotFound, `Run "plangate state list" to see the addresses.`,
					fmt.Sprintf("the state has no record at %s", args[0]))
			}
			return s.result(recordsObject(records), s.style.Records(records))
		}),
	}
	addSensitiveFlag(cmd.Flags(), &request.ShowSensitive)
	return cmd
}
