package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) validateCommand() *cobra.Command {
	var inputs engine.Inputs
	cmd := &cobra.Command{
		Use:     "validate",
		Short:   "Check the specification, with no provider and no state",
		Example: "plangate validate -t env=prod",
		Args:    arguments(0, 0),
		RunE: a.served(func(s *session, _ []string) error {
			validation, err := s.service.Validate(s.ctx, s.caller, inputs)
			if err != nil {
				return err
			}
			if !validation.Valid {
				return validation.Error
			}
			return s.result(validation, s.style.Validation(validation))
		}),
	}
	a.addInputFlags(cmd.Flags(), &inputs)
	return cmd
}
