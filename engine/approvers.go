package engine

import (
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/state"
)

// Approver is a person whose signature counts.
type Approver struct {
	Name string `json:"name"`
	// Key is the public key as in authorized_keys, and Fingerprint is as "ssh-keygen -l" prints it.
	Key         string    `json:"key"`
	Fingerprint string    `json:"fingerprint"`
	AddedBy     string    `json:"added_by"`
	AddedAt     time.Time `json:"added_at"`
}

func approverOf(stored state.Approver) Approver {
	return Approver{
		Name: stored.Name, Key: stored.Key, Fingerprint: plans.Fingerprint(stored),
		AddedBy: stored.Actor, AddedAt: stored.At,
	}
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
	return new(approverOf(added)), nil
}

// RemoveApprover takes a person off the list. Their approvals stop counting at once.
func (e *Engine) RemoveApprover(ctx context.Context, caller Caller, name string) error {
	act := operatorAct{name: "approvers remove", doing: "removing an approver"}
	return e.operate(ctx, caller, act, map[string]string{"name": name}, func(c *state.Call) error {
		return c.Commit(ctx, func(tx *state.Tx) error { return tx.RemoveApprover(name) })
	})
}

// Approvers returns the list, by name.
func (e *Engine) Approvers(ctx context.Context, caller Caller) (approvers []Approver, err error) {
	act := operatorAct{name: "approvers list", doing: "listing the approvers"}
	err = e.operate(ctx, caller, act, nil, func(c *state.Call) error {
		return c.Store.View(ctx, func(tx *state.Tx) error {
			listed, err := tx.Approvers()
			approvers = make([]Approver, len(listed))
			for i, stored := range listed {
				approvers[i] = approverOf(stored)
			}
			return err
		})
	})
	return approvers, err
}
