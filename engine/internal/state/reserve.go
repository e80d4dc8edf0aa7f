package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/state/process"
	"github.com/plangate/plangate/reservations"
)

// longestReason keeps one actor from filling the refusals and listings of all others.
const longestReason = 4096

// storedReservation is a reservation with what else ends it.
type storedReservation struct {
	reservations.Reservation
	tie
}

// tie says with what a reservation ends early.
type tie struct {
	// Plan is the plan that it was made with. It is empty if the actor asked for the address by name.
	Plan string `json:"plan,omitempty"`
	// Process, if set, names the process of an actor that has no other name.
	Process string `json:"process,omitempty"`
}

// ties holds the tie of each address that one actor has reserved.
type ties map[string]tie

// Reservations returns those in force, by address.
func (tx *Tx) Reservations() (reservations.Table, error) {
	stored, err := loadAll[[]storedReservation](tx, reservationPrefix)
	active := tx.inForce(slices.Concat(stored...))
	slices.SortStableFunc(active, func(a, b reservations.Reservation) int { return strings.Compare(a.Addr, b.Addr) })
	return active, err
}

// inForce leaves out the reservations that have expired, or whose process has ended.
func (tx *Tx) inForce(stored []storedReservation) reservations.Table {
	var table reservations.Table
	ended := map[string]bool{"": false}
	for _, r := range stored {
		if _, known := ended[r.Process]; !known {
			ended[r.Process] = process.HasEnded(r.Process)
		}
		if !ended[r.Process] {
			table = append(table, r.Reservation)
		}
	}
	return table.Active(tx.Now())
}

// CheckReserved refuses addresses that overlap another actor's reservation.
func (tx *Tx) CheckReserved(actor string, addrs []addr.Addr) error {
	if len(addrs) == 0 {
		return nil
	}
	active, err := tx.Reservations()
	if err != nil {
		return err
	}
	r, blocked := active.Blocking(actor, addr.Strings(addrs))
	if !blocked {
		return nil
	}
	why := ""
	if r.Reason != "" {
		why = fmt.Sprintf(": %q", r.Reason)
	}
	return fault.New(fault.Reserved,
		fmt.Sprintf("Wait until %s releases it or it expires, or keep to other resources with `only`.", r.Actor),
		"%s is reserved by %s until %s%s", r.Addr, r.Actor, stamp(r.Until), why).
		With(fault.Details{Addr: r.Addr, Actor: r.Actor, Reason: r.Reason, Since: r.Since, Until: r.Until})
}

// Hold is who asks for reservations, for how long and why.
type Hold struct {
	Actor, Reason string
	TTL           time.Duration
	// Plan is the plan that they are made with, if any.
	Plan string
	// PID, if not zero, is a process on this machine with which they end.
	PID int
}

// Reserve reserves all of addrs, or none, and renews those that the actor holds already.
func (tx *Tx) Reserve(hold Hold, addrs []addr.Addr) (until time.Time, err error) {
	if len(hold.Reason) > longestReason {
		return time.Time{}, fault.New(fault.InvalidArgument, "Give the reason in a sentence or two.",
			"a reservation's reason of %d bytes is longer than the limit of %d", len(hold.Reason), longestReason)
	}
	if err := tx.CheckReserved(hold.Actor, addrs); err != nil {
		return time.Time{}, err
	}
	if err := tx.dropExpiredReservations(); err != nil {
		return time.Time{}, err
	}
	terms := reservations.Reservation{
		Actor: hold.Actor, Reason: hold.Reason, Since: tx.Now(), Until: tx.Now().Add(hold.TTL),
	}
	holder := ""
	if hold.PID != 0 {
		holder = process.Of(hold.PID).Text()
	}
	return terms.Until, tx.editReservations(hold.Actor, func(own reservations.Table, tied ties) reservations.Table {
		for _, a := range addr.Strings(addrs) {
			plan := hold.Plan
			if earlier, isHeld := tied[a]; isHeld && earlier.Plan == "" {
				plan = "" // What was asked for by name never comes to belong to a plan.
			}
			tied[a] = tie{Plan: plan, Process: holder}
		}
		return own.Grant(addr.Strings(addrs), terms)
	})
}

// Release ends the actor's reservations at or beneath addrs, or all of them if addrs is nil.
func (tx *Tx) Release(actor string, addrs []addr.Addr) (released []addr.Addr, err error) {
	err = tx.editReservations(actor, func(own reservations.Table, _ ties) (kept reservations.Table) {
		if addrs != nil {
			own, kept = own.Release(actor, addr.Strings(addrs))
		}
		for _, r := range own {
			released = append(released, addr.Addr(r.Addr))
		}
		return kept
	})
	return addr.Sorted(released), err
}

// ReleaseForPlan ends the actor's reservations that were made with a plan.
func (tx *Tx) ReleaseForPlan(actor, planID string) (released []addr.Addr, err error) {
	err = tx.editReservations(actor, func(own reservations.Table, tied ties) (kept reservations.Table) {
		for _, r := range own {
			if tied[r.Addr].Plan == planID {
				released = append(released, addr.Addr(r.Addr))
			} else {
				kept = append(kept, r)
			}
		}
		return kept
	})
	return addr.Sorted(released), err
}

// Revoke ends anyone's reservations at or beneath addrs, and returns them.
func (tx *Tx) Revoke(addrs []addr.Addr) (revoked reservations.Table, err error) {
	active, err := tx.Reservations()
	if err != nil {
		return nil, err
	}
	actors := map[string]bool{}
	for _, r := range active {
		if addr.AnyCovers(addrs, addr.Addr(r.Addr)) {
			revoked = append(revoked, r)
			actors[r.Actor] = true
		}
	}
	for actor := range actors {
		if _, err := tx.Release(actor, addrs); err != nil {
			return nil, err
		}
	}
	return revoked, nil
}

// editReservations replaces an actor's reservations by what edit returns. It may change their ties too.
func (tx *Tx) editReservations(actor string, edit func(reservations.Table, ties) reservations.Table) error {
	key := named(reservationPrefix, actor)
	stored, found, err := load[[]storedReservation](tx, key)
	if err != nil {
		return err
	}
	own := tx.inForce(stored)
	before := ties{}
	for _, r := range stored {
		before[r.Addr] = r.tie
	}
	tied := ties{}
	for _, r := range own {
		tied[r.Addr] = before[r.Addr]
	}

	var edited []storedReservation
	for _, r := range edit(own, tied) {
		edited = append(edited, storedReservation{r, tied[r.Addr]})
	}
	if len(edited) > 0 {
		return tx.put(key, edited)
	}
	if found {
		tx.kv.Delete(key)
	}
	return nil
}

// dropExpiredReservations clears up after actors that never came back.
func (tx *Tx) dropExpiredReservations() error {
	return kv.Each(tx.kv, kv.Range{Prefix: reservationPrefix}, func(pair kv.Pair) (bool, error) {
		stored, err := decode[[]storedReservation](tx, pair)
		if err == nil && len(tx.inForce(stored)) == 0 {
			tx.kv.Delete(pair.Key)
		}
		return true, err
	})
}
