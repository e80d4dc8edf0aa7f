package engine

import (
	"context"
	"encoding/json"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/transcripts"
)

// call is one use case in progress.
type call struct {
	store *state.Store
	// entry is what the transcript will say. A use case may add PlanID, Txn and Message.
	entry transcripts.Entry
	// wanted is set once the call must be in the transcript, and written once it is.
	wanted, written bool
}

// call runs a use case on an existing state. Every call of a tool, and every act that
// commits or tries to, gets one transcript entry. The arguments must hold no secret.
func (e *Engine) call(ctx context.Context, caller Caller, act string, arguments any, run func(*call) error) error {
	store, _, err := e.openState(ctx, false)
	if err != nil {
		return fault.From(err, fault.StateError)
	}
	c := &call{store: store, entry: newEntry(caller, act, arguments), wanted: !caller.Direct}
	if err = run(c); err != nil {
		failure := fault.From(err, fault.StateError)
		c.entry.Outcome, c.entry.Message, err = string(failure.Name), failure.Message, failure
	}
	if c.wanted && !c.written {
		// An answer is given even if it cannot be transcribed: on a full disk, reading must still work.
		if lost := c.commit(context.WithoutCancel(ctx), func(*state.Tx) error { return nil }); lost != nil {
			e.options.Logger.Error("a call is missing from the transcript", "act", act, "actor", caller.Actor, "error", lost)
		}
	}
	return err
}

func newEntry(caller Caller, act string, arguments any) transcripts.Entry {
	entry := transcripts.Entry{Actor: caller.Actor, Act: act, Outcome: "ok"}
	if data, err := json.Marshal(arguments); err == nil && string(data) != "null" {
		entry.Arguments = data
	}
	return entry
}

// commit makes a change and transcribes the call, in one transaction.
func (c *call) commit(ctx context.Context, change func(*state.Tx) error) error {
	err := c.store.Update(ctx, func(tx *state.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		return tx.Transcribe(c.entry)
	})
	c.wanted, c.written = true, err == nil
	return err
}
