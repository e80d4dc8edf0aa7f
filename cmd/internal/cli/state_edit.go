package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) stateRemoveCommand() *cobra.Command {
	return a.editsState(&cobra.Command{
		Use:     "rm ADDR...",
		Short:   "Forget resources, and leave their objects as they are",
		Example: "plangate state rm db.role\nplangate state rm legacy --dry-run",
		Args:    arguments(1, unlimited),
	}, func(s *session, args []string) (*engine.Document, error) {
		return s.engine.PlanRemove(s.ctx, s.caller, engine.RemoveRequest{Addrs: args, Reason: s.reason})
	})
}

func (a *app) stateMoveCommand() *cobra.Command {
	return a.editsState(&cobra.Command{
		Use:     "mv OLD NEW",
		Short:   "Give a resource, or a group of them, another address",
		Example: "plangate state mv web site",
		Args:    arguments(2, 2),
	}, func(s *session, args []string) (*engine.Document, error) {
		return s.engine.PlanMove(s.ctx, s.caller, engine.RenameRequest{Old: args[0], New: args[1], Reason: s.reason})
	})
}

func (a *app) stateReplaceProviderCommand() *cobra.Command {
	return a.editsState(&cobra.Command{
		Use:     "replace-provider OLD NEW",
		Short:   "Hand the resources of one provider to another",
		Example: "plangate state replace-provider hashicorp/random registry.example.com/acme/random",
		Args:    arguments(2, 2),
	}, func(s *session, args []string) (*engine.Document, error) {
		request := engine.RenameRequest{Old: args[0], New: args[1], Reason: s.reason}
		return s.engine.PlanReplaceProvider(s.ctx, s.caller, request)
	})
}

// editsState completes a command that makes a plan from its arguments, shows it, and applies it at once.
func (a *app) editsState(cmd *cobra.Command, plan func(*session, []string) (*engine.Document, error)) *cobra.Command {
	dryRun := cmd.Flags().Bool("dry-run", false, "show and store the plan, and do not apply it")
	cmd.Flags().Bool("auto-approve", false, "accepted as in OpenTofu; the command never asks")
	cmd.RunE = a.direct(func(s *session, args []string) error {
		doc, err := plan(s, args)
		if err != nil {
			return err
		}
		s.renamed(doc)
		if *dryRun || engine.Denial(doc) != nil {
			return s.printPlan(doc, "")
		}
		if !s.json {
			if err := s.print(s.style.Plan(doc)); err != nil {
				return err
			}
			fmt.Fprintln(s.stderr)
		}
		return s.apply(engine.ApplyRequest{PlanID: doc.PlanID}, doc.PlanID)
	})
	return cmd
}
