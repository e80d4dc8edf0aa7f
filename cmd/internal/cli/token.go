package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) tokenCommand() *cobra.Command {
	return group("token", "Manage the bearer tokens of a daemon's HTTP clients", "plangate token create ci",
		a.tokenCreateCommand(),
		&cobra.Command{
			Use:     "revoke NAME",
			Short:   "End the token of NAME",
			Example: "plangate token revoke ci",
			Args:    arguments(1, 1),
			RunE:    a.direct((*session).revokeToken),
		},
		&cobra.Command{
			Use:     "list",
			Short:   "List the tokens, with their limits",
			Example: "plangate token list",
			Args:    arguments(0, 0),
			RunE:    a.direct((*session).listTokens),
		})
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var request engine.TokenRequest
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Print a new token that acts as NAME; it is never shown again",
		Example: "plangate token create ci\nplangate token create dashboard --read-only --ttl 90d",
		Args:    arguments(1, 1),
		RunE: a.direct(func(s *session, args []string) error {
			request.Name = args[0]
			token, err := s.engine.IssueToken(s.ctx, s.caller, request)
			if err != nil {
				return err
			}
			return s.done(map[string]string{"name": request.Name, "token": token}, "%s", token)
		}),
	}
	cmd.Flags().BoolVar(&request.ReadOnly, "read-only", false, "keep the bearer to the read-only tools and the metrics")
	cmd.Flags().Var((*durationValue)(&request.TTL), "ttl", "let the token expire after `DURATION`")
	return cmd
}

func (s *session) revokeToken(args []string) error {
	if err := s.engine.RevokeToken(s.ctx, s.caller, args[0]); err != nil {
		return err
	}
	return s.done(map[string]string{"revoked": args[0]}, "Revoked the token of %s.", args[0])
}

func (s *session) listTokens([]string) error {
	tokens, err := s.engine.Tokens(s.ctx, s.caller)
	if err != nil {
		return err
	}
	data := map[string][]engine.Token{"tokens": orEmpty(tokens)}
	if len(tokens) == 0 {
		return s.done(data, "No tokens.")
	}
	rows := [][]string{{"NAME", "CREATED", "BY", "ACCESS", "EXPIRES"}}
	for _, token := range tokens {
		access := "full"
		if token.ReadOnly {
			access = "read-only"
		}
		created := render.Time(token.CreatedAt)
		rows = append(rows, []string{token.Name, created, token.CreatedBy, access, s.expiry(token)})
	}
	return s.result(data, render.Table(rows))
}

func (s *session) expiry(token engine.Token) string {
	switch {
	case token.ExpiresAt.IsZero():
		return "never"
	case token.ExpiresAt.After(s.style.Now):
		return render.Time(token.ExpiresAt)
	default:
		return render.Time(token.ExpiresAt) + " [expired]"
	}
}
