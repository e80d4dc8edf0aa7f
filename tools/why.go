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
		"`uses` and `used_by` say what it reads and what reads it, even if nothing changes. " +
		"Stores no plan and changes no infrastructure, but marks any drift that its reads find.",
	Idempotent: true, OpenWorld: true,
}, joinable(longCall[whyInput, []engine.Answer]{fetch: fetchWhy, running: explainingPage}), presentWhy)

type whyInput struct {
	Addrs addresses `json:"addrs" jsonschema:"The addresses to explain, such as [\"web\"]."`
	specification
	Refresh refreshMode `json:"refresh,omitempty" jsonschema:"As for plan."`
	waitArgument
	continuation
}

type whyPage struct {
	Answers []answerView `json:"answers"`
	progress
	paging
}

type answerView struct {
	engine.Answer
	Differences []difference    `json:"differences,omitempty"`
	Noted       *differenceView `json:"noted,omitempty"`
}

type differenceView struct {
	engine.Difference
	Differences []difference `json:"differences,omitempty"`
}

// explainingPage stands for answers that are still being worked out.
func explainingPage(c call) any { return whyPage{Answers: []answerView{}, progress: c.running()} }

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
	page.Answers = fillWith(from(answers, in.Cursor), c.room(page), "answers", &page.paging, c.viewAnswer)
	page.advance(in.Cursor, whyListing, len(page.Answers), len(answers))
	return page
}

func (c call) viewAnswer(answer engine.Answer) answerView {
	view := answerView{Answer: answer}
	view.Difference, view.Differences = c.shortDifference(answer.Difference)
	if answer.Noted != nil {
		view.Noted = new(differenceView)
		view.Noted.Difference, view.Noted.Differences = c.shortDifference(*answer.Noted)
	}
	return view
}
