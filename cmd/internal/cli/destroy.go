package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) destroyCommand() *cobra.Command {
	request := engine.PlanRequest{Destroy: true}
	var autoApprove bool
	cmd := &cobra.Command{
		Use:     "destroy",
		Short:   "Delete every resource in the state",
		Example: "plangate destroy\nplangate destroy --only staging --auto-approve",
		Args:    arguments(0, 0),
		RunE:    a.served(func(s *session, _ []string) error { return s.planAndApply(request, autoApprove) }),
	}
	addApplyFlags(cmd.Flags(), a.planningFlags(&request), &request, &autoApprove)
	return cmd
}
