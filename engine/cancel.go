package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/state"
)

// CancelRequest names a running apply.
type CancelRequest struct {
	Txn string `json:"txn"`
	// Now abandons the running operations. Without it they finish first.
	Now bool `json:"now"`
}

// Cancel asks an apply to stop, whichever process runs it, and does not wait for that. The caller must be direct.
func (e *Engine) Cancel(ctx context.Context, caller Caller, request CancelRequest) error {
	act := operatorAct{name: "cancel", doing: "cancelling an apply"}
	return e.operate(ctx, caller, act, request, func(c *state.Call) error {
		c.Entry.Txn = request.Txn
		return c.Commit(ctx, func(tx *state.Tx) error {
			return tx.Cancel(request.Txn, state.Cancellation{Actor: caller.Actor, Now: request.Now})
		})
	})
}
