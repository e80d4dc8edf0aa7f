package engine

import (
	"context"
	"regexp"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

var tokenName = regexp.MustCompile(`^[\pL\pN][\pL\pN._:@/+-]{0,127}$`)

// Token describes a bearer token. The token itself is stored only as a hash.
type Token struct {
	// Name is the actor that the bearer acts as.
	Name      string    `json:"name"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

// CreateToken returns a new token for the actor of that name. The caller must be direct.
func (e *Engine) CreateToken(ctx context.Context, caller Caller, name string) (string, error) {
	var token string
	act := operatorAct{name: "token create"}
	err := e.operate(ctx, caller, act, map[string]string{"name": name}, func(c *state.Call) error {
		if err := checkTokenName(name); err != nil {
			return err
		}
		return c.Commit(ctx, func(tx *state.Tx) (err error) {
			token, err = tx.CreateToken(name, caller.Actor)
			return err
		})
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

func checkTokenName(name string) error {
	if tokenName.MatchString(name) {
		return nil
	}
	return fault.New(fault.InvalidArgument, "Use up to 128 letters, digits and . _ : @ / + -, starting with a letter or digit.",
		"%q cannot name a token", name)
}

// RevokeToken ends the token of that name, from the next request on. The caller must be direct.
func (e *Engine) RevokeToken(ctx context.Context, caller Caller, name string) error {
	if state.LooksLikeToken(name) { // It would go into the error and the transcript.
		return fault.New(fault.InvalidArgument, `Run "plangate token list" for the names.`, "give the token's name, not the token")
	}
	act := operatorAct{name: "token revoke"}
	return e.operate(ctx, caller, act, map[string]string{"name": name}, func(c *state.Call) error {
		return c.Commit(ctx, func(tx *state.Tx) error { return tx.RevokeToken(name) })
	})
}

// Tokens lists the tokens in force, by name. The caller must be direct.
func (e *Engine) Tokens(ctx context.Context, caller Caller) ([]Token, error) {
	var stored []state.Token
	act := operatorAct{name: "token list"}
	err := e.operate(ctx, caller, act, nil, func(c *state.Call) error {
		return c.Store.View(ctx, func(tx *state.Tx) (err error) {
			stored, err = tx.Tokens()
			return err
		})
	})
	tokens := make([]Token, len(stored))
	for i, token := range stored {
		tokens[i] = Token{Name: token.Name, CreatedBy: token.Actor, CreatedAt: token.At}
	}
	return tokens, err
}

// Authenticate returns the actor that a bearer token names, or a forbidden error.
// It writes nothing, so strangers cannot fill the transcript.
func (e *Engine) Authenticate(ctx context.Context, token string) (string, error) {
	store, err := e.states.Open(ctx)
	var found *state.Token
	if err == nil {
		err = store.View(ctx, func(tx *state.Tx) (err error) {
			found, err = tx.FindToken(token)
			return err
		})
	}
	if err != nil {
		return "", fault.From(err, fault.StateError)
	}
	if found == nil {
		return "", fault.New(fault.Forbidden, `Ask an operator for a token from "plangate token create NAME".`,
			"the bearer token is missing, unknown or revoked")
	}
	return found.Name, nil
}
