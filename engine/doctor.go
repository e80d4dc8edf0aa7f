package engine

import "context"

// Health is the outcome of one of Doctor's checks.
type Health string

// The outcomes of a check. Only HealthFailed keeps the root from being used.
const (
	HealthOK      Health = "ok"
	HealthWarning Health = "warning"
	HealthFailed  Health = "failed"
)

// Finding is what Doctor found about one subject: root, providers, state, policy or approvers.
type Finding struct {
	Subject string `json:"subject"`
	Health  Health `json:"health"`
	Message string `json:"message"`
	// Next says how to mend it.
	Next string `json:"next,omitempty"`
}

// Doctor checks everything that a plan and its approval need, and changes nothing. Only a direct caller may use it.
func (e *Engine) Doctor(ctx context.Context, caller Caller) ([]Finding, error) {
	return nil, errPending
}
