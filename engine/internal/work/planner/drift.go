package planner

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Findings is what the reads of a plan or sweep found. Each list is sorted by address.
type Findings struct {
	Drifted []Drift
	Noted   []Note
	// Unread is empty unless the request is a survey.
	Unread []Unread
}

// Drift is a record that was read and differs from its object, or from what its provider would make of that.
type Drift struct {
	Addr addr.Addr
	// Gone says that the object does not exist.
	Gone bool
	// Action is what the plan does about it. A sweep gives none.
	Action  report.Action
	Reasons []string
	Diff
}

// Note holds the differences of one object that ask for nothing.
type Note struct {
	Addr addr.Addr
	Diff
}

// Diff names some attributes, with their masked values on both sides.
type Diff struct {
	Changed       []string
	Before, After report.Attributes
}

func newDiff(names []string, before, after cty.Value) Diff {
	if len(names) == 0 {
		return Diff{}
	}
	masked := func(object cty.Value) report.Attributes {
		attributes := secrets.Projection{}.Attributes(object)
		maps.DeleteFunc(attributes, func(name string, _ json.RawMessage) bool { return !slices.Contains(names, name) })
		return attributes
	}
	return Diff{Changed: names, Before: masked(before), After: masked(after)}
}

// findings lists what the reads found, with what the changes do about it.
func (w *pass) findings(changes []*plan.Change) Findings {
	found := Findings{Unread: w.unread.list()}
	var notable []addr.Addr
	for a, read := range w.readings {
		if read.differs || read.record.Mark != "" {
			notable = append(notable, a)
		}
	}
	if len(notable) == 0 {
		return found
	}
	byRecord := map[addr.Addr]*plan.Change{}
	for _, c := range changes {
		byRecord[c.RecordAddr()] = c
	}
	for _, a := range addr.Sorted(notable) {
		read := w.readings[a]
		c := byRecord[a]
		if read.record.Mark.Lasts() || (c != nil && c.Has(report.ProviderPlans)) {
			found.Drifted = append(found.Drifted, w.newDrift(read, c))
		}
		if len(read.found.Noted) > 0 {
			found.Noted = append(found.Noted, Note{Addr: a, Diff: read.noted()})
		}
	}
	return found
}

func (w *pass) newDrift(read *reading, c *plan.Change) Drift {
	record := read.record
	drift := Drift{
		Addr:   record.Addr,
		Gone:   record.Mark == state.MarkGone,
		Action: report.NoOp,
		Diff:   w.driftOf(read.node, record, c),
	}
	var why reasons
	if c != nil {
		drift.Action = c.Action
		why = slices.Clone(c.Why)
	}
	if kind := driftReason(record); record.Mark.Lasts() && (c == nil || !c.Has(kind)) {
		why = why.and(kind)
	}
	if !record.Mark.Lasts() {
		why = slices.DeleteFunc(why, func(reason report.Reason) bool { return reason.Kind == read.reason })
	}
	drift.Reasons = why.sentences()
	return drift
}

// driftOf shows how the object of the node at a differs from what was applied. Where the object
// is as applied and its provider plans c all the same, it shows that change. c may be nil.
func (w *pass) driftOf(a addr.Addr, record *state.Record, c *plan.Change) Diff {
	if c != nil && c.Overwrites() && (record.Mark == state.MarkRestless || c.Has(report.ProviderPlans)) {
		return newDiff(plan.Differing(c.Before, c.After), c.Before, c.After)
	}
	t, err := w.World.Schema(record.Provider, schema.Resource, record.Type)
	if err != nil || record.Mark != state.MarkChanged || record.BeforeDrift == nil {
		return Diff{}
	}
	before, beforeFits := eval.Decode(record.BeforeDrift, t)
	after, afterFits := eval.Decode(record.Object, t)
	if read := w.reading(record.Addr); read != nil && !beforeFits {
		before = read.prior
		beforeFits = true
	}
	if !beforeFits || !afterFits {
		return Diff{}
	}
	return newDiff(w.run.Compare(a, t.Block, before, after).Drift, before, after)
}
