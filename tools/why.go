package tools

import (
	"context"

	"github.com/plangate/plangate/engine"
)

const whyListing = "why"

var whyTool = define(Tool{
	Name:  "why",
	Title: "Explain a change",
	Description: "Explain what a plan would do to each address and why. `cause` leads back to the edit or drift that " +
		"started it, with file and line; `dependents` are the resources that the change spreads to. " +
		"Stores no plan and changes no infrastructure, but marks any drift that its reads find.",
	Idempotent: true, OpenWorld: true,
}, fetchWhy, presentWhy)

type whyInput struct {
	Addrs addresses `json:"addrs" jsonschema:"The addresses to explain, such as [\"web\"]."`
	specification
	Refresh refreshMode `json:"refresh,omitempty" jsonschema:"As for plan."`
	continuation
}

type whyPage struct {
	Answers []engine.Answer `json:"answers"`
	paging
}

func fetchWhy(ctx context.Context, c call, in whyInput) ([]engine.Answer, error) {
	if err := c.checkCursor(ctx, in.Cursor, whyListing, ""); err != nil {
		return nil, err
	}
	return c.engine.Why(ctx, c.caller, engine.WhyRequest{
		Inputs:  in.inputs(),
		Addrs:   in.Addrs,
		Refresh: string(in.Refresh),
	})
}

func presentWhy(c call, in whyInput, answers []engine.Answer) (page whyPage) {
	page.Answers = fill(from(answers, in.Cursor), c.room(page), "answers", &page.paging)
	page.advance(in.Cursor, whyListing, len(page.Answers), len(answers))
	return page
}
