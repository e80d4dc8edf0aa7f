package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) schemaCommand() *cobra.Command {
	var request engine.SchemaRequest
	cmd := &cobra.Command{
		Use:     "schema [TYPE]",
		Short:   "Document a provider's type, or list the types",
		Example: "plangate schema local_file --required\nplangate schema --search certificate",
		Args:    arguments(0, 1),
		RunE: a.served(func(s *session, args []string) error {
			request.Type = optional(args)
			schema, err := s.service.Schema(s.ctx, s.caller, request)
			if err != nil {
				return err
			}
			return s.result(schema, s.style.Schema(schema))
		}),
	}
	cmd.Flags().StringVar(&request.Search, "search", "", "list the types whose name or description has all of `WORDS`")
	cmd.Flags().BoolVar(&request.Required, "required", false, "leave out the attributes that need not be set")
	return cmd
}
