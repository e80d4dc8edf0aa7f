package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/process"
	"github.com/plangate/plangate/reservations"
)

const (
	heartbeatEvery = 5 * time.Second
	staleAfter     = 30 * time.Second
)

// Claim lists the nodes that an apply writes, reads, and deletes or replaces.
type Claim struct{ Writes, Reads, Destroys []addr.Addr }

func (c Claim) locks() reservations.Locks {
	return reservations.NewLocks(addr.Strings(c.Writes), addr.Strings(c.Reads), addr.Strings(c.Destroys))
}

// holder is a running apply. The apply may write only while this entry is stored, so deleting it stops the apply.
type holder struct {
	Txn       string     `json:"txn"`
	Process   process.ID `json:"process"`
	Session   string     `json:"session"`
	Heartbeat time.Time  `json:"heartbeat"`
	// Cancelled is set once someone has asked the apply to stop.
	Cancelled *Cancellation `json:"cancelled,omitempty"`

	locks *reservations.Locks
}

func (h holder) stale(now time.Time) bool { return now.Sub(h.Heartbeat) > staleAfter }

// Lock is one node that a running apply writes.
type Lock struct {
	Addr                addr.Addr
	Txn, Actor, Command string
	Reason              string
	Host                string
	PID                 int
	Since               time.Time
	// Stale is set once the holder's heartbeat has stopped.
	Stale bool
}

// running returns the applies in progress with their locks.
func (tx *Tx) running() ([]holder, error) {
	if tx.holders != nil {
		return *tx.holders, nil
	}
	holders, err := loadAll[holder](tx, runningPrefix)
	if err != nil {
		return nil, err
	}
	cache := &tx.batch.store.claims
	cache.Range(func(txn, _ any) bool {
		if !slices.ContainsFunc(holders, func(h holder) bool { return h.Txn == txn }) {
			cache.Delete(txn)
		}
		return true
	})
	for i := range holders {
		holders[i].locks, err = tx.locksOf(holders[i].Txn)
		if err != nil {
			return nil, err
		}
	}
	tx.holders = &holders
	return holders, nil
}

func (tx *Tx) locksOf(txn string) (*reservations.Locks, error) {
	cache := &tx.batch.store.claims
	cached, _ := cache.Load(txn)
	if locks, ok := cached.(*reservations.Locks); ok {
		return locks, nil
	}
	locks, found, err := load[*reservations.Locks](tx, claimPrefix+txn)
	if !found {
		return nil, cmp.Or(err, tx.damaged(claimPrefix+txn))
	}
	cache.Store(txn, locks)
	return locks, nil
}

// CheckLocks refuses a claim that conflicts with a running apply, or that writes what another actor has reserved.
func (tx *Tx) CheckLocks(actor string, claim Claim) error {
	holders, err := tx.running()
	if err != nil {
		return err
	}
	wanted := claim.locks()
	for _, h := range holders {
		if a, conflict := wanted.Conflict(*h.locks); conflict {
			return tx.lockedBy(h, a)
		}
	}
	return tx.CheckReserved(actor, slices.Concat(claim.Writes, claim.Destroys))
}

func (tx *Tx) lockedBy(h holder, a string) error {
	txn, err := tx.Txn(h.Txn)
	if err != nil {
		return err
	}
	next := "Wait for that apply to end, then plan again; or keep to other resources with `only`."
	if h.stale(tx.Now()) {
		next = `Its heartbeat has stopped. Once that process is known to be gone, ` +
			`have an operator run "plangate state unlock --stale".`
	}
	how := "locked"
	if !h.locks.Holds(a) {
		how = "being read, and so locked,"
	}
	return fault.New(fault.Locked, next, "apply rejected: %s is %s by %s (pid %d on %s, %s, since %s)",
		a, how, cmp.Or(txn.Command, txn.ID), h.Process.PID, h.Process.Host, txn.Actor, stamp(txn.Started)).
		With(fault.Details{Addr: a, Actor: txn.Actor, Reason: txn.Reason, Since: txn.Started}).AsVerbatim()
}

// Locks returns the nodes that running applies write, by address.
func (tx *Tx) Locks() ([]Lock, error) {
	holders, err := tx.running()
	if err != nil {
		return nil, err
	}
	var locks []Lock
	for _, h := range holders {
		held, err := tx.listLocks(h)
		if err != nil {
			return nil, err
		}
		locks = append(locks, held...)
	}
	slices.SortFunc(locks, func(a, b Lock) int { return cmp.Compare(a.Addr, b.Addr) })
	return locks, nil
}

func (tx *Tx) listLocks(h holder) ([]Lock, error) {
	txn, err := tx.Txn(h.Txn)
	if err != nil {
		return nil, err
	}
	locks := make([]Lock, len(h.locks.Writes))
	for i, a := range h.locks.Writes {
		locks[i] = Lock{
			Addr: addr.Addr(a), Txn: h.Txn, Actor: txn.Actor, Command: txn.Command, Reason: txn.Reason,
			Host: h.Process.Host, PID: h.Process.PID, Since: txn.Started, Stale: h.stale(tx.Now()),
		}
	}
	return locks, nil
}

// Unlock interrupts the applies that hold a lock at or beneath addrs and, if stale is set,
// those whose heartbeat has stopped. Each loses all its locks, which are returned.
func (tx *Tx) Unlock(operator string, addrs []addr.Addr, stale bool) (freed []Lock, err error) {
	holders, err := tx.running()
	if err != nil {
		return nil, err
	}
	covered := func(a string) bool { return addr.AnyCovers(addrs, addr.Addr(a)) }
	for _, h := range holders {
		chosen := (stale && h.stale(tx.Now())) || slices.ContainsFunc(h.locks.Writes, covered)
		if !chosen {
			continue
		}
		held, err := tx.listLocks(h)
		if err != nil {
			return nil, err
		}
		freed = append(freed, held...)
		if err := tx.interrupt(h.Txn, fmt.Sprintf("%s released its locks", operator)); err != nil {
			return nil, err
		}
	}
	return freed, nil
}
