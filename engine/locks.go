package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/age"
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
			freed = listLocks(held, reserved)
			if err == nil && len(freed) == 0 && !stale {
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

const defaultReservation = 15 * time.Minute

// ReserveRequest asks for addresses and all beneath them. A zero TTL means 15 minutes.
type ReserveRequest struct {
	Addrs  []string      `json:"addrs"`
	TTL    time.Duration `json:"ttl,omitempty"`
	Reason string        `json:"reason,omitempty"`
}

// Reservation is a granted ReserveRequest.
type Reservation struct {
	Addrs []string  `json:"addrs"`
	Actor string    `json:"actor"`
	Until time.Time `json:"until"`
}

// Reserve takes or renews reservations for the caller, all or none.
func (e *Engine) Reserve(ctx context.Context, caller Caller, request ReserveRequest) (*Reservation, error) {
	var granted *Reservation
	ttl := cmp.Or(request.TTL, defaultReservation)
	arguments := map[string]any{"addrs": request.Addrs, "ttl": age.Format(ttl), "reason": request.Reason}
	err := e.call(ctx, caller, "reserve", arguments, func(c *state.Call) error {
		addrs, err := e.parseAddrList("addrs", request.Addrs)
		if err != nil {
			return err
		}
		if err := e.checkReservation(ttl); err != nil {
			return err
		}
		addrs = addr.Sorted(addrs)
		hold := state.Hold{Actor: caller.Actor, Reason: request.Reason, TTL: ttl, PID: e.noteReserver(caller, ttl)}
		return c.Commit(ctx, func(tx *state.Tx) error {
			until, err := tx.Reserve(hold, addrs)
			granted = &Reservation{Addrs: addr.Strings(addrs), Actor: caller.Actor, Until: until}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return granted, nil
}

// noteReserver returns the process with which a caller's reservations end, and has Close end them too.
func (e *Engine) noteReserver(caller Caller, ttl time.Duration) (pid int) {
	if caller.PID != 0 && ttl > 0 {
		e.passingActors.Store(caller.Actor, true)
	}
	return caller.PID
}

// releasePassingActors ends the reservations of the actors whose names end with this process.
// On this machine they would end anyway, but another that shares the state cannot see the process go.
func (e *Engine) releasePassingActors() {
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for actor := range e.passingActors.Range {
		name, _ := actor.(string)
		if _, err := e.Release(ctx, Caller{Actor: name}, nil); err != nil {
			e.options.Logger.Warn("reservations could not be released", "actor", name, "error", err)
		}
	}
}

// checkReservation refuses a time that nothing can be reserved for.
func (e *Engine) checkReservation(ttl time.Duration) error {
	switch longest := e.options.Limits.MaxReservation; {
	case ttl <= 0:
		return fault.New(fault.InvalidArgument, `Give a duration such as "15m".`,
			"a reservation must last longer than no time")
	case ttl > longest:
		return fault.New(fault.LimitExceeded,
			"Reserve for less, and reserve again to renew. An operator can raise --max-reservation.",
			"a reservation of %s is longer than the limit of %s", age.Format(ttl), age.Format(longest)).
			With(fault.Details{Limit: "--max-reservation"}).
			WithToolNext("Reserve for less, and call reserve again to renew.")
	}
	return nil
}

// Release ends the caller's reservations under addrs, or all of them if addrs is nil, and lists them.
func (e *Engine) Release(ctx context.Context, caller Caller, addrs []string) ([]string, error) {
	var released []addr.Addr
	err := e.call(ctx, caller, "release", map[string][]string{"addrs": addrs}, func(c *state.Call) error {
		roots, err := e.parseAddrs("addrs", addrs)
		if err != nil {
			return err
		}
		return c.Commit(ctx, func(tx *state.Tx) (err error) {
			released, err = tx.Release(caller.Actor, roots)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return addr.Strings(released), nil
}
