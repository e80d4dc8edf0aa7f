package planner

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/age"
)

// SweepResult is what Sweep found.
type SweepResult struct {
	// Records counts the records that the request covers, and Due those of them that were overdue.
	Records int
	Due     int
	// Read lists the records that were read, oldest first.
	Read     []addr.Addr
	Drifted  []Drift
	Warnings []string
	Reads    Reads
}

// Sweep reads the overdue records, oldest first and at most limit of them unless that is zero.
// It plans nothing. Beside an error, the result holds only Reads.
func Sweep(ctx context.Context, request Request, limit int) (SweepResult, error) {
	p := newPlanner(request)
	var result SweepResult
	err := fault.Contain(func() (err error) {
		result, err = p.sweep(ctx, limit)
		return err
	})
	result.Reads = p.reads()
	return result, err
}

func (p *planner) sweep(ctx context.Context, limit int) (SweepResult, error) {
	graph, err := p.expand(ctx, false)
	if err != nil {
		return SweepResult{}, err
	}
	noNode := func(addr.Addr) bool { return false }
	if err := p.Checker.CheckPass(ctx, graph, noNode); err != nil {
		return SweepResult{}, err
	}

	w := p.newPass(graph, nil)
	w.asRecorded = true
	due, records := w.overdue()
	result := SweepResult{Records: records, Due: len(due)}
	if limit > 0 && limit < len(due) {
		due = due[:limit]
	}
	err = w.readAll(ctx, due)
	w.close()
	if err != nil {
		return SweepResult{}, err
	}

	for _, request := range due {
		result.Read = append(result.Read, request.node)
	}
	for _, record := range p.marked() {
		drift := Drift{Addr: record.Addr, Reasons: because(report.SweepDiffers).sentences()}
		if record.Mark == state.MarkGone {
			drift.Gone = true
			drift.Reasons = because(report.SweepGone).sentences()
		}
		result.Drifted = append(result.Drifted, drift)
	}
	result.Warnings = p.warnings.List()
	return result, nil
}

// overdue lists the covered records that are due to be read, oldest first, and counts all that are covered.
func (w *pass) overdue() (due []readRequest, records int) {
	for a, record := range w.State.Records.Under("") {
		if record.Mode != report.Managed || record.Object == nil {
			continue
		}
		if w.Only != nil && !addr.AnyCovers(w.Only, a) {
			continue
		}
		records++
		if age.Overdue(w.ageOf(a), record.ReadAt, w.Now) {
			due = append(due, readRequest{node: a, record: record, reason: report.ReadOverdue})
		}
	}
	slices.SortStableFunc(due, func(a, b readRequest) int { return a.record.ReadAt.Compare(b.record.ReadAt) })
	return due, records
}
