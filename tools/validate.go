package tools

import (
	"context"

	"github.com/plangate/plangate/engine"
)

const diagnosticsListing = "diagnostics"

var validateTool = define(Tool{
	Name:  "validate",
	Title: "Check the specification",
	Description: "Check the specification against the providers' schemas, without starting a provider. " +
		"Mistakes are a result: `valid` is false, and each diagnostic has a file, line and column. " +
		"Pass `edits` or `files` to check changes that are not on disk.",
	ReadOnly: true, Idempotent: true,
}, fetchValidation, presentValidation)

type validateInput struct {
	specification
	continuation
}

// wholeValidation adds the error that the engine's result leaves out of its JSON.
type wholeValidation struct {
	engine.Validation
	Failure *engine.Error `json:"error,omitempty"`
}

type validationPage struct {
	engine.Validation
	paging
}

func fetchValidation(ctx context.Context, c call, in validateInput) (*wholeValidation, error) {
	if err := c.checkCursor(ctx, in.Cursor, diagnosticsListing, ""); err != nil {
		return nil, err
	}
	validation, err := c.engine.Validate(ctx, c.caller, in.inputs())
	if err != nil {
		return nil, err
	}
	return &wholeValidation{*validation, validation.Error}, nil
}

func presentValidation(c call, in validateInput, whole *wholeValidation) validationPage {
	head := validationPage{Validation: whole.Validation}
	head.Diagnostics = nil
	page, cuts := shrink(head, c.headBytes(), "")
	page.note(cuts)
	page.Diagnostics = fill(from(whole.Diagnostics, in.Cursor), c.room(page), "diagnostics", &page.paging)
	page.advance(in.Cursor, diagnosticsListing, len(page.Diagnostics), len(whole.Diagnostics))
	return page
}
