package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) stateCommand() *cobra.Command {
	return group("state", "Read the records, locks and log; back them up", "plangate state list\nplangate state log --limit 5",
		a.stateListCommand(), a.stateShowCommand(), a.locksCommand(), a.unlockCommand(), a.logCommand(), a.backupCommand(), a.restoreCommand())
}

func (a *app) stateListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list [ADDR]",
		Short:   "List the records, or those under an address",
		Example: "plangate state list conf",
		Args:    arguments(0, 1),
		RunE: a.served(func(s *session, args []string) error {
			records, err := s.service.Records(s.ctx, s.caller, engine.RecordsRequest{Addr: optional(args)})
			if err != nil {
				return err
			}
			return s.result(recordsObject(records), render.RecordList(records))
		}),
	}
}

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
				return engine.NewError(engine.NotFound, `Run "plangate state list" to see the addresses.`, fmt.Sprintf("the state has no record at %s", args[0]))
			}
			return s.result(recordsObject(records), s.style.Records(records))
		}),
	}
	addSensitiveFlag(cmd.Flags(), &request.ShowSensitive)
	return cmd
}

func recordsObject(records []engine.Record) map[string][]engine.Record {
	return map[string][]engine.Record{"records": orEmpty(records)}
}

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
			return s.result(map[string][]engine.Transaction{"transactions": orEmpty(transactions)}, s.style.Log(transactions))
		}),
	}
	cmd.Flags().StringVar(&request.Addr, "addr", "", "list only the transactions that wrote under `ADDR`")
	cmd.Flags().VarP((*countValue)(&request.Limit), "limit", "n", "list only the newest `N`")
	return cmd
}
