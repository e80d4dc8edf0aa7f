package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

// Backup returns a consistent copy of the whole state, secrets included. The caller must be direct.
func (e *Engine) Backup(ctx context.Context, caller Caller) ([]byte, error) {
	var backup []byte
	err := e.call(ctx, caller, "state backup", nil, func(c *call) error {
		c.wanted = true
		if err := requireDirect(caller, "state backup"); err != nil {
			return err
		}
		return c.store.View(ctx, func(tx *state.Tx) (err error) {
			backup, err = tx.Backup()
			return err
		})
	})
	return backup, err
}

// Restored says what Restore did.
type Restored struct {
	Estate string `json:"estate"`
	// Location says where the state is, without any password.
	Location string `json:"location"`
	Records  int    `json:"records"`
	// RolledBack is set when the state was this same estate's, and only its records and outputs were put back.
	RolledBack bool `json:"rolled_back,omitempty"`
	// Recovered is the address whose result a recovery file held.
	Recovered string `json:"recovered,omitempty"`
}

// Restore reads a backup, of either backend, or a recovery file into the state, and creates the state if need be.
// A backup goes over a state that is in use only with force. The caller must be direct.
func (e *Engine) Restore(ctx context.Context, caller Caller, data []byte, force bool) (*Restored, error) {
	if err := requireDirect(caller, "state restore"); err != nil {
		return nil, err
	}
	if state.IsRecovery(data) {
		return e.importRecovery(ctx, caller, data)
	}
	// A dead process must not pass for a running apply. Whatever is wrong with the state, Restore says so.
	_, _, _ = e.openState(ctx, false)
	act := newEntry(caller, "state restore", map[string]bool{"force": force})
	done, err := state.Restore(ctx, e.stateLocation(), data, force, act)
	if err != nil {
		return nil, fault.From(err, fault.StateError)
	}
	return &Restored{Estate: done.Estate, Location: done.Location, Records: done.Records, RolledBack: done.RolledBack}, nil
}

func (e *Engine) importRecovery(ctx context.Context, caller Caller, data []byte) (*Restored, error) {
	var restored *Restored
	err := e.call(ctx, caller, "state restore", nil, func(c *call) error {
		return c.commit(ctx, func(tx *state.Tx) error {
			a, err := tx.ImportRecovery(data)
			c.entry.Message = "recovered the result for " + string(a)
			restored = &Restored{Estate: c.store.Estate(), Location: c.store.Location(), Records: 1, Recovered: string(a)}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return restored, nil
}

// IsRecoveryFile reports whether data is a recovery file, which Restore adds to the state, and not a backup.
func IsRecoveryFile(data []byte) bool { return state.IsRecovery(data) }
