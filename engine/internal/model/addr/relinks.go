package addr

import (
	"cmp"
	"slices"
	"strings"
)

// Relinks gathers changes to an index that lists, in order, the dependents of each address.
type Relinks map[Addr][]relink

// relink is a dependent that a list gains or loses.
type relink struct {
	dependent Addr
	gained    bool
}

// Change notes that the dependencies of a were before, and are now after. It is quickest in order of address.
func (r Relinks) Change(a Addr, before, after []Addr) {
	if slices.Equal(before, after) {
		return
	}
	a = Addr(strings.Clone(string(a))) // It may point into a record's bytes, which the index must not keep alive.
	for _, dep := range before {
		r[dep] = append(r[dep], relink{dependent: a})
	}
	for _, dep := range after {
		r[dep] = append(r[dep], relink{dependent: a, gained: true})
	}
}

// Apply returns the index with the changes made. The one given, and its lists, stay as they are.
func (r Relinks) Apply(index Tree[[]Addr]) Tree[[]Addr] {
	editor := index.Edit()
	for dep, changes := range r {
		old, _ := index.Get(dep)
		if dependents := merged(old, changes); len(dependents) > 0 {
			editor.Set(dep, dependents)
		} else {
			editor.Delete(dep)
		}
	}
	return editor.Done()
}

// merged returns a sorted list with the changes made. Of several to one address, the last counts.
func merged(old []Addr, changes []relink) []Addr {
	slices.SortStableFunc(changes, func(a, b relink) int { return cmp.Compare(a.dependent, b.dependent) })
	out := make([]Addr, 0, len(old)+len(changes))
	for i, change := range changes {
		if i+1 < len(changes) && changes[i+1].dependent == change.dependent {
			continue
		}
		at, present := slices.BinarySearch(old, change.dependent)
		out = append(out, old[:at]...)
		old = old[at:]
		if present {
			old = old[1:]
		}
		if change.gained {
			out = append(out, change.dependent)
		}
	}
	return slices.Clip(append(out, old...))
}

// ListID tells lists apart by where they are stored. The readers of a group share one list of its members,
// so what follows from that list can be found once for all of them.
type ListID struct {
	first  *Addr
	length int
}

// IDOf returns the identity of a list that is never changed.
func IDOf(list []Addr) ListID {
	if len(list) == 0 {
		return ListID{}
	}
	return ListID{&list[0], len(list)}
}
