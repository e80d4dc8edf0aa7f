package plan

import (
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Lists holds, once, the long lists of addresses that many changes have in common.
//
// An entry of a change's Reads, Needs, Holders or Dependents, of Plan.Affected or of another list may be the name
// of one. When 1,000 resources each read all of 1,000 others, a plan then holds 2,000 entries and not a million.
// A name is an [addr.Addr.Part], so it is no record's address.
type Lists map[addr.Addr][]addr.Addr

// Spread returns the entries with the members of each list in place of its name.
// It leaves out the lists in seen, and adds the others to it. seen may be nil.
func (l Lists) Spread(entries []addr.Addr, seen map[addr.Addr]bool) []addr.Addr {
	if len(l) == 0 {
		return entries
	}
	if seen == nil {
		seen = map[addr.Addr]bool{}
	}
	var members []addr.Addr
	for _, entry := range entries {
		list, isName := l[entry]
		if !isName {
			members = append(members, entry)
		} else if !seen[entry] {
			seen[entry] = true
			members = append(members, l.Spread(list, seen)...)
		}
	}
	return members
}

// Split parts the entries into the names of lists and the rest.
func (l Lists) Split(entries []addr.Addr) (names, rest []addr.Addr) {
	for _, entry := range entries {
		if l[entry] != nil {
			names = append(names, entry)
		} else {
			rest = append(rest, entry)
		}
	}
	return names, rest
}

// Shown returns a function that spells entries for people, with the members of each list in place of its name.
// Equal entries get one slice, which the caller must not change.
func (p *Plan) Shown() func(entries []addr.Addr) []string {
	members := map[string][]addr.Addr{}
	spelt := map[string][]string{}
	return func(entries []addr.Addr) []string {
		names, rest := p.Lists.Split(entries)
		if len(names) == 0 {
			return shownAddrs(rest)
		}
		lists := Key(names)
		if members[lists] == nil {
			members[lists] = p.shownMembers(names)
		}
		all := Key(entries)
		if spelt[all] == nil {
			spelt[all] = addr.Strings(addr.Union(members[lists], known(rest)))
		}
		return spelt[all]
	}
}

func (p *Plan) shownMembers(names []addr.Addr) []addr.Addr {
	members := p.Lists.Spread(names, nil)
	if p.ShowsBlocks {
		for i, member := range members {
			members[i] = member.WithoutKeys()
		}
	}
	return known(members)
}

// Key returns a text that is the same for equal entries alone.
func Key(entries []addr.Addr) string { return strings.Join(addr.Strings(entries), "\x00") }
