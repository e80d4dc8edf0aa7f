package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) approversCommand() *cobra.Command {
	return group("approvers", "Manage the people whose signatures approve plans",
		"plangate approvers add alice ~/.ssh/id_ed25519.pub",
		&cobra.Command{
			Use:     "add NAME PUBKEY_FILE",
			Short:   "List a person's SSH public key; from then on only signed approvals count",
			Example: "plangate approvers add alice ~/.ssh/id_ed25519.pub",
			Args:    arguments(2, 2),
			RunE:    a.direct((*session).addApprover),
		},
		&cobra.Command{
			Use:     "remove NAME",
			Short:   "Take a person off the list; their approvals stop counting",
			Example: "plangate approvers remove alice",
			Args:    arguments(1, 1),
			RunE:    a.direct((*session).removeApprover),
		},
		&cobra.Command{
			Use:     "list",
			Short:   "List the approvers and their keys",
			Example: "plangate approvers list",
			Args:    arguments(0, 0),
			RunE:    a.direct((*session).listApprovers),
		})
}

func (s *session) addApprover(args []string) error {
	key, err := s.readFile(args[1])
	if err != nil {
		return err
	}
	approver, err := s.engine.AddApprover(s.ctx, s.caller, args[0], key)
	if err != nil {
		return fmt.Errorf("%s: %w", args[1], err)
	}
	return s.done(approver, "Added the approver %s (%s).", approver.Name, approver.Fingerprint)
}

func (s *session) removeApprover(args []string) error {
	if err := s.engine.RemoveApprover(s.ctx, s.caller, args[0]); err != nil {
		return err
	}
	left, err := s.engine.Approvers(s.ctx, s.caller)
	if err != nil {
		return err
	}
	warning := ""
	if len(left) == 0 {
		warning = " " + noApprovers
	}
	return s.done(map[string]string{"removed": args[0]}, "Removed the approver %s.%s", args[0], warning)
}

const noApprovers = "No approvers are listed: anyone with direct access to the state can approve, unsigned."

func (s *session) listApprovers([]string) error {
	approvers, err := s.engine.Approvers(s.ctx, s.caller)
	if err != nil {
		return err
	}
	data := map[string][]engine.Approver{"approvers": orEmpty(approvers)}
	if len(approvers) == 0 {
		return s.done(data, noApprovers)
	}
	rows := [][]string{{"NAME", "KEY", "ADDED", "BY"}}
	for _, approver := range approvers {
		added := render.Time(approver.AddedAt)
		rows = append(rows, []string{approver.Name, approver.Fingerprint, added, approver.AddedBy})
	}
	return s.result(data, render.Table(rows))
}
