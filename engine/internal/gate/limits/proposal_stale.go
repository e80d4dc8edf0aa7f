package limits

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// ProposalCheck tells whether proposed files still do only what was planned, now that the root may have
// moved on. Two proposals that each change nothing can, together, declare what neither was allowed to.
type ProposalCheck struct {
	// Graph is as planned, and Edited lists the nodes that the files changed then, sorted.
	Graph  *lang.Graph
	Edited []addr.Addr
	// Unattended is set when no person has had to read the files, so that a doubt is enough to refuse them.
	Unattended bool
}

// Changed lists the reasons why the proposal is stale, given the root as it is now and with the files in place.
// merged says that those hold text which nobody has written or read: the plan's edits joined with others'.
func (c ProposalCheck) Changed(now Proposal, merged bool) []string {
	if merged && (now.Proposed == nil || now.Current == nil) {
		return []string{"the proposed files have changed on disk, and the root does not evaluate with both changes"}
	}
	if now.Proposed == nil {
		return []string{"the root has changed, and " + now.unchecked()}
	}
	// An approver has read the files, but not a loop that came since, whose nodes are missing from both graphs.
	if c.Unattended || len(NewlyOpen(c.Graph, now.Proposed)) > 0 {
		if doubt := now.unchecked(); doubt != "" {
			return []string{"the root has changed, and " + doubt}
		}
	}
	var reasons []string
	for _, name := range c.unplanned(now) {
		reasons = append(reasons, "the proposed files would now make another change to "+name)
	}
	return reasons
}

// unplanned names what the files change now, and did not change in that way when they were planned.
func (c ProposalCheck) unplanned(now Proposal) []string {
	if now.Current == nil {
		// Nothing tells the files' doing from others', so all must be as planned.
		return addr.Strings(Proposal{Current: c.Graph, Proposed: now.Proposed}.edited())
	}
	var names []string
	planned := withReaders(c.Graph, c.Edited)
	moved := now.Proposed.Since(c.Graph)
	for _, a := range now.edited() {
		_, wasEdited := slices.BinarySearch(planned, a)
		_, differs := slices.BinarySearch(moved, a)
		if differs || !wasEdited {
			names = append(names, string(a))
		}
	}
	names = append(names, c.newlyConfigured(now, planned)...)
	settings := now.Proposed.Settings
	if settings != now.Current.Settings && settings != c.Graph.Settings {
		names = append(names, "$settings")
	}
	return names
}

// newlyConfigured names the providers that read what the files change, and did not when those were planned.
func (c ProposalCheck) newlyConfigured(now Proposal, planned []addr.Addr) []string {
	changedThen := map[addr.Addr]bool{}
	for _, a := range planned {
		changedThen[a] = true
	}
	changedNow := now.changed()
	var names []string
	for provider := range now.Proposed.OfKind(lang.Provider) {
		if changedNow[provider.Addr] || !reaches(now.Proposed, provider, changedNow, map[addr.Addr]bool{}) {
			continue
		}
		then, wasDeclared := c.Graph.Nodes.Get(provider.Addr)
		if !wasDeclared || !reaches(c.Graph, then, changedThen, map[addr.Addr]bool{}) {
			names = append(names, string(provider.Addr))
		}
	}
	return names
}

// NewlyOpen lists the loops and guards whose nodes are missing from a graph, and were not from the planned one.
func NewlyOpen(planned, now *lang.Graph) []lang.Shape {
	return slices.DeleteFunc(slices.Clone(now.Shapes), func(shape lang.Shape) bool {
		wasOpen := slices.ContainsFunc(planned.Shapes, func(old lang.Shape) bool {
			return len(old.Open) > 0 && old.Under == shape.Under
		})
		return len(shape.Open) == 0 || wasOpen
	})
}
