package planner

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// Drift is a record that was read and differs from its object.
type Drift struct {
	Addr addr.Addr
	// Gone says that the object does not exist.
	Gone bool
	// Action is what the plan does about it. A sweep gives none.
	Action  report.Action
	Reasons []string
}

// marked returns the records that were read and carry a mark, by address.
func (p *planner) marked() []*state.Record {
	var addrs []addr.Addr
	for a, read := range p.readings {
		if read.record.Mark != "" {
			addrs = append(addrs, a)
		}
	}
	var records []*state.Record
	for _, a := range addr.Sorted(addrs) {
		records = append(records, p.readings[a].record)
	}
	return records
}

// drifted lists the marked records, each with what the changes do about it.
func (p *planner) drifted(changes []*plan.Change) []Drift {
	marked := p.marked()
	if len(marked) == 0 {
		return nil
	}
	byRecord := map[addr.Addr]*plan.Change{}
	for _, c := range changes {
		byRecord[c.RecordAddr()] = c
	}
	var drifted []Drift
	for _, record := range marked {
		drift := Drift{Addr: record.Addr, Gone: record.Mark == state.MarkGone, Action: report.NoOp}
		var why reasons
		if c := byRecord[record.Addr]; c != nil {
			drift.Action = c.Action
			why = slices.Clone(c.Why)
		}
		kind := driftReason(record)
		if !slices.ContainsFunc(why, func(reason report.Reason) bool { return reason.Kind == kind }) {
			why = why.and(kind)
		}
		drift.Reasons = why.sentences()
		drifted = append(drifted, drift)
	}
	return drifted
}
