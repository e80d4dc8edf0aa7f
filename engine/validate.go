package engine

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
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
	// Warnings names what is valid, and most likely not what was meant.
	Warnings []string `json:"warnings,omitempty"`
	// Error is the invalid_spec error that a plan would give, when Valid is false.
	Error *Error `json:"-"`
}

// Validate evaluates the specification. Mistakes in it are a result, not an error.
func (e *Engine) Validate(ctx context.Context, caller Caller, inputs Inputs) (*Validation, error) {
	ctx = caller.evaluating(ctx, inputs)
	result := &Validation{Diagnostics: []Diagnostic{}}
	err := fault.Contain(func() error { return e.validate(ctx, inputs, result) })
	if fault.Is(err, fault.InvalidSpec) {
		result.Error = fault.From(e.explain(err, inputs), fault.InvalidSpec)
		err = nil
		result.Diagnostics = []Diagnostic{{Message: result.Error.Message + " " + result.Error.Next}}
		if details := result.Error.Details; details != nil && len(details.Diagnostics) > 0 {
			result.Diagnostics = details.Diagnostics
		}
	}
	var failure *Error
	if err != nil {
		failure = fault.From(err, fault.InvalidSpec)
	}
	if !caller.atGate().Untranscribed {
		arguments, _ := json.Marshal(inputs) // Strings always marshal.
		e.RecordCall(ctx, caller, "validate", arguments, cmp.Or(failure, result.Error))
	}
	if failure != nil {
		return nil, failure
	}
	return result, nil
}

func (e *Engine) validate(ctx context.Context, inputs Inputs, result *Validation) error {
	catalog, err := e.catalogs.Catalog()
	if err != nil {
		return err
	}
	// Only proposed files are compared with the secrets in the state, if there is one.
	var store *state.Store
	if len(inputs.Files) > 0 {
		store, err = e.states.Open(ctx)
		if fault.Is(err, fault.StateMissing) {
			store = nil
		} else if err != nil {
			return err
		}
	}
	input, _, err := e.read(ctx, store, inputs, catalog)
	if err != nil {
		return err
	}
	graph, err := e.evaluator.Load(ctx, input)
	if err != nil {
		return err
	}
	*result = Validation{
		Valid:       true,
		Diagnostics: result.Diagnostics,
		Warnings:    graph.WarningTexts(),
		Resources:   graph.Count(lang.Resource),
		DataSources: graph.Count(lang.Data),
		Ephemerals:  graph.Count(lang.Ephemeral),
		Calls:       graph.Count(lang.Call),
		Outputs:     graph.Count(lang.Output),
		Providers:   graph.Count(lang.Provider),
	}
	return nil
}
