package gate

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval/naming"
)

// takenNames lists the files and ids that were free when the part was planned, and that another resource has now.
// Two plans that each create keys/web.pem share no record, so no revision would tell.
func takenNames(work Work, records *state.Snapshot) []string {
	namer := naming.New(work.Root)
	var takers []*plan.Change
	for _, c := range work.Part {
		// A change that is known to share its name was judged as such.
		if c.Mode == report.Managed && len(c.SharesWith) == 0 && takesName(c, namer, records) {
			takers = append(takers, c)
		}
	}
	if len(takers) == 0 || work.Graph == nil {
		return nil
	}

	holders := map[naming.Name]*state.Record{}
	patterns := map[string][]naming.Pattern{}
	for a, record := range records.Records.Under("") {
		if !record.ReadAt.After(work.Plan.Created) {
			continue // Writing an object sets that time, so the planner saw this one.
		}
		if _, pinned := work.Plan.Revisions[a]; pinned {
			continue
		}
		names, pattern := namer.OfRecord(record)
		for _, name := range names {
			holders[name] = record
		}
		if !slices.ContainsFunc(patterns[record.Type], pattern.Equal) {
			patterns[record.Type] = append(patterns[record.Type], pattern)
		}
	}

	var reasons []string
	for _, c := range takers {
		object := naming.TextsOf(c.After)
		node, declared := work.Graph.Nodes.Get(c.Addr)
		for _, name := range namer.Of(c.Provider, c.Type, object, patterns[c.Type]) {
			holder := holders[name]
			if holder == nil || !declared {
				continue
			}
			samePlace := holder.Instance == node.Instance && naming.SameScope(object, naming.Recorded(holder))
			if name.Kind == naming.File || samePlace {
				reasons = append(reasons,
					fmt.Sprintf("%s has taken the %s that %s names", holder.Addr, name.Kind, c.Addr))
				break
			}
		}
	}
	return reasons
}

// takesName reports whether a change gives its object a name that it does not have yet.
func takesName(c *plan.Change, namer naming.Namer, records *state.Snapshot) bool {
	writes := c.Action == report.Create || c.Action == report.Import || c.Overwrites()
	if !writes || !naming.HasNames(c.Provider, c.Type) {
		return false
	}
	record, ok := records.Records.Get(c.RecordAddr())
	if !ok || record.Type != c.Type {
		return true
	}
	before, pattern := namer.OfRecord(record)
	after := namer.Of(c.Provider, c.Type, naming.TextsOf(c.After), []naming.Pattern{pattern})
	return slices.ContainsFunc(after, func(name naming.Name) bool { return !slices.Contains(before, name) })
}
