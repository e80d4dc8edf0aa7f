package state

import (
	"context"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/transcripts"
)

// Call is one use case in progress, with the transcript entry that will describe it.
type Call struct {
	Store *Store
	// Entry is what the transcript will say. A use case may add PlanID, Txn and Message.
	Entry transcripts.Entry
	// Wanted is set once the call must be in the transcript.
	Wanted  bool
	written bool
}

// Commit makes a change and transcribes the call, in one transaction.
func (c *Call) Commit(ctx context.Context, change func(*Tx) error) error {
	err := c.Store.Update(ctx, func(tx *Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		return tx.Transcribe(c.Entry)
	})
	c.Wanted = true
	c.written = err == nil
	return err
}

// End transcribes the call if that is wanted and no commit has done it.
// If that fails, the transcript gets a gap once it can be written again.
func (c *Call) End(ctx context.Context) error {
	if !c.Wanted || c.written {
		return nil
	}
	err := c.Commit(ctx, func(*Tx) error { return nil })
	if fault.Is(err, fault.StateError) {
		c.Store.noteMissedCall()
	}
	return err
}
