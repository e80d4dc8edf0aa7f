package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) planCommand() *cobra.Command {
	var request engine.PlanRequest
	var detailed bool
	cmd := &cobra.Command{
		Use:     "plan",
		Short:   "Show what an apply would change",
		Example: "plangate plan\nplangate plan --out change.plan --policy policy.cue --reason 'build 42'",
		Args:    arguments(0, 0),
		RunE: a.served(func(s *session, _ []string) error {
			doc, err := s.plan(request, nil)
			if err != nil {
				return err
			}
			if err := s.printPlan(doc, request.Out); err != nil {
				return err
			}
			if detailed && len(doc.Changes) > 0 {
				return exitDiffers
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.AddFlagSet(a.planningFlags(&request))
	addOnlyFlag(flags, &request.Only)
	addSensitiveFlag(flags, &request.ShowSensitive)
	flags.StringVar(&request.Out, "out", "", "save the plan to `FILE`")
	flags.Var((*durationValue)(&request.Reserve), "reserve", "reserve the plan's resources for `DURATION`")
	flags.BoolVar(&detailed, "detailed-exitcode", false, "exit with 2 if the plan has changes")
	return cmd
}

// plan makes a plan. Its events go to receive, or without one to standard error.
func (s *session) plan(request engine.PlanRequest, receive func(engine.Event)) (*engine.Document, error) {
	if receive == nil {
		progress := s.progress()
		defer progress.Close()
		receive = progress.Show
	}
	request.Reason = s.reason
	doc, err := s.service.Plan(s.ctx, s.reporting(receive), request)
	return s.renamed(doc), err
}

// renamed spells the program, in the advice that a plan carries, as it was invoked.
func (s *session) renamed(doc *engine.Document) *engine.Document {
	if doc != nil {
		doc.Next = s.rename(doc.Next)
		for i, warning := range doc.Warnings {
			doc.Warnings[i] = s.rename(warning)
		}
	}
	return doc
}

// printPlan prints a new plan, and then returns its denial if it was denied. out is the file that it was saved to.
func (s *session) printPlan(doc *engine.Document, out string) error {
	denial := engine.Denial(doc)
	if s.json {
		return cmp.Or(s.printJSON(doc), denial)
	}
	text := s.style.Plan(doc)
	if denial == nil {
		text += s.style.Verdict(doc)
	}
	if denial == nil && out != "" {
		text += s.style.Saved(out)
	}
	if err := s.print(text); err != nil {
		return err
	}
	return denial
}
