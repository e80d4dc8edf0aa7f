package engine

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/provider/install"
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
	// Noted lists differences that ask for nothing. They are recorded, so each is listed once.
	Noted []Noted `json:"noted,omitempty"`
	// Unread lists what a provider failed to read or plan. Whether that has drifted is not known.
	Unread []Unread `json:"unread,omitempty"`
	// Refreshed, PendingChanges and Summary are set by any other run.
	Refreshed      *int     `json:"refreshed,omitempty"`
	PendingChanges *int     `json:"pending_changes,omitempty"`
	Summary        *Summary `json:"summary,omitempty"`
	Warnings       []string `json:"warnings,omitempty"`
	// ReviewURL is the page of drift, if there is drift and the page is served.
	ReviewURL string `json:"review_url,omitempty"`
}

// Drifted is one record that differs from its object. A Due run gives no Action.
type Drifted struct {
	Addr    string   `json:"addr"`
	Action  Action   `json:"action,omitempty"`
	Reasons []string `json:"reasons"`
	// Difference leads from what was applied to what is there.
	// Where only the provider's plan finds a change, it leads from what is there to what is planned.
	Difference
	Gone bool `json:"gone,omitempty"`
}

// Difference names the attributes of an object that differ, with their masked values on both sides.
type Difference struct {
	Changed []string   `json:"changed,omitempty"`
	Before  Attributes `json:"before,omitempty"`
	After   Attributes `json:"after,omitempty"`
}

// Noted is how one object differs in ignored paths, and in computed attributes that nothing reads.
type Noted struct {
	Addr string `json:"addr"`
	Difference
}

// Unread is one resource or data source whose provider failed, with the error's message and next step.
type Unread struct {
	Addr    string `json:"addr"`
	Message string `json:"message"`
	Next    string `json:"next"`
}

// Drift reads objects from their providers and marks the records that differ.
// A provider's failure is an error only if nothing at all could be read; otherwise it is listed under Unread.
func (e *Engine) Drift(ctx context.Context, caller Caller, request DriftRequest) (*DriftReport, error) {
	found := &DriftReport{Root: e.Root(), Actor: caller.Actor}
	err := e.planned(ctx, caller, "drift", request, request.Inputs, func(p *planning) (err error) {
		if request.Limit < 0 || (request.Limit > 0 && !request.Due) {
			return fault.New(fault.InvalidArgument, "Give a limit of 1 or more together with due, or give none.",
				"limit bounds the records that due reads")
		}
		if p.request.Only, err = e.parseAddrs("only", request.Only); err != nil {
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
	if len(found.Drifted) == 0 {
		return found, nil
	}
	if site := e.SiteURL(ctx); site != "" {
		found.ReviewURL = site + "/drift"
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
	r.Warnings = result.Warnings
	return r.list(result.Findings, len(result.Read))
}

func (r *DriftReport) readAll(ctx context.Context, p *planning) error {
	p.request.Refresh = planner.RefreshAll
	p.request.Survey = true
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
	r.Warnings = result.Warnings
	if err := r.list(result.Findings, result.Refreshed); err != nil {
		return err
	}
	return p.checkReserved(ctx, changes)
}

// list puts what the reads found into the report. read is how many of them succeeded.
func (r *DriftReport) list(found planner.Findings, read int) error {
	if read == 0 && len(found.Unread) > 0 {
		return found.Unread[0].Err
	}
	r.Drifted = []Drifted{}
	for _, drift := range found.Drifted {
		r.Drifted = append(r.Drifted, Drifted{
			Addr:       string(drift.Addr),
			Action:     drift.Action,
			Reasons:    drift.Reasons,
			Difference: Difference(drift.Diff),
			Gone:       drift.Gone,
		})
	}
	for _, note := range found.Noted {
		r.Noted = append(r.Noted, Noted{Addr: string(note.Addr), Difference: Difference(note.Diff)})
	}
	for _, unread := range found.Unread {
		err := unread.Err
		r.Unread = append(r.Unread, Unread{Addr: string(unread.Addr), Message: err.Message, Next: err.Next})
	}
	return nil
}

// KnownDrift is the drift that earlier reads have found, and that no apply has dealt with yet.
type KnownDrift struct {
	// Drifted gives an attribute as changed only where its masked values differ.
	Drifted []Drifted `json:"drifted"`
	// Resources counts all that are managed. OldestRead is when the one least recently read was read.
	Resources  int       `json:"resources"`
	OldestRead time.Time `json:"oldest_read,omitzero"`
}

// markReasons has the marks that are drift.
var markReasons = map[state.Mark]report.ReasonKind{
	state.MarkChanged:  report.SweepDiffers,
	state.MarkGone:     report.SweepGone,
	state.MarkOutdated: report.ProviderPlans,
	state.MarkRestless: report.NotConverging,
}

// KnownDrift answers from the state alone. [Engine.Drift] asks the providers.
func (e *Engine) KnownDrift(ctx context.Context, caller Caller) (*KnownDrift, error) {
	known := &KnownDrift{Drifted: []Drifted{}}
	err := e.call(ctx, caller, "state", nil, func(c *state.Call) error {
		snapshot, err := c.Store.Snapshot(ctx)
		if err != nil {
			return err
		}
		catalog, _ := e.catalogs.Catalog() // Without it, values are masked more widely.
		for _, record := range snapshot.Records.Under("") {
			if record.Mode == report.Managed {
				known.add(record, catalog)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return known, nil
}

func (k *KnownDrift) add(record *state.Record, catalog *install.Catalog) {
	k.Resources++
	if k.Resources == 1 || record.ReadAt.Before(k.OldestRead) {
		k.OldestRead = record.ReadAt
	}
	kind, drifted := markReasons[record.Mark]
	if !drifted {
		return
	}
	found := Drifted{
		Addr: string(record.Addr), Reasons: []string{report.Reason{Kind: kind}.String()},
		Gone: record.Mark == state.MarkGone,
	}
	if record.Mark == state.MarkChanged && record.BeforeDrift != nil {
		earlier := *record
		earlier.Object = record.BeforeDrift
		found.Before = newRecord(&earlier, catalog, secrets.Projection{}).Attributes
		found.After = newRecord(record, catalog, secrets.Projection{}).Attributes
		for _, name := range slices.Sorted(maps.Keys(found.After)) {
			if !bytes.Equal(found.Before[name], found.After[name]) {
				found.Changed = append(found.Changed, name)
			}
		}
	}
	k.Drifted = append(k.Drifted, found)
}
