package plan

import (
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
)

// LocalFile is a file on the planner's machine that a change relies on, as it was when the plan was made.
type LocalFile struct {
	// Path starts at the root, unless it is absolute.
	Path string `json:"path"`
	// Label names the file in a message. It is not the path where that is secret.
	Label  string `json:"label"`
	SHA256 string `json:"sha256"`
	// Opened says that the provider will open the file, so it must be there. Otherwise it only must not differ.
	Opened bool `json:"opened,omitempty"`
	// Made says that planning wrote the file, so that any other plan may write it anew, even during the apply.
	Made bool `json:"made,omitempty"`
}

const asideLabel = ".$displaced"

// Aside returns where a record waits for its deletion once a move has taken its address.
// No node is declared inside another, and no revision is used twice, so that address is free.
func Aside(a addr.Addr, revision uint64) addr.Addr {
	return a + addr.Addr(asideLabel+strconv.FormatUint(revision, 10))
}

// Displaced reports whether the change ends a record whose address a move takes.
// Its From is then that address, and its Addr the one that [Aside] gave.
func (c *Change) Displaced() bool {
	return c.From != "" && (c.Action == report.Delete || c.Action == report.Forget)
}

// Moves reports whether the change gives an object a new address.
func (c *Change) Moves() bool { return c.From != "" && !c.Displaced() }

// ShownAddr returns the address by which people and policies know the change.
func (c *Change) ShownAddr() addr.Addr {
	if c.Displaced() {
		return c.From
	}
	return c.Addr
}

// shownAddrs spells a list of changes as people know them.
func shownAddrs(addrs []addr.Addr) []string { return addr.Strings(known(addrs)) }

// known returns, sorted, the addresses by which people know some changes.
func known(addrs []addr.Addr) []addr.Addr {
	shown := make([]addr.Addr, len(addrs))
	for i, a := range addrs {
		own, _, _ := strings.Cut(string(a), asideLabel)
		shown[i] = addr.Addr(own)
	}
	return addr.Sorted(shown)
}

// chained maps each change to those that it hands an address to, or takes one from.
// In the moves c to b and b to a, the changes at a and b are chained.
func chained(changes []*Change) map[addr.Addr][]addr.Addr {
	links := map[addr.Addr][]addr.Addr{}
	for _, c := range changes {
		if c.From != "" {
			links[c.Addr] = append(links[c.Addr], c.From)
			links[c.From] = append(links[c.From], c.Addr)
		}
	}
	return links
}

// needsSecondFormat reports whether a program that knows only the first format would apply the plan wrongly.
func (p *Plan) needsSecondFormat() bool {
	if p.StateOnly || len(p.Lists) > 0 {
		return true
	}
	byAddr := Index(p.Changes)
	for _, c := range p.Changes {
		chain := c.From != "" && byAddr[c.From] != nil
		held := c.LeavesBehind != "" || len(c.SharesWith) > 0 || c.Unreceived || len(c.Endangers) > 0
		if chain || held || c.Action == report.Forget {
			return true
		}
	}
	return false
}
