package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) tokenCommand() *cobra.Command {
	return group("token", "Manage the bearer tokens of a daemon's HTTP clients", "plangate token create ci",
		&cobra.Command{
			Use:     "create NAME",
			Short:   "Print a new token that acts as NAME; it is never shown again",
			Example: "plangate token create ci",
			Args:    arguments(1, 1),
			RunE:    a.direct((*session).createToken),
		},
		&cobra.Command{
			Use:     "revoke NAME",
			Short:   "End the token of NAME",
			Example: "plangate token revoke ci",
			Args:    arguments(1, 1),
			RunE:    a.direct((*session).revokeToken),
		},
		&cobra.Command{
			Use:     "list",
			Short:   "List the names of the tokens in force",
			Example: "plangate token list",
			Args:    arguments(0, 0),
			RunE:    a.direct((*session).listTokens),
		})
}

func (s *session) createToken(args []string) error {
	token, err := s.engine.CreateToken(s.ctx, s.caller, args[0])
	if err != nil {
		return err
	}
	return s.done(map[string]string{"name": args[0], "token": token}, "%s", token)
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
	rows := [][]string{{"NAME", "CREATED", "BY"}}
	for _, token := range tokens {
		rows = append(rows, []string{token.Name, render.Time(token.CreatedAt), token.CreatedBy})
	}
	return s.result(data, render.Table(rows))
}
