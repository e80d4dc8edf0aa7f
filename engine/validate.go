package engine

import (
	"context"
)

// Validation is the result of evaluating a specification without providers or state.
type Validation struct {
	Valid       bool         `json:"valid"`
	Resources   int          `json:"resources"`
	DataSources int          `json:"data_sources"`
	Ephemerals  int          `json:"ephemerals"`
	Calls       int          `json:"function_calls"`
	Outputs     int          `json:"outputs"`
	Providers   int          `json:"providers"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	// Error is the invalid_spec error that a plan would give, when Valid is false.
	Error *Error `json:"-"`
}

// Validate evaluates the specification. Mistakes in it are a result, not an error.
func (e *Engine) Validate(ctx context.Context, caller Caller, inputs Inputs) (*Validation, error) {
	return nil, errPending
}
