package state

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

// Token describes a bearer token. Only a hash of the token itself is stored.
type Token struct {
	// Name is the actor that the bearer acts as.
	Name  string    `json:"name"`
	Actor string    `json:"actor"`
	At    time.Time `json:"at"`

	ReadOnly bool `json:"read_only,omitempty"`
	// Expires is zero for a token that lasts until it is revoked.
	Expires time.Time `json:"expires,omitzero"`
}

// Expired reports whether the token's time has run out.
func (t Token) Expired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

// tokenMark starts every token, so that a scanner for leaked secrets can find one.
const tokenMark = "plangate_"

// LooksLikeToken reports whether text may be a token rather than a token's name.
func LooksLikeToken(text string) bool {
	rest, marked := strings.CutPrefix(text, tokenMark)
	return marked && len(rest) >= 2*len(rand.Text())
}

func tokenKey(secret string) string { return tokenPrefix + hashOf([]byte(secret)) }

// limitedTokenKey is for a token that is read-only or expires. A program that knows of neither limit
// can list and revoke it there, but never finds it for a bearer.
func limitedTokenKey(secret string) string { return tokenPrefix + "limited/" + hashOf([]byte(secret)) }

// Tokens returns the tokens that are not revoked, by name.
func (tx *Tx) Tokens() ([]Token, error) {
	tokens, err := loadAll[Token](tx, tokenPrefix)
	slices.SortFunc(tokens, func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
	return tokens, err
}

// CreateToken stores a token for a name that has none in force, and returns its secret. That cannot be read again.
func (tx *Tx) CreateToken(token Token) (secret string, err error) {
	tokens, err := tx.Tokens()
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(tokens, func(t Token) bool { return t.Name == token.Name }); i >= 0 {
		if !tokens[i].Expired(tx.Now()) {
			return "", fault.New(fault.InvalidArgument,
				`Choose another name, or run "plangate token revoke" on this one first.`,
				"there is a token named %q already", token.Name)
		}
		if err := tx.RevokeToken(token.Name); err != nil {
			return "", err
		}
	}
	token.At = tx.Now()
	secret = tokenMark + rand.Text() + rand.Text()
	if token.ReadOnly || !token.Expires.IsZero() {
		return secret, tx.put(limitedTokenKey(secret), token)
	}
	return secret, tx.put(tokenKey(secret), token)
}

// RevokeToken removes a name's token, or returns not_found.
func (tx *Tx) RevokeToken(name string) error {
	revoked := false
	err := kv.Each(tx.kv, kv.Range{Prefix: tokenPrefix}, func(pair kv.Pair) (bool, error) {
		token, err := decode[Token](tx, pair)
		revoked = err == nil && token.Name == name
		if revoked {
			tx.kv.Delete(pair.Key)
		}
		return !revoked, err
	})
	if err == nil && !revoked {
		return fault.New(fault.NotFound, `Run "plangate token list" for the names.`, "there is no token named %q", name)
	}
	return err
}

// FindToken returns the token that a bearer presents, which may have expired, or nil.
func (tx *Tx) FindToken(secret string) (*Token, error) {
	token, found, err := load[*Token](tx, tokenKey(secret))
	if err == nil && !found {
		token, _, err = load[*Token](tx, limitedTokenKey(secret))
	}
	return token, err
}
