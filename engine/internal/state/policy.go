package state

import "time"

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
