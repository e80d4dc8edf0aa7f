package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/reservations"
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
func (e *Engine) Locks(ctx context.Context, caller Caller) ([]Lock, error) {
	var locks []Lock
	err := e.call(ctx, caller, "locks", nil, func(c *state.Call) error {
		return c.Store.View(ctx, func(tx *state.Tx) error {
			held, err := tx.Locks()
			if err != nil {
				return err
			}
			reserved, err := tx.Reservations()
			locks = listLocks(held, reserved)
			return err
		})
	})
	return locks, err
}

func listLocks(held []state.Lock, reserved reservations.Table) []Lock {
	locks := make([]Lock, 0, len(held)+len(reserved))
	for _, l := range held {
		locks = append(locks, Lock{
			Addr: string(l.Addr), Kind: "lock", Actor: l.Actor, Since: l.Since, Reason: l.Reason,
			Txn: l.Txn, Host: l.Host, PID: l.PID, Command: l.Command, Stale: l.Stale,
		})
	}
	for _, r := range reserved {
		locks = append(locks, Lock{
			Addr: r.Addr, Kind: "reservation", Actor: r.Actor, Since: r.Since, Until: r.Until, Reason: r.Reason,
		})
	}
	slices.SortStableFunc(locks, func(a, b Lock) int { return cmp.Compare(a.Addr, b.Addr) })
	return locks
}

// Unlock releases anyone's locks and reservations at addrs, and with stale every stale lock. The caller must be direct.
// An apply that loses one lock loses all: it is interrupted, and can write no more.
func (e *Engine) Unlock(ctx context.Context, caller Caller, addrs []string, stale bool) ([]Lock, error) {
	var freed []Lock
	act := operatorAct{name: "state unlock"}
	err := e.operate(ctx, caller, act, map[string]any{"addrs": addrs, "stale": stale}, func(c *state.Call) error {
		if len(addrs) == 0 {
			addrs = nil
		}
		roots, err := e.parseAddrs("the addresses", addrs)
		if err != nil {
			return err
		}
		if roots == nil && !stale {
			return fault.New(fault.InvalidArgument, "Name the addresses to unlock, or add --stale.",
				"nothing was named to unlock")
		}
		return c.Commit(ctx, func(tx *state.Tx) error {
			held, err := tx.Unlock(caller.Actor, roots, stale)
			if err != nil {
				return err
			}
			reserved, err := tx.Revoke(roots)
			if freed = listLocks(held, reserved); err == nil && len(freed) == 0 && !stale {
				return fault.New(fault.NotFound, `Run "plangate state locks" to see what is held.`,
					"there is no lock or reservation at or beneath %s", addr.Join(roots))
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return freed, nil
}
