package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) plansCommand() *cobra.Command {
	var all, watch bool
	request := engine.ListPlansRequest{Status: engine.StatusNeedsApproval}
	cmd := &cobra.Command{
		Use:     "plans",
		Short:   "List the plans that wait for approval",
		Example: "plangate plans\nplangate plans --watch\nplangate plans --status ready",
		Args:    arguments(0, 0),
		RunE: a.served(func(s *session, _ []string) error {
			if watch {
				return s.watchPlans()
			}
			if all {
				request.Status = ""
			}
			plans, err := s.service.ListPlans(s.ctx, s.caller, request)
			if err != nil {
				return err
			}
			data := map[string][]engine.PlanListing{"plans": orEmpty(plans)}
			switch {
			case len(plans) > 0:
				return s.result(data, s.style.Plans(plans))
			case request.Status == engine.StatusNeedsApproval:
				return s.done(data, "%s", noneWaiting)
			default:
				return s.done(data, "No such plans.")
			}
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "list stored plans of every status")
	cmd.Flags().StringVar((*string)(&request.Status), "status", string(request.Status),
		"list the plans that have `STATUS`")
	cmd.Flags().Var((*countValue)(&request.Limit), "limit", "list only the newest `N`")
	cmd.Flags().BoolVar(&watch, "watch", false, "keep running, and print each plan as it starts to wait")
	cmd.MarkFlagsMutuallyExclusive("all", "status", "watch")
	cmd.MarkFlagsMutuallyExclusive("limit", "watch")
	return cmd
}

const noneWaiting = "No plans are waiting for approval."
