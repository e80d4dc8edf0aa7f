package reservations

import (
	"iter"
	"slices"
	"time"
)

// Reservation keeps other actors from changing a subtree until a set time.
type Reservation struct {
	Addr   string    `json:"addr"`
	Actor  string    `json:"actor"`
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
}

// Table is a list of reservations. Its methods leave it as it is.
type Table []Reservation

// Active returns the reservations that have not expired by now.
func (t Table) Active(now time.Time) Table {
	active, _ := t.split(func(r Reservation) bool { return now.Before(r.Until) })
	return active
}

// Blocking returns the first reservation of another actor that covers one of addrs or lies beneath one.
func (t Table) Blocking(actor string, addrs []string) (Reservation, bool) {
	others, _ := t.split(func(r Reservation) bool { return r.Actor != actor })
	if len(others) == 0 {
		return Reservation{}, false
	}
	wanted := setOf(addrs)
	above := withAncestors(addrs)
	for _, r := range others {
		if above[r.Addr] || covered(wanted, r.Addr) {
			return r, true
		}
	}
	return Reservation{}, false
}

// Grant adds reservations on addrs with the other members of terms; see Blocking for who may have them.
// One that the actor already holds is renewed: it keeps its start, and its reason unless a new one is given.
func (t Table) Grant(addrs []string, terms Reservation) Table {
	missing := setOf(addrs)
	granted := slices.Clone(t)
	for i := range granted {
		if r := &granted[i]; r.Actor == terms.Actor && missing[r.Addr] {
			delete(missing, r.Addr)
			r.Until = terms.Until
			if terms.Reason != "" {
				r.Reason = terms.Reason
			}
		}
	}
	for _, addr := range addrs {
		if missing[addr] {
			delete(missing, addr)
			terms.Addr = addr
			granted = append(granted, terms)
		}
	}
	return granted
}

// Release ends the actor's reservations at or beneath addrs.
func (t Table) Release(actor string, addrs []string) (released, kept Table) {
	roots := setOf(addrs)
	return t.split(func(r Reservation) bool { return r.Actor == actor && covered(roots, r.Addr) })
}

// Fulfil ends the actor's reservations that cover an applied node and no node that is still pending.
func (t Table) Fulfil(actor string, applied, pending []string) (kept Table) {
	done := withAncestors(applied)
	open := withAncestors(pending)
	_, kept = t.split(func(r Reservation) bool { return r.Actor == actor && done[r.Addr] && !open[r.Addr] })
	return kept
}

func (t Table) split(test func(Reservation) bool) (yes, no Table) {
	for _, r := range t {
		if test(r) {
			yes = append(yes, r)
		} else {
			no = append(no, r)
		}
	}
	return yes, no
}

// lineage yields addr and its ancestors. It also cuts inside quoted names,
// which is harmless: such a piece equals no address.
func lineage(addr string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(addr) {
			if (addr[i] == '.' || addr[i] == '[') && !yield(addr[:i]) {
				return
			}
		}
		yield(addr)
	}
}

func covered(roots map[string]bool, addr string) bool {
	for ancestor := range lineage(addr) {
		if roots[ancestor] {
			return true
		}
	}
	return false
}

func withAncestors(addrs []string) map[string]bool {
	set := make(map[string]bool, len(addrs))
	for _, addr := range addrs {
		for ancestor := range lineage(addr) {
			set[ancestor] = true
		}
	}
	return set
}

func setOf(addrs []string) map[string]bool {
	set := make(map[string]bool, len(addrs))
	for _, addr := range addrs {
		set[addr] = true
	}
	return set
}
