package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) rejectCommand() *cobra.Command {
	var options rulingOptions
	cmd := &cobra.Command{
		Use:     "reject PLAN_ID --reason TEXT",
		Short:   "Refuse a plan, and tell its author why",
		Example: "plangate reject plan-3f9a1c2e --reason 'keep the old key until Friday'",
		Args:    arguments(1, 1),
		RunE: a.served(func(s *session, args []string) error {
			if strings.TrimSpace(s.reason) == "" {
				return usageError(s.cmd, "reject needs --reason, which the plan's author will read")
			}
			review, err := s.service.Review(s.ctx, s.caller, args[0])
			if err != nil {
				return err
			}
			return s.reject(review, s.reason, options)
		}),
	}
	addKeyFlag(cmd, &options.key)
	return cmd
}

func (s *session) reject(review *engine.Review, reason string, options rulingOptions) error {
	ruling, err := s.sign(review, options.key, func(signer *engine.Signer) (engine.Ruling, error) {
		return review.Rejection(reason, signer)
	})
	if err != nil {
		return err
	}
	plan, err := s.service.Reject(s.ctx, s.caller, ruling)
	if err != nil {
		return err
	}
	return s.done(plan, "Rejected %s.", plan.PlanID)
}
