package state

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// In the record of an OpenTofu root, one of Deps may stand for a group: all resources that it covers, and all
// that have it for their address without keys.
// For example, module.m and module.m.t.x both stand for module.m[0].t.x[1].

// Dependents returns, in order, the records that depend on the one at a.
func (s *Snapshot) Dependents(a addr.Addr) []addr.Addr { return s.NewDependents(a, nil) }

// NewDependents is Dependents without those that depend on a through a group or list in seen, to which it adds a's.
// Asking it of all members of a group therefore costs members plus dependents. seen may be nil.
func (s *Snapshot) NewDependents(a addr.Addr, seen map[addr.Addr]bool) []addr.Addr {
	dependents := s.DirectDependents(a)
	groups := s.GroupsAndLists(a)
	if len(groups) == 0 {
		return dependents
	}
	for _, group := range groups {
		if !seen[group] {
			dependents = append(dependents, s.GroupDependents(group)...)
		}
		if seen != nil {
			seen[group] = true
		}
	}
	return addr.Sorted(dependents)
}

// GroupsAndLists returns all that stands for the record at a and others. GroupDependents takes each.
func (s *Snapshot) GroupsAndLists(a addr.Addr) []addr.Addr {
	lists, _ := s.index.lists.Get(a)
	return append(s.Groups(a), lists...)
}

// DirectDependents returns, in order, the records that depend on a itself, and not through a group or list.
func (s *Snapshot) DirectDependents(a addr.Addr) []addr.Addr {
	dependents, _ := s.index.dependents.Get(a)
	return slices.Clone(dependents)
}

// GroupDependents returns, in order, the records that depend on a group and are not in it.
func (s *Snapshot) GroupDependents(group addr.Addr) []addr.Addr {
	dependents := s.DirectDependents(group)
	lists, _ := s.index.lists.Get(group)
	for _, list := range lists {
		dependents = append(dependents, s.DirectDependents(list)...)
	}
	return slices.DeleteFunc(addr.Sorted(dependents), func(a addr.Addr) bool { return standsFor(group, a) })
}

// Groups lists the groups that hold the record at a, and that some record depends on.
func (s *Snapshot) Groups(a addr.Addr) []addr.Addr {
	record, found := s.Records.Get(a)
	if !found || !record.Instance.IsProviderNode() {
		return nil
	}
	groups := slices.Collect(a.Ancestors())
	if block := a.WithoutKeys(); !block.Covers(a) {
		groups = append(groups, block)
	}
	return slices.DeleteFunc(groups, func(group addr.Addr) bool {
		_, named := s.index.dependents.Get(group)
		_, listed := s.index.lists.Get(group)
		return !named && !listed
	})
}

// Members lists the records that one of a record's Deps stands for.
func (s *Snapshot) Members(dep addr.Addr) []addr.Addr {
	if _, exact := s.Records.Get(dep); exact {
		return []addr.Addr{dep}
	}
	within := dep
	if steps := dep.Steps(); len(steps) > 2 && dep == dep.WithoutKeys() {
		within = addr.Tofu(steps[:2])
	}
	var members []addr.Addr
	for a, record := range s.Records.Under(within) {
		if record.Instance.IsProviderNode() && standsFor(dep, a) {
			members = append(members, a)
		}
	}
	return members
}

func standsFor(group, a addr.Addr) bool { return group.Covers(a) || group == a.WithoutKeys() }
