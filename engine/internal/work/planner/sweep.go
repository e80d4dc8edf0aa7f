package planner

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/sys/age"
)

// Sweep is the result of reading only the records that are due.
type Sweep struct {
	Records, Due int
	Read         []addr.Addr
}

// Sweep reads the overdue records, oldest first and at most limit of them unless that is zero. It plans nothing.
func (p *Planner) Sweep(ctx context.Context, limit int) (*Sweep, error) {
	graph, err := p.expand(ctx, false)
	if err != nil {
		return nil, err
	}
	if err := p.Vet(graph, func(addr.Addr) bool { return false }, false); err != nil {
		return nil, err
	}
	w := p.newPass(graph, nil)
	defer w.close()
	w.asRecorded = true
	sweep := &Sweep{}
	var due []readRequest
	for a, record := range p.State.Records.Under("") {
		if record.Mode == report.Managed && record.Object != nil && (p.Only == nil || addr.AnyCovers(p.Only, a)) {
			sweep.Records++
			if age.Overdue(w.ageOf(a), record.ReadAt, p.Now) {
				due = append(due, readRequest{a, record, reasonOverdue})
			}
		}
	}
	slices.SortStableFunc(due, func(a, b readRequest) int { return a.record.ReadAt.Compare(b.record.ReadAt) })
	if sweep.Due = len(due); limit > 0 {
		due = due[:min(limit, len(due))]
	}
	for _, request := range due {
		sweep.Read = append(sweep.Read, request.node)
	}
	return sweep, w.readAll(ctx, due)
}
