package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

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

func recordsObject(records []engine.Record) map[string][]engine.Record {
	return map[string][]engine.Record{"records": orEmpty(records)}
}
