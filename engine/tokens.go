package engine

import (
	"context"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

var tokenName = regexp.MustCompile(`^[\pL\pN][\pL\pN._:@/+-]*$`)

// Token describes a bearer token. The token itself is stored only as a hash.
type Token struct {
	// Name is the actor that the bearer acts as.
	Name      string    `json:"name"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	ReadOnly  bool      `json:"read_only,omitempty"`
	// ExpiresAt is zero for a token that lasts until it is revoked.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// TokenRequest asks for a token.
type TokenRequest struct {
	// Name is the actor that the bearer acts as.
	Name string `json:"name"`
	// ReadOnly keeps the bearer to the read-only tools.
	ReadOnly bool `json:"read_only,omitempty"`
	// TTL, if not zero, is how long the token lasts.
	TTL time.Duration `json:"ttl,omitempty"`
}

// CreateToken is [Engine.IssueToken] for a full token that does not expire.
func (e *Engine) CreateToken(ctx context.Context, caller Caller, name string) (string, error) {
	return e.IssueToken(ctx, caller, TokenRequest{Name: name})
}

// IssueToken returns a new token. It takes the place of an expired one of that name. The caller must be direct.
func (e *Engine) IssueToken(ctx context.Context, caller Caller, request TokenRequest) (string, error) {
	var secret string
	act := operatorAct{name: "token create"}
	err := e.operate(ctx, caller, act, request, func(c *state.Call) error {
		if err := checkTokenName(request.Name); err != nil {
			return err
		}
		if request.TTL < 0 {
			return fault.New(fault.InvalidArgument, "Give a positive duration.", "a token cannot expire in the past")
		}
		return c.Commit(ctx, func(tx *state.Tx) (err error) {
			token := state.Token{Name: request.Name, Actor: caller.Actor, ReadOnly: request.ReadOnly}
			if request.TTL > 0 {
				token.Expires = tx.Now().Add(request.TTL)
			}
			secret, err = tx.CreateToken(token)
			return err
		})
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

func checkTokenName(name string) error {
	if tokenName.MatchString(name) && utf8.RuneCountInString(name) <= 128 {
		return nil
	}
	return fault.New(fault.InvalidArgument,
		"Use up to 128 letters, digits and . _ : @ / + -, starting with a letter or digit.",
		"%q cannot name a token", name)
}

// RevokeToken ends the token of that name, from the next request on. The caller must be direct.
func (e *Engine) RevokeToken(ctx context.Context, caller Caller, name string) error {
	if state.LooksLikeToken(name) { // It would go into the error and the transcript.
		return fault.New(fault.InvalidArgument, `Run "plangate token list" for the names.`,
			"give the token's name, not the token")
	}
	act := operatorAct{name: "token revoke"}
	return e.operate(ctx, caller, act, map[string]string{"name": name}, func(c *state.Call) error {
		return c.Commit(ctx, func(tx *state.Tx) error { return tx.RevokeToken(name) })
	})
}

// Tokens lists the tokens that are not revoked, by name. The caller must be direct.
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
		tokens[i] = Token{
			Name: token.Name, CreatedBy: token.Actor, CreatedAt: token.At,
			ReadOnly: token.ReadOnly, ExpiresAt: token.Expires,
		}
	}
	return tokens, err
}

// Bearer returns the caller that presents a token, or a forbidden error.
// It writes nothing, so strangers cannot fill the transcript.
func (e *Engine) Bearer(ctx context.Context, token string) (Caller, error) {
	var found state.Token
	err := e.view(ctx, func(tx *state.Tx) (err error) {
		found, err = gate.Authenticate(tx, token)
		return err
	})
	if err != nil {
		return Caller{}, err
	}
	return Caller{Actor: found.Name, ReadOnly: found.ReadOnly}, nil
}

// Authenticate returns the actor that a full token names, or a forbidden error.
// It refuses a read-only token, whose limit a name alone would lose; use [Engine.Bearer] for those.
func (e *Engine) Authenticate(ctx context.Context, token string) (string, error) {
	caller, err := e.Bearer(ctx, token)
	if err != nil {
		return "", err
	}
	if err := caller.atGate().CheckAct("this server"); err != nil {
		return "", err
	}
	return caller.Actor, nil
}
