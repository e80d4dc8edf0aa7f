package gate

import (
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

// Authenticate returns the token in force that a bearer presents, or a forbidden error.
func Authenticate(tx *state.Tx, secret string) (state.Token, error) {
	const next = `Ask an operator for a token from "plangate token create NAME".`
	token, err := tx.FindToken(secret)
	switch {
	case err != nil:
		return state.Token{}, err
	case token == nil:
		return state.Token{}, fault.New(fault.Forbidden, next, "the bearer token is missing, unknown or revoked")
	case token.Expired(tx.Now()):
		expired := fault.New(fault.Forbidden, next,
			"the bearer token expired at %s", token.Expires.UTC().Format(time.RFC3339))
		return state.Token{}, expired.With(fault.Details{Actor: token.Name})
	}
	return *token, nil
}
