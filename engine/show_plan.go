package engine

import (
	"context"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/planjson"
)

// ShowPlanRequest names a stored plan. With Wait, the answer comes once its status changes or that time is up.
type ShowPlanRequest struct {
	PlanID string        `json:"plan_id"`
	Addr   string        `json:"addr,omitempty"`
	Wait   time.Duration `json:"wait,omitempty"`
	// ShowSensitive leaves secrets unmasked for a direct caller.
	ShowSensitive bool `json:"show_sensitive,omitempty"`
}

// ShowPlan returns a stored plan with its status for this caller. With Addr, Changes holds only the changes under it.
func (e *Engine) ShowPlan(ctx context.Context, caller Caller, request ShowPlanRequest) (*Document, error) {
	var doc *Document
	err := e.call(ctx, caller, "show-plan", request, func(c *state.Call) error {
		c.Entry.PlanID = request.PlanID
		root, err := e.parseRoot("addr", request.Addr)
		if err != nil {
			return err
		}
		projection, err := caller.atGate().Projection(request.ShowSensitive)
		if err != nil {
			return err
		}
		viewer := caller.atGate().Viewer()
		doc, err = e.gate.Plans.Show(ctx, c.Store, viewer, request.PlanID, projection)
		if err != nil {
			return err
		}
		if request.Wait > 0 && mayChange(doc) {
			if err := e.awaitChange(ctx, viewer, doc, request.Wait); err != nil {
				return err
			}
			before := doc.Status
			doc, err = e.gate.Plans.Show(ctx, c.Store, viewer, request.PlanID, projection)
			if err != nil {
				return err
			}
			doc.Unchanged = doc.Status == before
		}
		return keepUnder(doc, root)
	})
	if err != nil {
		return nil, err
	}
	return doc, nil
}

// mayChange reports whether there is a change of status to wait for. An approval
// that came just before the call is the change that its caller wanted.
func mayChange(doc *Document) bool {
	approved := doc.Status == StatusReady && len(doc.Approvals) > 0
	return !plans.Settled(doc.Status) && doc.Status != StatusDenied && !approved
}

// awaitChange returns once a plan's status is no longer the document's, or the time is up.
func (e *Engine) awaitChange(ctx context.Context, viewer plans.Viewer, doc *Document, wait time.Duration) error {
	timeUp := time.After(wait)
	tick := time.Tick(watchPeriod)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-timeUp:
			return nil
		case <-tick:
		}
		store, err := e.states.Open(ctx) // This also ends the applies of dead processes.
		if err != nil {
			return err
		}
		status, err := e.gate.Plans.StatusOf(ctx, store, viewer, doc.PlanID)
		if err != nil || status != doc.Status {
			return err
		}
	}
}

func keepUnder(doc *Document, root addr.Addr) error {
	doc.Changes = slices.DeleteFunc(doc.Changes, func(c Change) bool {
		return !root.Covers(addr.Addr(c.Addr)) && !root.Covers(addr.Addr(c.From))
	})
	doc.Sources = slices.DeleteFunc(slices.Clone(doc.Sources), func(source SourceChange) bool {
		return !slices.ContainsFunc(source.Nodes, func(node string) bool { return root.Covers(addr.Addr(node)) })
	})
	if len(doc.Changes) == 0 && root != "" {
		return fault.New(fault.NotFound, "Leave out addr to see the plan's changes.",
			"%s has no change at or beneath %s", doc.PlanID, root)
	}
	return nil
}

// ShowPlanFile reads a plan file for a direct caller.
// It needs no state, and so cannot tell whether the plan still holds.
func (e *Engine) ShowPlanFile(_ context.Context, caller Caller, path string, showSensitive bool) (*Document, error) {
	if err := caller.atGate().RequireOperator("reading a plan file"); err != nil {
		return nil, err
	}
	projection := secrets.Projection{ShowSensitive: showSensitive}
	doc, err := plans.ShowFile(e.planFile(path), e.states.Access.Identity, projection)
	if err != nil {
		return nil, err
	}
	if doc.Next == "" {
		var files []string
		for _, p := range doc.Verdict.Policies {
			if !p.Stored {
				files = append(files, p.Name)
			}
		}
		doc.Next = "Run: " + ApplyCommand("plangate", path, files)
	}
	return doc, nil
}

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
			src, err = tx.PlanSource(request.PlanID)
			if err != nil {
				return err
			}
			records, err = tx.Snapshot()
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
