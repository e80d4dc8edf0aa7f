package state

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

// Policy is the policy that binds every door.
type Policy struct {
	Name  string    `json:"name"`
	Text  []byte    `json:"text"`
	Actor string    `json:"actor"`
	At    time.Time `json:"at"`
}

// Policy returns the stored policy, or nil.
func (tx *Tx) Policy() (*Policy, error) {
	policy, _, err := load[*Policy](tx, policyKey)
	return policy, err
}

// SetPolicy replaces the stored policy; nil removes it.
func (tx *Tx) SetPolicy(policy *Policy) error {
	if policy == nil {
		tx.kv.Delete(policyKey)
		return nil
	}
	return tx.put(policyKey, policy)
}

// Approver is a person whose signature counts. Key is a line of authorized_keys.
type Approver struct {
	Name  string    `json:"name"`
	Key   string    `json:"key"`
	Actor string    `json:"actor"`
	At    time.Time `json:"at"`
}

// Approvers returns the list, by name.
func (tx *Tx) Approvers() ([]Approver, error) { return loadAll[Approver](tx, approverPrefix) }

// PutApprover adds an approver, or replaces the one of that name.
func (tx *Tx) PutApprover(approver Approver) error {
	return tx.put(named(approverPrefix, approver.Name), approver)
}

// RemoveApprover removes an approver, or returns not_found.
func (tx *Tx) RemoveApprover(name string) error {
	key := named(approverPrefix, name)
	stored, err := tx.get(key)
	if err != nil {
		return err
	}
	if stored == nil {
		return fault.New(fault.NotFound, `Run "plangate approvers list" for the names.`,
			"there is no approver %q", name)
	}
	tx.kv.Delete(key)
	return nil
}

// Token describes a bearer token. Only a hash of the token itself is stored.
type Token struct {
	// Name is the actor that the bearer acts as.
	Name  string    `json:"name"`
	Actor string    `json:"actor"`
	At    time.Time `json:"at"`
}

// tokenMark starts every token, so that a scanner for leaked secrets can find one.
const tokenMark = "plangate_"

// LooksLikeToken reports whether text may be a token rather than a token's name.
func LooksLikeToken(text string) bool {
	rest, marked := strings.CutPrefix(text, tokenMark)
	return marked && len(rest) >= 2*len(rand.Text())
}

func tokenKey(secret string) string { return tokenPrefix + hashOf([]byte(secret)) }

// Tokens returns the tokens in force, by name.
func (tx *Tx) Tokens() ([]Token, error) {
	tokens, err := loadAll[Token](tx, tokenPrefix)
	slices.SortFunc(tokens, func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
	return tokens, err
}

// CreateToken returns a new token for a name that has none. It cannot be read again.
func (tx *Tx) CreateToken(name, creator string) (secret string, err error) {
	tokens, err := tx.Tokens()
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(tokens, func(t Token) bool { return t.Name == name }) {
		return "", fault.New(fault.InvalidArgument,
			`Choose another name, or run "plangate token revoke" on this one first.`,
			"there is a token named %q already", name)
	}
	secret = tokenMark + rand.Text() + rand.Text()
	return secret, tx.put(tokenKey(secret), Token{Name: name, Actor: creator, At: tx.Now()})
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

// FindToken returns the token that a bearer presents, or nil.
func (tx *Tx) FindToken(secret string) (*Token, error) {
	token, _, err := load[*Token](tx, tokenKey(secret))
	return token, err
}
