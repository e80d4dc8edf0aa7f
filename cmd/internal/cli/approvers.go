package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/cmd/internal/server/web"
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
		a.inviteCommand(),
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

func (a *app) inviteCommand() *cobra.Command {
	request := engine.InviteRequest{TTL: 24 * time.Hour}
	cmd := &cobra.Command{
		Use:     "invite NAME",
		Short:   "Print a one-time link at which a person enrols a passkey, to approve in a browser",
		Example: "plangate approvers invite alice",
		Args:    arguments(1, 1),
		RunE: a.direct(func(s *session, args []string) error {
			request.Name = args[0]
			return s.inviteApprover(request)
		}),
	}
	cmd.Flags().Var((*durationValue)(&request.TTL), "ttl", "let the link expire after `DURATION`")
	cmd.Flags().StringVar(&request.Site, "public-url", "",
		"link to the review pages at `URL` (default: where a running server has them)")
	return cmd
}

func (s *session) inviteApprover(request engine.InviteRequest) (err error) {
	if request.Site != "" {
		request.Site, err = web.ParseOrigin(request.Site)
		if err != nil {
			return err
		}
	}
	invitation, err := s.engine.InviteApprover(s.ctx, s.caller, request)
	if err != nil {
		return err
	}
	return s.result(invitation, fmt.Sprintf(
		"%s\n\nGive this link to %s alone: whoever opens it can approve in that name. It works once, until %s.\n",
		invitation.Link, invitation.Name, render.Time(invitation.ExpiresAt)))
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
		key := approver.Fingerprint
		if approver.Origin != "" {
			key = "passkey at " + approver.Origin
		}
		rows = append(rows, []string{approver.Name, key, render.Time(approver.AddedAt), approver.AddedBy})
	}
	return s.result(data, render.Table(rows))
}
