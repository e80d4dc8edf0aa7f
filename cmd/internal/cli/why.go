package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) whyCommand() *cobra.Command {
	var request engine.WhyRequest
	cmd := &cobra.Command{
		Use:     "why ADDR...",
		Short:   "Explain why a plan changes or skips a resource",
		Example: "plangate why web\nplangate why conf.api --refresh=false --json",
		Args:    arguments(1, unlimited),
		RunE: a.served(func(s *session, args []string) error {
			request.Addrs = args
			caller, done := s.quietly()
			answers, err := s.service.Why(s.ctx, caller, request)
			done()
			if err != nil {
				return err
			}
			return s.result(whyObjects(answers), s.style.Why(answers))
		}),
	}
	a.addInputFlags(cmd.Flags(), &request.Inputs)
	addRefreshFlag(cmd.Flags(), &request.Refresh)
	return cmd
}

// whyObject is an answer as scripts read it, line by line: with one addr, and with found last.
type whyObject struct {
	Addr       string        `json:"addr"`
	Action     engine.Action `json:"action"`
	Reasons    []string      `json:"reasons"`
	Dependents []string      `json:"dependents"`
	engine.Difference
	Noted *engine.Difference `json:"noted,omitempty"`
	Found bool               `json:"found"`
}

func whyObjects(answers []engine.Answer) []whyObject {
	objects := make([]whyObject, len(answers))
	for i, answer := range answers {
		objects[i] = whyObject{
			Addr:       answer.Addr,
			Action:     answer.Action,
			Reasons:    orEmpty(answer.Reasons),
			Dependents: orEmpty(answer.Dependents),
			Difference: answer.Difference,
			Noted:      answer.Noted,
			Found:      answer.Found,
		}
	}
	return objects
}
