package gate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
)

// ChangedInState lists what has happened to the records that a part writes or reads, other than by the plan itself.
func ChangedInState(p *plan.Plan, part []*plan.Change, done plan.Done, snapshot *state.Snapshot) []string {
	var touched []addr.Addr
	for _, c := range part {
		// A read overwrites whatever planning has kept at its address meanwhile, unless that is a resource.
		if record, ok := snapshot.Records.Get(c.Addr); c.Action != report.Read || (ok && record.Mode == report.Managed) {
			touched = append(touched, plan.Writes([]*plan.Change{c})...)
		}
		touched = append(touched, c.Reads...)
		for _, need := range c.Needs {
			if done.Has(need) {
				touched = append(touched, need)
			}
		}
	}
	var reasons []string
	for _, a := range addr.Sorted(touched) {
		expected, written := done[a]
		if !written {
			expected = p.Revisions[a]
		}
		if revision := snapshot.Revision(a); revision != expected {
			reasons = append(reasons, fmt.Sprintf("%s changed in state (revision %d, plan expected %d)", a, revision, expected))
		}
	}
	for _, c := range part {
		if !c.Destroys() && c.From == "" {
			continue
		}
		for _, dependent := range snapshot.Dependents(c.RecordAddr()) {
			_, known := slices.BinarySearch(c.Dependents, dependent)
			if _, planned := p.Revisions[dependent]; !known && !planned {
				reasons = append(reasons, fmt.Sprintf("%s has come to depend on %s since the plan was made", dependent, c.RecordAddr()))
			}
		}
	}
	return reasons
}

// ChangedProviders lists the providers of a plan's nodes whose installed version is another now.
func ChangedProviders(p *plan.Plan, part []*plan.Change, catalog *install.Catalog) []string {
	others := map[string]bool{}
	for _, c := range p.Changes {
		others[c.Provider] = true
	}
	for _, c := range part {
		delete(others, c.Provider)
	}
	var reasons []string
	for _, name := range slices.Sorted(maps.Keys(p.Providers)) {
		switch installed, ok := catalog.Get(name); {
		case others[name]:
		case !ok:
			reasons = append(reasons, fmt.Sprintf("the provider %s is no longer installed", name))
		case installed.Version != p.Providers[name]:
			reasons = append(reasons, fmt.Sprintf("provider version changed for %s (%s -> %s)", name, p.Providers[name], installed.Version))
		}
	}
	return reasons
}
