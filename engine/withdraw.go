package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/state"
)

// Withdrawal says what withdrawing a plan did.
type Withdrawal = plans.Withdrawal

// Withdraw ends a plan that the caller made, and the reservations made with it.
// It asks the plan's running applies to stop after their current operations, and does not wait for that.
func (e *Engine) Withdraw(ctx context.Context, caller Caller, planID string) (*Withdrawal, error) {
	var done *Withdrawal
	err := e.call(ctx, caller, "withdraw", nil, func(c *state.Call) (err error) {
		done, err = plans.Withdraw(ctx, c, caller.Actor, planID)
		return err
	})
	return done, err
}
