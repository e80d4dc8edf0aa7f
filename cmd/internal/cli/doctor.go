package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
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
				findings[i].Message = s.rename(finding.Message)
				findings[i].Next = s.rename(finding.Next)
			}
			data := map[string][]engine.Finding{"findings": findings}
			if err := s.result(data, s.style.Findings(findings)); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f engine.Finding) bool { return f.Health == engine.HealthFailed }) {
				return exitFailed
			}
			return nil
		}),
	}
	a.addVariableFlags(cmd.Flags())
	return cmd
}
