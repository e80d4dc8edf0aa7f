package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

// Backup returns a consistent copy of the whole state, secrets included, which is encrypted if the state is.
// The caller must be direct.
func (e *Engine) Backup(ctx context.Context, caller Caller) ([]byte, error) {
	var backup []byte
	act := operatorAct{name: "state backup"}
	err := e.operate(ctx, caller, act, nil, func(c *state.Call) error {
		c.Wanted = true
		return c.Store.View(ctx, func(tx *state.Tx) (err error) {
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
	if err := caller.atGate().RequireOperator("state restore"); err != nil {
		return nil, err
	}
	if state.IsRecovery(data) {
		return e.importRecovery(ctx, caller, data)
	}
	// A dead process must not pass for a running apply. Whatever is wrong with the state, Restore says so.
	_, _ = e.states.Open(ctx)
	act := newEntry(caller, "state restore", map[string]bool{"force": force})
	done, err := e.states.Access.Restore(ctx, e.states.Location, data, force, act)
	if err != nil {
		return nil, fault.From(err, fault.StateError)
	}
	return &Restored{Estate: done.Estate, Location: done.Location, Records: done.Records, RolledBack: done.RolledBack}, nil
}

func (e *Engine) importRecovery(ctx context.Context, caller Caller, data []byte) (*Restored, error) {
	var restored *Restored
	err := e.call(ctx, caller, "state restore", nil, func(c *state.Call) error {
		return c.Commit(ctx, func(tx *state.Tx) error {
			a, err := tx.ImportRecovery(data)
			c.Entry.Message = "recovered the result for " + string(a)
			restored = &Restored{Estate: c.Store.Estate(), Location: c.Store.Location(), Records: 1, Recovered: string(a)}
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

// WritePrivateFile writes a file that only its owner can read, whole or not at all.
// It is for what holds secrets, such as a backup. The file's directory must exist.
func WritePrivateFile(path string, data []byte) error {
	return atomicfile.Write(path, data, 0o600)
}
