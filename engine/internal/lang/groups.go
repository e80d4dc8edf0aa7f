package lang

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// A group is a Value that stands for a long list of nodes in the Deps, Reads and Attributes of others.
// When 1,000 resources each read all of 1,000 others, the graph then has 2,000 edges and not a million.
// It has no value of its own, and is never evaluated: whoever reads it reads its members. No member is a group.

const groupPrefix = "#group-"

// NewGroup returns the group of the nodes that some references name. They must be sorted.
// Unless it isRead, it only orders. Equal arguments give the same address, which no declaration can have.
func NewGroup(references []Reference, isRead bool) *Node {
	group := &Node{Kind: Value}
	text := fmt.Append(nil, isRead)
	for _, reference := range references {
		group.Deps = append(group.Deps, reference.Addr)
		text = append(append(text, 0), reference.Addr...)
		text = append(append(text, 0), reference.Attribute...)
	}
	sum := sha256.Sum256(text)
	group.Addr = addr.Addr(fmt.Sprintf("%s%x", groupPrefix, sum[:16]))
	group.Deps = addr.Sorted(group.Deps)
	if isRead {
		group.Reads = group.Deps
		group.Attributes = []Attribute{{Reads: references}}
	}
	return group
}

// IsGroup reports whether a is the address of a group.
func IsGroup(a addr.Addr) bool { return strings.HasPrefix(string(a), groupPrefix) }

// Ungrouped returns a node's Deps or Reads with the members of each group in its place, sorted.
// The caller must not change the slice.
func (g *Graph) Ungrouped(addrs []addr.Addr) []addr.Addr {
	var own []addr.Addr
	var lists [][]addr.Addr
	for _, a := range addrs {
		if !IsGroup(a) {
			own = append(own, a)
			continue
		}
		group, _ := g.Nodes.Get(a)
		lists = append(lists, group.Deps)
	}
	return addr.Union(append(lists, own)...)
}

// EachDependent visits the nodes that depend on a, directly or through a group.
// It leaves out the groups in seen, and adds the others to it.
func (g *Graph) EachDependent(a addr.Addr, seen map[addr.Addr]bool, visit func(addr.Addr)) {
	for _, dependent := range g.Dependents(a) {
		if !IsGroup(dependent) {
			visit(dependent)
		} else if !seen[dependent] {
			seen[dependent] = true
			g.EachDependent(dependent, seen, visit)
		}
	}
}
