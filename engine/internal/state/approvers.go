package state

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

// Approver is a person whose signature counts.
type Approver struct {
	Name string `json:"name"`
	// Key is a line of authorized_keys, or empty for a person who has only passkeys.
	// A program that knows no passkeys then finds the list damaged, and so accepts no approval at all.
	Key      string    `json:"key"`
	Passkeys []Passkey `json:"passkeys,omitempty"`
	Actor    string    `json:"actor"`
	At       time.Time `json:"at"`
}

// Passkey is the public half of a WebAuthn credential.
type Passkey struct {
	ID []byte `json:"id"`
	// PublicKey is in COSE's encoding.
	PublicKey []byte `json:"public_key"`
	// Origin is the site at which it was enrolled. Only what it signs there counts.
	Origin string `json:"origin"`
	// Actor gave the invitation.
	Actor string    `json:"actor"`
	At    time.Time `json:"at"`
}

// Approvers returns the list, by name.
func (tx *Tx) Approvers() ([]Approver, error) { return loadAll[Approver](tx, approverPrefix) }

// PutApprover adds an approver, or replaces the one of that name.
func (tx *Tx) PutApprover(approver Approver) error {
	return tx.put(named(approverPrefix, approver.Name), approver)
}

// RemoveApprover removes an approver and any invitation in their name, or returns not_found.
func (tx *Tx) RemoveApprover(name string) error {
	key := named(approverPrefix, name)
	stored, err := tx.get(key)
	if err != nil {
		return err
	}
	invited, err := tx.DropInvitations(name)
	if err != nil {
		return err
	}
	if stored == nil && !invited {
		return fault.New(fault.NotFound, `Run "plangate approvers list" for the names.`,
			"there is no approver %q", name)
	}
	tx.kv.Delete(key)
	return nil
}

// Invitation lets its bearer enrol one passkey. Only a hash of its secret is stored.
type Invitation struct {
	// Name is the approver's, and Actor that of the operator who invited them.
	Name    string    `json:"name"`
	Actor   string    `json:"actor"`
	Expires time.Time `json:"expires"`
}

func invitationKey(secret string) string { return invitationPrefix + hashOf([]byte(secret)) }

// Invite stores an invitation in place of any earlier one for that name, and returns its secret.
func (tx *Tx) Invite(invitation Invitation) (secret string, err error) {
	if _, err := tx.DropInvitations(invitation.Name); err != nil {
		return "", err
	}
	secret = rand.Text() + rand.Text()
	return secret, tx.put(invitationKey(secret), invitation)
}

// FindInvitation returns the invitation that has a secret, which may have expired, or nil.
func (tx *Tx) FindInvitation(secret string) (*Invitation, error) {
	invitation, _, err := load[*Invitation](tx, invitationKey(secret))
	return invitation, err
}

// DropInvitations removes the invitations in a name, and reports whether there was one.
func (tx *Tx) DropInvitations(name string) (dropped bool, err error) {
	err = kv.Each(tx.kv, kv.Range{Prefix: invitationPrefix}, func(pair kv.Pair) (bool, error) {
		invitation, err := decode[Invitation](tx, pair)
		if err == nil && strings.EqualFold(invitation.Name, name) {
			tx.kv.Delete(pair.Key)
			dropped = true
		}
		return true, err
	})
	return dropped, err
}
