package state

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Each reader of a large group has all its members in Deps. The index of dependents holds what such records have in
// common once, as a list: with Deps of [m1 … m99, x] and [m1 … m99, y], both depend on one list, and on x or y.
// Lists are never stored, and which ones there are depends on the order in which the records came.

const (
	// longestUnlisted is the most dependencies that the index keeps one by one for a record.
	longestUnlisted = 32
	// mostTried bounds the lists that one record is compared with.
	mostTried  = 8
	listPrefix = "#list-"
)

// dependencyIndex finds the records that depend on an address. It is immutable.
type dependencyIndex struct {
	// dependents lists, for each address and each list's name, the records that have it among their entries.
	dependents addr.Tree[[]addr.Addr]
	// entries holds, for a record with many Deps, the names of its lists and the Deps that are in none of them.
	entries addr.Tree[[]addr.Addr]
	// members holds each list by its name, and lists names those that hold an address, the newest last.
	members, lists addr.Tree[[]addr.Addr]
}

type indexEdit struct {
	dependents              addr.Tree[[]addr.Addr]
	relinks                 addr.Relinks
	entries, members, lists addr.Editor[[]addr.Addr]
	// left holds the lists that some record has stopped depending on.
	left []addr.Addr
}

func (x dependencyIndex) edit() *indexEdit {
	return &indexEdit{
		dependents: x.dependents,
		relinks:    addr.Relinks{},
		entries:    x.entries.Edit(),
		members:    x.members.Edit(),
		lists:      x.lists.Edit(),
	}
}

// change notes that the Deps of the record at a were before, and are now after.
func (e *indexEdit) change(a addr.Addr, before, after []addr.Addr) {
	if slices.Equal(before, after) {
		return
	}
	if len(before) > longestUnlisted {
		before, _ = e.entries.Get(a)
		e.entries.Delete(a)
		for _, entry := range before {
			if strings.HasPrefix(string(entry), listPrefix) {
				e.left = append(e.left, entry)
			}
		}
	}
	if len(after) > longestUnlisted {
		after = e.entriesOf(after)
		e.entries.Set(a, after)
	}
	e.relinks.Change(a, before, after)
}

func (e *indexEdit) entriesOf(deps []addr.Addr) []addr.Addr {
	var names []addr.Addr
	for len(deps) > longestUnlisted {
		var name addr.Addr
		name, deps = e.takeList(deps)
		names = append(names, name)
	}
	return append(names, deps...)
}

// takeList returns a list of some of deps, and the rest of them. It prefers a list that is there,
// then what deps have in common with one, and otherwise makes a list of them all.
func (e *indexEdit) takeList(deps []addr.Addr) (name addr.Addr, rest []addr.Addr) {
	names, _ := e.lists.Get(deps[len(deps)/2])
	common := deps
	for _, name := range slices.Backward(names[max(0, len(names)-mostTried):]) {
		members, _ := e.members.Get(name)
		others := addr.Without(deps, members)
		shared := len(deps) - len(others)
		if shared == len(members) {
			return name, others
		}
		if shared > longestUnlisted && rest == nil && len(others) > 0 {
			common = addr.Without(deps, others)
			rest = others
		}
	}
	return e.addList(common), rest
}

func (e *indexEdit) addList(members []addr.Addr) addr.Addr {
	sum := sha256.Sum256([]byte(strings.Join(addr.Strings(members), "\x00")))
	name := addr.Addr(fmt.Sprintf("%s%x", listPrefix, sum[:16]))
	if _, known := e.members.Get(name); known {
		return name
	}
	e.members.Set(name, members)
	for _, member := range members {
		names, _ := e.lists.Get(member)
		e.lists.Set(member, append(slices.Clip(names), name))
	}
	return name
}

func (e *indexEdit) removeList(name addr.Addr) {
	members, _ := e.members.Get(name)
	e.members.Delete(name)
	for _, member := range members {
		names, _ := e.lists.Get(member)
		names = slices.DeleteFunc(slices.Clone(names), func(other addr.Addr) bool { return other == name })
		if len(names) > 0 {
			e.lists.Set(member, names)
		} else {
			e.lists.Delete(member)
		}
	}
}

func (e *indexEdit) done() dependencyIndex {
	dependents := e.relinks.Apply(e.dependents)
	for _, name := range addr.Sorted(e.left) {
		if _, used := dependents.Get(name); !used {
			e.removeList(name)
		}
	}
	return dependencyIndex{
		dependents: dependents,
		entries:    e.entries.Done(),
		members:    e.members.Done(),
		lists:      e.lists.Done(),
	}
}
