package engine

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/refactor"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/doctor"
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
	err := fault.Contain(func() error { return e.validate(ctx, caller, inputs, result) })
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
		arguments, _ := json.Marshal(e.withoutSecretTags(inputs, inputs)) // Strings always marshal.
		e.RecordCall(ctx, caller, "validate", arguments, cmp.Or(failure, result.Error))
	}
	if failure != nil {
		return nil, failure
	}
	return result, nil
}

func (e *Engine) validate(ctx context.Context, caller Caller, inputs Inputs, result *Validation) error {
	store, terms, err := e.validationTerms(ctx, caller, inputs)
	if err != nil {
		return err
	}
	if inputs, err = e.drafted(ctx, store, caller, inputs); err != nil {
		return err
	}
	screened, err := e.read(ctx, store, inputs, terms)
	if err != nil {
		return err
	}
	screened.Input.UnsetIsUnknown = !inputs.asForPlan
	var graph *lang.Graph
	err = e.lookups.WithFiles(ctx, screened, func(input lang.Input) (err error) {
		graph, err = e.evaluator.Load(ctx, input)
		return err
	})
	if err != nil {
		return err
	}
	if err := refactor.Check(graph); err != nil {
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

// validationTerms opens the state, if there is one, only where it has a say: proposed files are compared with its
// secrets, and its policy may permit a tool's evaluation to read more files.
func (e *Engine) validationTerms(ctx context.Context, caller Caller, inputs Inputs) (*state.Store, gate.Terms, error) {
	limited := e.root.Auditor() != nil && !caller.atGate().Unlimited
	var store *state.Store
	if limited || inputs.proposes() {
		opened, err := e.states.Open(ctx)
		if err == nil {
			store = opened
		} else if !fault.Is(err, fault.StateMissing) {
			return nil, gate.Terms{}, err
		}
	}
	if limited {
		terms, err := e.gate.Terms(ctx, store, caller.atGate())
		return store, terms, err
	}
	catalog, err := e.catalogs.Catalog()
	return store, gate.Terms{Catalog: catalog}, err
}

type (
	// Finding is what Doctor found about one subject: root, providers, state, policy or approvers.
	Finding = doctor.Finding
	// Health is the outcome of one of Doctor's checks.
	Health = doctor.Health
)

// The outcomes of a check. Only HealthFailed keeps the root from being used.
const (
	HealthOK      = doctor.OK
	HealthWarning = doctor.Warning
	HealthFailed  = doctor.Failed
)

// Doctor checks everything that a plan and its approval need, and starts no provider. Only a direct caller may use it.
func (e *Engine) Doctor(ctx context.Context, caller Caller) ([]Finding, error) {
	if err := caller.atGate().RequireOperator("doctor"); err != nil {
		return nil, err
	}
	validate := func(ctx context.Context) (resources int, err error) {
		validation, err := e.Validate(ctx, caller, Inputs{asForPlan: true})
		if err != nil {
			return 0, err
		}
		if !validation.Valid {
			return 0, validation.Error
		}
		return validation.Resources, nil
	}
	d := doctor.Doctor{Root: e.root, States: e.states, Gate: e.gate, Validate: validate, Recorded: e.recordedVersion}
	return d.Examine(ctx), nil
}
