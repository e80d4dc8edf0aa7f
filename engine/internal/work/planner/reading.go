package planner

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// reading is the result of reading one record's object.
type reading struct {
	// node is the address that the record was read for. It is the record's own, but in a move.
	node addr.Addr
	// record is the record as the read leaves it.
	record *state.Record
	// prior is the object as it was recorded. object is as the provider gave it or, if it is gone, as recorded.
	prior  cty.Value
	object eval.Object
	found  eval.Difference
	reason report.ReasonKind

	// differs is set when the read found anything that the record did not hold yet, and raise when that is drift.
	differs, raise bool
	// private is set when what was found may be owed to this plan's source, and so is not written back.
	private bool
}

func (p *planner) reading(a addr.Addr) *reading {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.readings[a]
}

// attribute names one attribute that differs, if any does.
func (r *reading) attribute() string {
	for _, name := range slices.Concat(r.found.Settable, r.found.Drift, r.found.Noted) {
		return name
	}
	return ""
}

func (r *reading) noted() Diff { return newDiff(r.found.Noted, r.prior, r.object.Value) }

// read reads one record's object. It gives nil if its provider cannot be set up until after an apply.
func (w *pass) read(ctx context.Context, request readRequest) (*reading, error) {
	resource, err := w.resourceOf(ctx, request.node, request.record)
	if err != nil || !resource.Provider.Known {
		return nil, err
	}
	prior, err := resource.Upgrade(ctx, request.record.Object)
	if err != nil {
		return nil, err
	}
	w.Emit(report.Event{
		Kind:  report.EventRefresh,
		Phase: report.PhaseStart,
		Addr:  string(request.node),
		ID:    secrets.ID(prior.Value),
	})
	now, err := resource.Read(ctx, prior)
	if err != nil {
		return nil, err
	}

	record := *request.record
	record.ReadAt = w.Now
	read := &reading{node: request.node, record: &record, prior: prior.Value, object: now, reason: request.reason}
	if err := w.weigh(read, resource, prior); err != nil {
		return nil, err
	}
	if read.record.Mark.Lasts() {
		read.reason = driftReason(read.record)
	}
	foreign := !resource.AsRecorded(ctx, request.record)
	if foreign && w.Survey && !request.record.Imported {
		w.warnings.Add(request.node, "its provider has another version or configuration than was applied, "+
			"which may explain a difference; what was read is not stored")
	}
	read.private = foreign || w.conversion(record.Addr) != nil || w.judgedByUnappliedSource(ctx, read, request.record)
	return read, nil
}

// weigh decides what a read means for its record.
func (w *pass) weigh(read *reading, resource *eval.Resource, prior eval.Object) (err error) {
	record := read.record
	now := read.object
	if now.Value.IsNull() {
		read.object = prior
		read.raise = record.Mark != state.MarkGone
		read.differs = read.raise
		read.record, err = resource.Drifted(record, now)
		return err
	}

	read.found = w.run.Compare(read.node, resource.Schema.Block, prior.Value, now.Value)
	if record.Mark == state.MarkAffected {
		// An apply saw it as recorded and then changed its neighbours, so this is that apply's doing.
		read.found = eval.Difference{Noted: read.found.All()}
	}
	read.raise = len(read.found.Drift) > 0 || record.Mark == state.MarkGone
	read.differs = read.raise || len(read.found.Noted) > 0
	switch {
	case read.raise:
		read.record, err = resource.Drifted(record, now)
	case read.differs:
		read.reason = report.OnlyNoted
		read.record, err = resource.Observed(record, now)
	case record.Object.SchemaVersion == resource.Schema.Version:
		object := *record.Object
		object.Private = now.Private
		record.Object = &object
	}
	return err
}

// judgedByUnappliedSource reports whether the applied source might have weighed a read otherwise.
//
// A proposal that adds ignore_changes must not make the state swallow real drift.
// One that drops it, or begins to read a computed attribute, must not make drift of noise.
// A survey has no proposal, so it marks the drift that it finds.
func (w *pass) judgedByUnappliedSource(ctx context.Context, read *reading, stored *state.Record) bool {
	found := read.found
	switch {
	case !w.Survey && len(found.Settable) == 0 && len(found.Drift) > 0:
		return true
	case len(found.Ignored) == 0 && (w.Survey || len(found.Settable) == 0):
		return false
	default:
		_, applied := w.applied.ConfigAsRecorded(ctx, read.node, stored)
		return !applied
	}
}

// weighPlanned decides what the provider's plan means for the record of a resource whose source is as applied.
func (w *pass) weighPlanned(s *subject) {
	if s.outdated || s.trigger != "" || slices.Contains(w.Replace, s.node.Addr) || (w.isImported(s) && !s.doubtful) {
		return
	}
	c := s.change
	mark := w.managed(s.at).Mark
	read := w.reading(s.at)
	if mark == state.MarkAffected {
		c.Why = append(c.Why, report.Reason{Kind: report.MayBeAffected})
	}
	switch {
	case c.Overwrites() && (s.doubtful || mark != ""):
		c.Why = append(c.Why, report.Reason{Kind: report.ProviderPlans})
		mark = state.MarkOutdated
	case mark == state.MarkAffected, w.Survey:
		// Only a survey lifts MarkOutdated, since a plan may run where the provider's environment is another.
		mark = ""
	}
	if read != nil {
		read.record.Mark = mark
	}
}
