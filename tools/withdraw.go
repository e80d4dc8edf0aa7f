package tools

import (
	"context"

	"github.com/plangate/plangate/engine"
)

var withdrawTool = define(Tool{
	Name:  "withdraw",
	Title: "Withdraw a plan",
	Description: "Give up a plan of your own: nobody can approve or apply it any more, " +
		"and what it reserved is freed. " +
		"A running apply of it stops after its current operations; what is done stays done.",
	Idempotent: true,
}, fetchWithdrawal, presentWithdrawal)

type withdrawInput struct {
	PlanID text `json:"plan_id" jsonschema:"The plan_id that plan returned."`
}

type withdrawResult struct {
	engine.Withdrawal
	Cut []string `json:"cut,omitempty"`
}

func fetchWithdrawal(ctx context.Context, c call, in withdrawInput) (*engine.Withdrawal, error) {
	return c.engine.Withdraw(ctx, c.caller, string(in.PlanID))
}

func presentWithdrawal(c call, _ withdrawInput, done *engine.Withdrawal) (result withdrawResult) {
	result.Withdrawal, result.Cut = shrink(*done, c.room(nil), "")
	return result
}
