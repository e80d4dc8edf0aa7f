package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Check the root, providers, state, policy and approvers",
		Example: "plangate doctor --policy policy.cue",
		Args:    arguments(0, 0),
		RunE: a.direct(func(s *session, _ []string) error {
			findings, err := s.engine.Doctor(s.ctx, s.caller)
			if err != nil {
				return err
			}
			for i, finding := range findings {
				findings[i].Message, findings[i].Next = s.rename(finding.Message), s.rename(finding.Next)
			}
			if err := s.result(map[string][]engine.Finding{"findings": findings}, s.style.Findings(findings)); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f engine.Finding) bool { return f.Health == engine.HealthFailed }) {
				return exitFailed
			}
			return nil
		}),
	}
}
