package engine

import (
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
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
	found := &DriftReport{Root: e.Root(), Actor: caller.Actor}
	err := e.planned(ctx, caller, "drift", request, request.Inputs, func(p *planning) (err error) {
		if request.Limit < 0 || (request.Limit > 0 && !request.Due) {
			return fault.New(fault.InvalidArgument, "Give a limit of 1 or more together with due, or give none.",
				"limit bounds the records that due reads")
		}
		if p.request.Only, err = parseAddrs("only", request.Only); err != nil {
			return err
		}
		p.request.Hypothetical = true
		found.Time = p.request.Now
		if request.Due {
			return found.readDue(ctx, p, request.Limit)
		}
		return found.readAll(ctx, p)
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (r *DriftReport) readDue(ctx context.Context, p *planning, limit int) error {
	result, err := p.sweep(ctx, limit)
	if err != nil {
		return err
	}
	r.Records = new(result.Records)
	r.Due = new(result.Due)
	r.Read = addr.Strings(result.Read)
	r.Drifted = newDrifted(result.Drifted)
	r.Warnings = result.Warnings
	return nil
}

func (r *DriftReport) readAll(ctx context.Context, p *planning) error {
	p.request.Refresh = planner.RefreshAll
	result, err := p.plan(ctx)
	if err != nil {
		return err
	}
	changes := result.Plan.Changes
	pending := 0
	for _, c := range changes {
		if c.Material() {
			pending++
		}
	}
	r.Refreshed = new(result.Refreshed)
	r.PendingChanges = &pending
	r.Summary = new(result.Plan.Summary(changes))
	r.Drifted = newDrifted(result.Drifted)
	r.Warnings = result.Warnings
	return p.checkReserved(ctx, changes)
}

func newDrifted(found []planner.Drift) []Drifted {
	drifted := make([]Drifted, len(found))
	for i, drift := range found {
		drifted[i] = Drifted{Addr: string(drift.Addr), Action: drift.Action, Reasons: drift.Reasons, Gone: drift.Gone}
	}
	return drifted
}
