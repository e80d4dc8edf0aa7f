package tools

import (
	"context"

	"github.com/plangate/plangate/engine"
)

var planTool = define(Tool{
	Name:  "plan",
	Title: "Plan a change",
	Description: "Work out what must change for the infrastructure to match the specification, judge that by policy, " +
		"and store it as a plan. Changes no infrastructure. Read `status` and follow `next`: `ready` can be applied, " +
		"`needs_approval` waits for a human, `denied` cannot be applied, `empty` has nothing to do. " +
		"Deletions and replacements come first, with only the attributes that differ. " +
		"To edit the specification without file access, pass `edits` or `files`: " +
		"they are written when the plan is applied.",
	OpenWorld: true,
}, joinable(longCall[planInput, *engine.Document]{fetchPlan, planningPage, planAsItStands}), presentPlan)

type planInput struct {
	Only selection `json:"only,omitempty" jsonschema:"Plan only these addresses, all beneath them, and the pending changes they need. Leave out to plan everything."`
	specification
	Refresh refreshMode `json:"refresh,omitempty" jsonschema:"Which objects to read first. age (default): those the change reaches; expired: all that are overdue; all; false: none."`
	Replace addresses   `json:"replace,omitempty" jsonschema:"Addresses to replace even if nothing changed."`
	Forget  addresses   `json:"forget,omitempty" jsonschema:"Addresses whose records to drop, leaving their objects. Remove their declarations too. Always needs approval."`
	Destroy flag        `json:"destroy,omitempty" jsonschema:"Plan to delete every resource, or those in only."`
	Full    flag        `json:"full,omitempty" jsonschema:"Ask providers about unchanged resources too."`
	Reserve duration    `json:"reserve,omitzero" jsonschema:"Reserve the plan's resources for this long, such as \"15m\"."`
	DryRun  flag        `json:"dry_run,omitempty" jsonschema:"Only ask what if: judge and answer, store nothing, trouble no human."`
	Undo    text        `json:"undo,omitempty" jsonschema:"A txn from log or an apply. Proposes the reverse of its source edits."`
	Reason  text        `json:"reason,omitempty" jsonschema:"Why you want the change. The approver reads it."`
	waitArgument
	continuation
}

// terse reports whether the result may be short.
// No released program sends these arguments, so none misses what is left out.
func (in planInput) terse() bool { return len(in.Edits) > 0 || bool(in.DryRun) || in.Undo != "" }

func fetchPlan(ctx context.Context, c call, in planInput) (*engine.Document, error) {
	if err := c.checkCursor(ctx, in.Cursor, planListing, ""); err != nil {
		return nil, err
	}
	if in.Cursor.given() && !bool(in.DryRun) { // A dry run is made again for each page.
		return c.engine.ShowPlan(ctx, c.caller, engine.ShowPlanRequest{PlanID: in.Cursor.key})
	}
	return c.engine.Plan(ctx, c.caller, engine.PlanRequest{
		Inputs:  in.inputs(),
		Only:    in.Only,
		Refresh: string(in.Refresh),
		Replace: in.Replace,
		Forget:  in.Forget,
		Destroy: bool(in.Destroy),
		Full:    bool(in.Full),
		Reserve: in.Reserve.length,
		DryRun:  bool(in.DryRun),
		Undo:    string(in.Undo),
		Reason:  string(in.Reason),
	})
}
