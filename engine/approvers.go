package engine

import (
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/state"
)

// Approver is one key of a person whose signature counts.
type Approver struct {
	Name string `json:"name"`
	// Key is an SSH public key as in authorized_keys, and Fingerprint is as "ssh-keygen -l" prints it.
	// A passkey has no Key, and its Fingerprint starts with "passkey:".
	Key         string `json:"key"`
	Fingerprint string `json:"fingerprint"`
	// Origin is the address of the review pages at which a passkey works.
	Origin  string    `json:"origin,omitempty"`
	AddedBy string    `json:"added_by"`
	AddedAt time.Time `json:"added_at"`
}

// keysOf lists a person's SSH key, and then their passkeys.
func keysOf(stored state.Approver) (keys []Approver) {
	if stored.Key != "" || len(stored.Passkeys) == 0 {
		keys = append(keys, Approver{
			Name: stored.Name, Key: stored.Key, Fingerprint: plans.Fingerprint(stored),
			AddedBy: stored.Actor, AddedAt: stored.At,
		})
	}
	for _, passkey := range stored.Passkeys {
		keys = append(keys, Approver{
			Name: stored.Name, Fingerprint: plans.PasskeyFingerprint(passkey.ID), Origin: passkey.Origin,
			AddedBy: passkey.Actor, AddedAt: passkey.At,
		})
	}
	return keys
}

// AddApprover lists a person with the content of their .pub file. From then on only signatures count.
func (e *Engine) AddApprover(ctx context.Context, caller Caller, name string, publicKey []byte) (*Approver, error) {
	var added state.Approver
	act := operatorAct{name: "approvers add", doing: "adding an approver"}
	err := e.operate(ctx, caller, act, map[string]string{"name": name}, func(c *state.Call) (err error) {
		added, err = plans.NewApprover(name, publicKey)
		if err != nil {
			return err
		}
		c.Entry.Message = plans.Fingerprint(added)
		return c.Commit(ctx, func(tx *state.Tx) error {
			added.Actor = caller.Actor
			added.At = tx.Now()
			return plans.AddApprover(tx, added)
		})
	})
	if err != nil {
		return nil, err
	}
	return &keysOf(added)[0], nil
}

// RemoveApprover takes a person off the list, or withdraws their invitation. Their approvals stop counting at once.
func (e *Engine) RemoveApprover(ctx context.Context, caller Caller, name string) error {
	act := operatorAct{name: "approvers remove", doing: "removing an approver"}
	return e.operate(ctx, caller, act, map[string]string{"name": name}, func(c *state.Call) error {
		return c.Commit(ctx, func(tx *state.Tx) error { return tx.RemoveApprover(name) })
	})
}

// Approvers returns every listed key, by name.
func (e *Engine) Approvers(ctx context.Context, caller Caller) (approvers []Approver, err error) {
	act := operatorAct{name: "approvers list", doing: "listing the approvers"}
	err = e.operate(ctx, caller, act, nil, func(c *state.Call) error {
		return c.Store.View(ctx, func(tx *state.Tx) error {
			listed, err := tx.Approvers()
			approvers = []Approver{}
			for _, stored := range listed {
				approvers = append(approvers, keysOf(stored)...)
			}
			return err
		})
	})
	return approvers, err
}
