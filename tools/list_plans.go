package tools

import (
	"context"

	"github.com/plangate/plangate/engine"
)

const plansListing = "plans"

var listPlansTool = define(Tool{
	Name:        "list-plans",
	Title:       "List stored plans",
	Description: "List every actor's stored plans, newest first, each with its status and counts.",
	ReadOnly:    true, Idempotent: true,
}, fetchPlans, presentPlans)

type listPlansInput struct {
	Status planStatus `json:"status,omitempty" jsonschema:"List only the plans with this status."`
	continuation
}

type plansPage struct {
	Plans []engine.PlanListing `json:"plans"`
	paging
}

func fetchPlans(ctx context.Context, c call, in listPlansInput) ([]engine.PlanListing, error) {
	if err := c.checkCursor(ctx, in.Cursor, plansListing, text(in.Status)); err != nil {
		return nil, err
	}
	return c.engine.ListPlans(ctx, c.caller, engine.ListPlansRequest{
		Status: engine.Status(in.Status), Before: in.Cursor.key, Limit: c.batch(),
	})
}

func presentPlans(c call, in listPlansInput, plans []engine.PlanListing) (page plansPage) {
	page.Plans = fill(plans[:min(len(plans), batchSize-1)], c.room(page), "plans", &page.paging)
	if shown := len(page.Plans); shown < len(plans) {
		page.NextCursor = cursor{listing: plansListing, key: plans[shown-1].PlanID, scope: string(in.Status)}.String()
	}
	return page
}
