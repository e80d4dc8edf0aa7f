package engine

import (
	"context"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// DriftRequest asks what changed outside plangate.
type DriftRequest struct {
	Inputs
	Only []string `json:"only,omitempty"`
	// Due reads only overdue records, oldest first and at most Limit of them, and plans nothing.
	Due   bool `json:"due,omitempty"`
	Limit int  `json:"limit,omitempty"`
}

// DriftReport lists the records that differ from their objects.
type DriftReport struct {
	Time  time.Time `json:"time"`
	Root  string    `json:"root"`
	Actor string    `json:"actor"`
	// Records, Due and Read are set only by a Due run.
	Records *int      `json:"records,omitempty"`
	Due     *int      `json:"due,omitempty"`
	Read    []string  `json:"read,omitzero"`
	Drifted []Drifted `json:"drifted"`
	// Refreshed, PendingChanges and Summary are set by any other run.
	Refreshed      *int     `json:"refreshed,omitempty"`
	PendingChanges *int     `json:"pending_changes,omitempty"`
	Summary        *Summary `json:"summary,omitempty"`
	Warnings       []string `json:"warnings,omitempty"`
}

// Drifted is one record that differs from its object. A Due run gives no Action.
type Drifted struct {
	Addr    string   `json:"addr"`
	Action  Action   `json:"action,omitempty"`
	Reasons []string `json:"reasons"`
	Gone    bool     `json:"gone,omitempty"`
}

// Drift reads objects from their providers and marks the records that differ.
func (e *Engine) Drift(ctx context.Context, caller Caller, request DriftRequest) (*DriftReport, error) {
	result := &DriftReport{Root: e.Root(), Actor: caller.Actor, Drifted: []Drifted{}}
	err := e.planned(ctx, caller, "drift", request, request.Inputs, func(p *planning) (err error) {
		if request.Limit < 0 || (request.Limit > 0 && !request.Due) {
			return fault.New(fault.InvalidArgument, "Give a limit of 1 or more together with due, or give none.", "limit bounds the records that due reads")
		}
		if p.planner.Only, err = parseAddrs("only", request.Only); err != nil {
			return err
		}
		result.Time, p.planner.Hypothetical = p.planner.Now, true
		if request.Due {
			err = p.sweep(ctx, request.Limit, result)
		} else {
			err = p.compare(ctx, result)
		}
		result.Warnings = p.planner.Warnings()
		return err
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (p *planning) sweep(ctx context.Context, limit int, result *DriftReport) error {
	sweep, err := p.planner.Sweep(ctx, limit)
	if err != nil {
		return err
	}
	result.Records, result.Due, result.Read = &sweep.Records, &sweep.Due, addr.Strings(sweep.Read)
	for _, record := range p.planner.Drifted() {
		drifted := Drifted{Addr: string(record.Addr), Reasons: []string{"the object differs from the record"}, Gone: record.Mark == state.MarkGone}
		if drifted.Gone {
			drifted.Reasons = []string{"the object does not exist"}
		}
		result.Drifted = append(result.Drifted, drifted)
	}
	return nil
}

func (p *planning) compare(ctx context.Context, result *DriftReport) error {
	p.planner.Refresh = planner.RefreshAll
	made, err := p.plan(ctx)
	if err != nil {
		return err
	}
	byRecord, pending := map[addr.Addr]*plan.Change{}, 0
	for _, c := range made.Changes {
		if byRecord[c.RecordAddr()] = c; c.Material() {
			pending++
		}
	}
	for _, record := range p.planner.Drifted() {
		reason := planner.DriftReason(record)
		drifted := Drifted{Addr: string(record.Addr), Action: report.NoOp, Reasons: []string{reason}, Gone: record.Mark == state.MarkGone}
		if c := byRecord[record.Addr]; c != nil {
			drifted.Action = c.Action
			if drifted.Reasons = c.Reasons; !slices.Contains(c.Reasons, reason) {
				drifted.Reasons = append(slices.Clone(c.Reasons), reason)
			}
		}
		result.Drifted = append(result.Drifted, drifted)
	}
	result.Refreshed, result.PendingChanges, result.Summary = new(p.planner.Read()), &pending, new(made.Summary(made.Changes))
	return p.checkReserved(ctx, made.Changes)
}
