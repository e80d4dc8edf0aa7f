package engine

import (
	"context"
	"time"
)

// Lock is a running apply's lock, or a reservation.
type Lock struct {
	Addr string `json:"addr"`
	// Kind is lock or reservation.
	Kind    string    `json:"kind"`
	Actor   string    `json:"actor"`
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until,omitzero"`
	Reason  string    `json:"reason,omitempty"`
	Txn     string    `json:"txn,omitempty"`
	Host    string    `json:"host,omitempty"`
	PID     int       `json:"pid,omitempty"`
	Command string    `json:"command,omitempty"`
	// Stale is set when the holder's heartbeat has stopped.
	Stale bool `json:"stale,omitempty"`
}

// Locks lists the locks and reservations by address.
func (e *Engine) Locks(ctx context.Context, caller Caller) ([]Lock, error) { return nil, errPending }

// Unlock releases anyone's locks and reservations at addrs, and with stale every stale lock. The caller must be direct.
func (e *Engine) Unlock(ctx context.Context, caller Caller, addrs []string, stale bool) ([]Lock, error) {
	return nil, errPending
}
