package plan

import "github.com/plangate/plangate/engine/internal/model/addr"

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

// Shown returns a function that spells entries for people. In place of a list it gives its members' blocks,
// such as aws_instance.web for all its instances.
func (l Lists) Shown() func(entries []addr.Addr) []string {
	blocks := map[addr.Addr][]addr.Addr{}
	return func(entries []addr.Addr) []string {
		var shown []addr.Addr
		for _, entry := range entries {
			if l[entry] == nil {
				shown = append(shown, entry)
				continue
			}
			if blocks[entry] == nil {
				members := l.Spread([]addr.Addr{entry}, nil)
				for i, member := range members {
					members[i] = member.WithoutKeys()
				}
				blocks[entry] = addr.Sorted(members)
			}
			shown = append(shown, blocks[entry]...)
		}
		return shownAddrs(shown)
	}
}
