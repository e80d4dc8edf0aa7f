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

// optional returns the one argument that a command may have.
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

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
