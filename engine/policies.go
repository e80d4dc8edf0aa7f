package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/plaintext"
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

// policiesWith reads the engine's policy files anew, and adds the stored policy if there is one.
func (e *Engine) policiesWith(stored *gate.Policy) ([]gate.Policy, error) {
	policies, err := gate.LoadPolicies(e.Root(), e.options.Policies)
	if err == nil && stored != nil {
		policies = append(policies, *stored)
	}
	return policies, err
}

// SetPolicy checks the policy in a file, and stores it in place of the one before.
func (e *Engine) SetPolicy(ctx context.Context, caller Caller, file string) (stored *StoredPolicy, err error) {
	err = e.call(ctx, caller, "policy set", map[string]string{"file": file}, func(c *call) error {
		if err := requireDirect(caller, "setting the policy"); err != nil {
			return err
		}
		c.wanted = true
		loaded, err := gate.LoadPolicies(e.Root(), []string{file})
		if err != nil {
			return err
		}
		if _, err := e.judge.Permit(ctx, loaded); err != nil {
			return err
		}
		c.entry.Message = loaded[0].Digest
		return e.replacePolicy(ctx, c, func(tx *state.Tx) error {
			p := &state.Policy{Name: filepath.Base(file), Text: loaded[0].Text, Actor: caller.Actor, At: tx.Now()}
			stored = storedPolicyOf(p)
			return tx.SetPolicy(p)
		})
	})
	return stored, err
}

// UnsetPolicy removes the stored policy.
func (e *Engine) UnsetPolicy(ctx context.Context, caller Caller) error {
	return e.call(ctx, caller, "policy unset", nil, func(c *call) error {
		if err := requireDirect(caller, "removing the policy"); err != nil {
			return err
		}
		return e.replacePolicy(ctx, c, func(tx *state.Tx) error { return tx.SetPolicy(nil) })
	})
}

// replacePolicy commits a change of policy, and then updates the status of the plans that wait.
func (e *Engine) replacePolicy(ctx context.Context, c *call, change func(*state.Tx) error) error {
	var plans []PlanListing
	if err := c.commit(ctx, change); err != nil {
		return err
	}
	err := c.store.View(ctx, func(tx *state.Tx) (err error) {
		plans, err = listPlans(tx, c.store.Estate(), ListPlansRequest{})
		return err
	})
	for _, p := range plans {
		if !settled(p.Status) {
			// A plan that cannot be judged keeps its old status. Showing or applying it gives the cause.
			_ = e.rejudge(ctx, c.store, p.PlanID, false)
		}
	}
	return err
}

// Policy returns the stored policy, or nil if there is none.
func (e *Engine) Policy(ctx context.Context, caller Caller) (stored *StoredPolicy, err error) {
	err = e.call(ctx, caller, "policy show", nil, func(c *call) error {
		if err := requireDirect(caller, "showing the policy"); err != nil {
			return err
		}
		return c.store.View(ctx, func(tx *state.Tx) error {
			p, err := tx.Policy()
			stored = storedPolicyOf(p)
			return err
		})
	})
	return stored, err
}

// CheckPolicies returns policy_invalid if a policy file is wrong whatever the plan. It needs no state.
func (e *Engine) CheckPolicies(ctx context.Context, files []string) error {
	policies, err := gate.LoadPolicies(e.Root(), files)
	if err == nil {
		_, err = e.judge.Permit(ctx, policies)
	}
	return err
}

// TestPolicies returns what the policy files alone say of a plan document that a tool would apply. It needs no state.
func (e *Engine) TestPolicies(ctx context.Context, files []string, document []byte) (Verdict, error) {
	policies, err := gate.LoadPolicies(e.Root(), files)
	if err != nil {
		return Verdict{}, err
	}
	doc, err := readDocument(document)
	if err != nil {
		return Verdict{}, err
	}
	return e.judge.Verdict(ctx, policies, doc, false)
}

// readDocument reads the first value, since a denied plan is printed with its error after it.
func readDocument(data []byte) (*Document, error) {
	const next = `Give what "plangate plan --json" prints.`
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, fault.New(fault.InvalidArgument, "Save it as UTF-8.", "the plan document is UTF-16, or is not text")
	}
	decoder := json.NewDecoder(bytes.NewReader(plaintext.Decode(data)))
	decoder.DisallowUnknownFields()
	var doc Document
	if err := decoder.Decode(&doc); err != nil {
		return nil, fault.New(fault.InvalidArgument, next, "this is not a plan document: %v", err)
	}
	if doc.Changes == nil {
		return nil, fault.New(fault.InvalidArgument, next, "this is not a plan document: it has no changes")
	}
	return &doc, nil
}
