package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/planjson"
)

// TofuJSONRequest names a stored plan by its id, or else a plan file.
type TofuJSONRequest struct {
	PlanID string `json:"plan_id,omitempty"`
	File   string `json:"file,omitempty"`
	// ShowSensitive leaves secrets unmasked.
	ShowSensitive bool `json:"show_sensitive,omitempty"`
}

// TofuJSON returns a plan in the format of tofu show -json. A file, and secrets, are for a direct caller.
//
// What the plan leaves unchanged is listed as the state has it now. A plan file
// is also shown without its state, and an EventNote then says what is missing.
func (e *Engine) TofuJSON(ctx context.Context, caller Caller, request TofuJSONRequest) ([]byte, error) {
	if request.File != "" || request.ShowSensitive {
		if err := caller.atGate().RequireOperator("reading a plan file, or showing secrets,"); err != nil {
			return nil, err
		}
	}
	if request.File != "" {
		return e.fileAsTofuJSON(ctx, caller, request)
	}
	var data []byte
	err := e.call(ctx, caller, "show-plan", request, func(c *state.Call) error {
		stored, err := e.gate.Plans.Load(ctx, c.Store, request.PlanID)
		if err != nil {
			return err
		}
		var src *snapshot.Snapshot
		var records *state.Snapshot
		err = c.Store.View(ctx, func(tx *state.Tx) (err error) {
			if src, err = tx.PlanSource(request.PlanID); err == nil {
				records, err = tx.Snapshot()
			}
			return err
		})
		if err != nil {
			return err
		}
		data, err = e.encodeTofuJSON(caller, stored, src, records, request.ShowSensitive)
		return err
	})
	return data, err
}

func (e *Engine) fileAsTofuJSON(ctx context.Context, caller Caller, request TofuJSONRequest) ([]byte, error) {
	file, saved, err := plans.ReadFile(e.planFile(request.File), e.states.Access.Identity)
	if err != nil {
		return nil, err
	}
	var records *state.Snapshot
	store, err := e.states.Open(ctx)
	switch {
	case fault.Is(err, fault.StateMissing), err == nil && store.Estate() != saved.Estate:
		caller.note("The state that this plan was made for is not here, so the resources that it leaves " +
			"unchanged are not listed.")
	case err != nil:
		return nil, err
	default:
		records, err = store.Snapshot(ctx)
		if err != nil {
			return nil, err
		}
	}
	return e.encodeTofuJSON(caller, saved, file.Snapshot(), records, request.ShowSensitive)
}

func (e *Engine) encodeTofuJSON(
	caller Caller, made *plan.Plan, src *snapshot.Snapshot, records *state.Snapshot, showSensitive bool,
) ([]byte, error) {
	catalog, err := e.catalogs.Catalog()
	if err != nil {
		return nil, err
	}
	request := planjson.Request{
		Plan: made, State: records, Catalog: catalog, Dialect: e.root.Dialect(),
		Projection: secrets.Projection{ShowSensitive: showSensitive},
	}
	adopter, isAdopter := e.root.Language.(lang.Adopter)
	switch {
	case !isAdopter || made.StateOnly:
	case len(made.Edits) > 0 && !caller.atGate().Operate:
		// Describing parses in this process, where nothing bounds what proposed text may cost.
		caller.note("This plan proposes files, so its variables and the expressions of its configuration " +
			"are left out. Run the command with direct access to the state to get them.")
	default:
		input := lang.Input{Source: src, Providers: eval.Packages(catalog), Tags: made.Tags, Settings: made.Settings}
		request.Description = adopter.Describe(input)
	}
	return planjson.Encode(request)
}
