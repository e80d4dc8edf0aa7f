package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) logCommand() *cobra.Command {
	var request engine.LogRequest
	cmd := &cobra.Command{
		Use:     "log [TXN]",
		Short:   "List the transactions, newest first",
		Example: "plangate state log --addr web --limit 5",
		Args:    arguments(0, 1),
		RunE: a.served(func(s *session, args []string) error {
			request.Txn = optional(args)
			transactions, err := s.service.Log(s.ctx, s.caller, request)
			if err != nil {
				return err
			}
			data := map[string][]engine.Transaction{"transactions": orEmpty(transactions)}
			return s.result(data, s.style.Log(transactions))
		}),
	}
	cmd.Flags().StringVar(&request.Addr, "addr", "", "list only the transactions that wrote under `ADDR`")
	cmd.Flags().VarP((*countValue)(&request.Limit), "limit", "n", "list only the newest `N`")
	return cmd
}
