package tools

import "context"

var releaseTool = define(Tool{
	Name:  "release",
	Title: "Release reservations",
	Description: "End your own reservations, so that other actors can work on those addresses. " +
		"Call it when you give up a change.",
	Idempotent: true,
}, fetchRelease, presentRelease)

type releaseInput struct {
	Addrs selection `json:"addrs,omitempty" jsonschema:"Release your reservations under these addresses. Leave out to release all of yours."`
}

type releaseResult struct {
	Released []string `json:"released"`
	Cut      []string `json:"cut,omitempty"`
}

func fetchRelease(ctx context.Context, c call, in releaseInput) ([]string, error) {
	return c.engine.Release(ctx, c.caller, in.Addrs)
}

func presentRelease(c call, _ releaseInput, released []string) (result releaseResult) {
	result.Released, result.Cut = shrink(orEmpty(released), c.room(nil), "released")
	return result
}
