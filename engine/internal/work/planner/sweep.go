package planner

import (
	"cmp"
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
	Read []addr.Addr
	Findings
	Warnings []string
	Reads    Reads
}

// Sweep reads the overdue records, oldest first and at most limit of them unless that is zero.
// It plans nothing. Beside an error, the result holds only Reads.
func Sweep(ctx context.Context, request Request, limit int) (SweepResult, error) {
	request.Survey = true
	p := newPlanner(request)
	ctx = p.onOccasion(ctx)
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
	due, records := w.overdue(ctx)
	result := SweepResult{Records: records, Due: len(due)}
	result.Read, err = w.readUpTo(ctx, due, cmp.Or(limit, len(due)))
	w.close()
	if err != nil {
		return SweepResult{}, err
	}

	result.Findings = w.findings(nil)
	for i, drift := range result.Drifted {
		kind := report.SweepDiffers
		if drift.Gone {
			kind = report.SweepGone
		}
		result.Drifted[i].Action = ""
		result.Drifted[i].Reasons = because(kind).sentences()
	}
	result.Warnings = p.warnings.List()
	return result, nil
}

// readUpTo reads records in order until it has limit of them, and lists those.
// The ones that fail do not count, or a server that is down would use up every sweep.
func (w *pass) readUpTo(ctx context.Context, due []readRequest, limit int) (read []addr.Addr, err error) {
	for len(due) > 0 && len(read) < limit {
		batch := due[:min(len(due), limit-len(read))]
		due = due[len(batch):]
		if err := w.readAll(ctx, batch); err != nil {
			return nil, err
		}
		for _, request := range batch {
			if !w.unread.has(request.node) {
				read = append(read, request.node)
			}
		}
	}
	return read, nil
}

// overdue lists the covered records that are due to be read, oldest first, and counts all that are covered.
func (w *pass) overdue(ctx context.Context) (due []readRequest, records int) {
	for a, record := range w.State.Records.Under("") {
		if record.Mode != report.Managed || record.Object == nil {
			continue
		}
		if w.Only != nil && !addr.AnyCovers(w.Only, a) {
			continue
		}
		records++
		if record.Mark == state.MarkAffected || age.Overdue(w.ageOf(a), record.ReadAt, w.Now) {
			due = append(due, readRequest{node: a, record: record, reason: report.ReadOverdue})
		}
	}
	slices.SortStableFunc(due, func(a, b readRequest) int { return a.record.ReadAt.Compare(b.record.ReadAt) })
	// A read under another provider configuration is not stored, so its record would stay the oldest for ever.
	var storable, others []readRequest
	for _, request := range due {
		if w.run.ProviderAsRecorded(ctx, request.record) {
			storable = append(storable, request)
		} else {
			others = append(others, request)
		}
	}
	return append(storable, others...), records
}
