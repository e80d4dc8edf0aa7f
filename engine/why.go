package engine

import (
	"context"
)

// WhyRequest asks why a plan would do what it does to some addresses.
type WhyRequest struct {
	Inputs
	Addrs   []string `json:"addrs"`
	Refresh string   `json:"refresh,omitempty"`
}

// Answer explains one address.
type Answer struct {
	Addr    string   `json:"addr"`
	Action  Action   `json:"action"`
	Reasons []string `json:"reasons"`
	// Dependents lists the resources that a change spreads to.
	Dependents []string `json:"dependents"`
	// Found is false for an address that is neither declared nor in the state.
	Found bool `json:"found"`
	// Cause leads from the address back to the edit or drift that started its change.
	Cause []Link `json:"cause"`
}

// Why makes a plan, stores none, and explains each address. A group is answered node by node.
func (e *Engine) Why(ctx context.Context, caller Caller, request WhyRequest) ([]Answer, error) {
	return nil, errPending
}
