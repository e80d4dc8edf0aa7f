package tools

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/plangate/plangate/engine"
)

const (
	outputsListing = "outputs"
	// defaultApplyWait is below the 60 seconds after which common clients give up.
	defaultApplyWait = 45 * time.Second
)

var applyTool = define(Tool{
	Name:  "apply-saved-plan",
	Title: "Apply a stored plan",
	Description: "Carry out a stored plan: this creates, changes and deletes real infrastructure. " +
		"It is refused with `approval_required` until a human has approved, unless a policy allows the plan. " +
		"If `status` is `running`, the apply goes on: make the same call again to get its result. " +
		"Repeating a call is always safe, returns the same `txn`, and runs nothing twice.",
	Destructive: true, Idempotent: true, OpenWorld: true,
}, fetchApply, presentApply)

type applyInput struct {
	PlanID text      `json:"plan_id" jsonschema:"The plan_id that plan returned."`
	Only   selection `json:"only,omitempty" jsonschema:"Apply only the changes under these addresses. Leave out to apply the whole plan."`
	Reason text      `json:"reason,omitempty" jsonschema:"A note for the log."`
	Wait   duration  `json:"wait,omitzero" jsonschema:"How long to wait before answering that the apply is still running. Default \"45s\"."`
	continuation
}

type applyPage struct {
	engine.ApplyResult
	Next string `json:"next,omitempty"`
	paging
}

func fetchApply(ctx context.Context, c call, in applyInput) (*engine.ApplyResult, error) {
	if err := c.checkCursor(ctx, in.Cursor, outputsListing, in.PlanID); err != nil {
		return nil, err
	}
	wait := defaultApplyWait
	if in.Wait.given {
		wait = in.Wait.length
	}
	// What the caller asked before this apply is no answer to the same question after it.
	defer c.works.dropUnattended(func(w *work) bool { return w.actor == c.caller.Actor })
	return c.engine.Apply(ctx, c.caller, engine.ApplyRequest{
		PlanID: string(in.PlanID), Only: in.Only, Reason: string(in.Reason), Wait: &wait,
	})
}

func presentApply(c call, in applyInput, result *engine.ApplyResult) applyPage {
	head := applyPage{ApplyResult: *result}
	head.Outputs = engine.Attributes{}
	if result.Status == engine.StatusRunning {
		head.Next = "The apply goes on. Call apply-saved-plan again with the same plan_id and only; nothing runs twice."
	}
	page, cuts := shrink(head, c.headBytes(), "")
	page.note(cuts)
	room := c.room(page)
	outputs := cutValues(result.Outputs, valueLimit(room, result.Outputs))
	names := slices.Sorted(maps.Keys(outputs))
	shown := fillWith(from(names, in.Cursor), room, "outputs", &page.paging,
		func(name string) engine.Attributes { return engine.Attributes{name: outputs[name]} })
	for _, output := range shown {
		maps.Copy(page.Outputs, output)
	}
	in.Cursor.scope = string(in.PlanID)
	page.advance(in.Cursor, outputsListing, len(shown), len(names))
	return page
}
