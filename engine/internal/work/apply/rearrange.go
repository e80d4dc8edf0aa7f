package apply

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// rearrange carries out all that the part moves and forgets, in one commit and before any provider is called.
// Whenever the apply stops, each object then has exactly one record, and dependencies name the same objects as before.
func (j *job) rearrange(tasks []*task) error {
	renamed := map[addr.Addr]addr.Addr{}
	for _, t := range tasks {
		if t.From != "" {
			renamed[t.From] = t.Addr
		}
	}
	regrouped := j.regrouped(renamed)
	var results []state.Result
	filled := map[addr.Addr]bool{}
	for _, t := range tasks {
		if result, needed := j.rearranged(t, renamed, regrouped); needed {
			results = append(results, result)
			filled[t.Addr] = true
		}
	}
	for old := range renamed {
		if !filled[old] {
			// Where a new resource takes the address, its creation is the last step there.
			successor := j.inPart[old]
			done := successor == nil || successor.Mode == report.Output
			results = append(results, state.Result{Addr: old, Action: report.Move, Done: done})
		}
	}
	if len(results) == 0 {
		return nil
	}
	return j.journal.CommitTogether(results)
}

// rearranged gives the task its record as the moves leave it, and reports whether that needs storing.
func (j *job) rearranged(
	t *task, renamed map[addr.Addr]addr.Addr, regrouped map[addr.Addr][]addr.Addr,
) (result state.Result, needed bool) {
	result = state.Result{Addr: t.Addr, Action: t.Action}
	if t.Action == report.Forget {
		result.Forgotten = 1
		result.Done = true
		return result, true
	}
	if t.original == nil {
		return result, false
	}
	record := *t.original
	record.Addr = t.Addr
	record.Deps = renameAll(record.Deps, renamed, regrouped)
	if t.From == "" && !j.Plan.StateOnly && slices.Equal(record.Deps, t.original.Deps) {
		return result, false
	}
	if t.Moves() {
		record.From = t.From
		record.Actor = j.Plan.Actor
		record.Txn = j.txn.ID
		t.original = &record
	}
	if j.Plan.StateOnly {
		record.Provider = t.Provider
		record.Instance = cmp.Or(t.Instance, record.Instance)
		result.Done = true
	}
	t.current = new(record)
	if j.affected[t.Addr] != nil && record.Mark == "" {
		t.current.Mark = state.MarkAffected
	}
	result.Record = t.current
	return result, true
}

// regrouped maps each group that records depend on, and whose members move, to the groups that hold them afterwards.
func (j *job) regrouped(renamed map[addr.Addr]addr.Addr) map[addr.Addr][]addr.Addr {
	regrouped := map[addr.Addr][]addr.Addr{}
	for old := range renamed {
		for _, group := range j.State.Groups(old) {
			if regrouped[group] != nil {
				continue
			}
			var now []addr.Addr
			for _, member := range j.State.Members(group) {
				if to := renamed[member]; to != "" && !group.Covers(to) {
					now = append(now, to.WithoutKeys())
				} else if j.record(member).Mode == report.Managed {
					now = append(now, group)
				}
			}
			regrouped[group] = addr.Sorted(now)
		}
	}
	return regrouped
}

// convertRecords makes the records that move to another type those of the objects that the plan found.
func (j *job) convertRecords() {
	j.converted = map[addr.Addr]*state.Record{}
	for _, c := range j.Part {
		record := j.record(c.From)
		if !c.Has(report.Converted) || record == nil || record.Object == nil || c.Before == cty.NilVal {
			continue
		}
		node, _ := j.Graph.Nodes.Get(c.Addr)
		object := eval.Object{Value: c.Before, Private: c.Private, Identity: c.Identity}
		j.converted[c.From], _ = j.World.Converted(record, node, object) // The plan has stored it once already.
	}
}

func renameAll(addrs []addr.Addr, renamed map[addr.Addr]addr.Addr, regrouped map[addr.Addr][]addr.Addr) []addr.Addr {
	if len(renamed) == 0 {
		return addrs
	}
	var now []addr.Addr
	for _, a := range addrs {
		if groups, isGroup := regrouped[a]; isGroup {
			now = append(now, groups...)
		} else {
			now = append(now, cmp.Or(renamed[a], a))
		}
	}
	return addr.Sorted(now)
}
