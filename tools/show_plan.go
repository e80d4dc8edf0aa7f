package tools

import (
	"context"

	"github.com/plangate/plangate/engine"
)

var showPlanTool = define(Tool{
	Name:  "show-plan",
	Title: "Show a stored plan",
	Description: "Read a stored plan and its current status. With `addr`, show that change with all its attributes; " +
		"a value too long for one page follows in `part`s. With `wait`, answer once the status changes: " +
		"this is how to wait for a human's approval. A wait that runs out answers as `brief` does.",
	ReadOnly: true, Idempotent: true,
}, fetchStoredPlan, presentStoredPlan)

type showPlanInput struct {
	PlanID text     `json:"plan_id" jsonschema:"The plan_id that plan returned."`
	Addr   text     `json:"addr,omitempty" jsonschema:"Show the change at this address in full."`
	Wait   duration `json:"wait,omitzero" jsonschema:"Wait up to this long for the status to change, such as \"45s\". Keep it below your own timeout."`
	Brief  flag     `json:"brief,omitempty" jsonschema:"Only the status and counts."`
	continuation
}

func fetchStoredPlan(ctx context.Context, c call, in showPlanInput) (*engine.Document, error) {
	if err := c.checkCursor(ctx, in.Cursor, planListing, in.Addr); err != nil {
		return nil, err
	}
	if in.Cursor.given() && in.Cursor.key != string(in.PlanID) {
		return nil, c.refuseCursor(ctx, "belongs to another plan")
	}
	request := engine.ShowPlanRequest{PlanID: string(in.PlanID), Addr: string(in.Addr), Wait: in.Wait.length}
	if request.Wait > 0 {
		waiting, stop := context.WithCancel(ctx)
		defer stop()
		defer context.AfterFunc(c.draining, stop)()
		doc, err := c.engine.ShowPlan(waiting, c.caller, request)
		if err == nil || c.draining.Err() == nil {
			return doc, err
		}
		// The server is stopping, so the caller gets the plan as it is now.
		request.Wait = 0
	}
	return c.engine.ShowPlan(ctx, c.caller, request)
}

func presentStoredPlan(c call, in showPlanInput, doc *engine.Document) planPage {
	samePoll := doc.Unchanged && in.Addr == "" && !in.Cursor.given()
	if bool(in.Brief) || samePoll {
		return c.statusPage(doc)
	}
	if in.Addr == "" {
		return c.briefPage(doc, in.Cursor)
	}
	in.Cursor.scope = string(in.Addr)
	return c.fullPage(doc, in.Cursor)
}
