package engine

import (
	"context"
	"path/filepath"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/policy"
)

// StoredPolicy is the policy that the state holds, which binds every door.
type StoredPolicy struct {
	Name   string    `json:"name"`
	Digest string    `json:"digest"`
	Text   string    `json:"text"`
	SetBy  string    `json:"set_by"`
	SetAt  time.Time `json:"set_at"`
}

func storedPolicyOf(p *state.Policy) *StoredPolicy {
	if p == nil {
		return nil
	}
	return &StoredPolicy{Name: p.Name, Digest: policy.Digest(p.Text), Text: string(p.Text), SetBy: p.Actor, SetAt: p.At}
}

func (e *Engine) loadPolicies(files ...string) ([]judge.Policy, error) {
	return judge.Files{Dir: e.Root(), Names: files}.Load(nil)
}

// SetPolicy checks the policy in a file, and stores it in place of the one before.
func (e *Engine) SetPolicy(ctx context.Context, caller Caller, file string) (stored *StoredPolicy, err error) {
	act := operatorAct{name: "policy set", doing: "setting the policy"}
	err = e.operate(ctx, caller, act, map[string]string{"file": file}, func(c *state.Call) error {
		c.Wanted = true
		loaded, err := e.loadPolicies(file)
		if err != nil {
			return err
		}
		if _, err := e.gate.Judge.Permit(ctx, loaded); err != nil {
			return err
		}
		c.Entry.Message = loaded[0].Digest
		return c.Commit(ctx, func(tx *state.Tx) error {
			p := &state.Policy{Name: filepath.Base(file), Text: loaded[0].Text, Actor: caller.Actor, At: tx.Now()}
			stored = storedPolicyOf(p)
			return tx.SetPolicy(p)
		})
	})
	return stored, err
}

// UnsetPolicy removes the stored policy.
func (e *Engine) UnsetPolicy(ctx context.Context, caller Caller) error {
	act := operatorAct{name: "policy unset", doing: "removing the policy"}
	return e.operate(ctx, caller, act, nil, func(c *state.Call) error {
		return c.Commit(ctx, func(tx *state.Tx) error { return tx.SetPolicy(nil) })
	})
}

// Policy returns the stored policy, or nil if there is none.
func (e *Engine) Policy(ctx context.Context, caller Caller) (stored *StoredPolicy, err error) {
	act := operatorAct{name: "policy show", doing: "showing the policy"}
	err = e.operate(ctx, caller, act, nil, func(c *state.Call) error {
		return c.Store.View(ctx, func(tx *state.Tx) error {
			p, err := tx.Policy()
			stored = storedPolicyOf(p)
			return err
		})
	})
	return stored, err
}

// CheckPolicies returns policy_invalid if a policy file is wrong whatever the plan. It needs no state.
func (e *Engine) CheckPolicies(ctx context.Context, files []string) error {
	policies, err := e.loadPolicies(files...)
	if err == nil {
		_, err = e.gate.Judge.Permit(ctx, policies)
	}
	return err
}

// PolicyWarnings says which of the policy files are empty. A file that cannot be read is refused where it is used.
func (e *Engine) PolicyWarnings(files ...string) []string {
	policies, _ := e.loadPolicies(files...)
	return judge.EmptyWarnings(policies)
}

// TestPolicies returns what the policy files alone say of a plan document that a tool would apply. It needs no state.
func (e *Engine) TestPolicies(ctx context.Context, files []string, document []byte) (Verdict, error) {
	policies, err := e.loadPolicies(files...)
	if err != nil {
		return Verdict{}, err
	}
	doc, err := judge.ReadDocument(document)
	if err != nil {
		return Verdict{}, err
	}
	return e.gate.Judge.Verdict(ctx, policies, doc, false)
}
