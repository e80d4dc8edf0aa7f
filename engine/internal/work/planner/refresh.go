package planner

import (
	"cmp"
	"context"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/age"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// RefreshMode says which records a plan reads from their providers.
type RefreshMode string

// The refresh modes.
const (
	RefreshAge     RefreshMode = "age"
	RefreshExpired RefreshMode = "expired"
	RefreshAll     RefreshMode = "all"
	RefreshNone    RefreshMode = "false"
)

// reading is the result of reading one record's object.
type reading struct {
	// record is the record to write back.
	record *state.Record
	// object is as the provider gave it or, if it is gone, as recorded.
	object eval.Object
	reason report.ReasonKind
	// raise is set when the read found a difference that the record did not hold yet.
	raise bool
	// attribute is one that differs, if the object still exists.
	attribute string
}

func (p *planner) reading(a addr.Addr) *reading {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.readings[a]
}

func (w *pass) ageOf(a addr.Addr) string {
	own := ""
	if node := w.run.Node(a); node != nil {
		own = node.Lifecycle.Refresh
	} else if record := w.record(a); record != nil {
		own = record.Refresh
	}
	return cmp.Or(own, w.graph.Settings.Refresh, age.Always)
}

// need is how much a plan wants a record read.
type need int

const (
	unreached need = iota
	asInput
	asReached
	forced
)

// shouldRead returns the reason to read the record of the node at a, or "" not to.
func (w *pass) shouldRead(a addr.Addr, record *state.Record, how need) report.ReasonKind {
	if record == nil || record.Object == nil || w.Refresh == RefreshNone || w.reading(record.Addr) != nil {
		return ""
	}
	node := w.run.Node(a)
	switch {
	case w.forgetting[record.Addr]:
		return ""
	case w.Refresh == RefreshAll:
		return report.ReadAll
	case how == forced:
		return report.ReadForced
	case !age.Overdue(w.ageOf(a), record.ReadAt, w.Now), w.Refresh == RefreshAge && record.Mark != "":
		return ""
	case how == asReached, w.Refresh == RefreshExpired, node != nil && node.Lifecycle.Refresh != "":
		return report.ReadOverdue
	case how == asInput:
		return report.ReadAsInput
	default:
		return ""
	}
}

// readRequest is a record to read on behalf of the node at an address.
type readRequest struct {
	node   addr.Addr
	record *state.Record
	reason report.ReasonKind
}

// want adds a read to the list if one is due, and otherwise notes a record that its age spares.
func (w *pass) want(list []readRequest, a addr.Addr, record *state.Record, how need) []readRequest {
	if reason := w.shouldRead(a, record, how); reason != "" {
		return append(list, readRequest{a, record, reason})
	}
	considered := how != unreached || w.Refresh == RefreshExpired || w.run.Node(a).Lifecycle.Refresh != ""
	if considered && record != nil && record.Object != nil && record.Mark == "" && w.Refresh != RefreshNone {
		w.withinAge[record.Addr] = true
	}
	return list
}

func (w *pass) readAll(ctx context.Context, list []readRequest) error {
	return w.run.Each(ctx, len(list), func(i int) error {
		resource, err := w.resourceOf(ctx, list[i].node, list[i].record)
		if err != nil || !resource.Provider.Known {
			return orForget(list[i].record, err)
		}
		read, err := w.read(ctx, resource, list[i])
		if err != nil {
			return orForget(list[i].record, err)
		}
		w.Emit(report.Event{
			Kind:  report.EventRefresh,
			Phase: report.PhaseDone,
			Addr:  string(list[i].node),
			ID:    secrets.ID(read.object.Value),
			Done:  i + 1,
			Total: len(list),
		})
		w.mu.Lock()
		defer w.mu.Unlock()
		w.readings[list[i].record.Addr] = read
		return nil
	})
}

// resourceOf starts the provider that answers for a record: its node's, or else the one it was made through.
func (w *pass) resourceOf(ctx context.Context, a addr.Addr, record *state.Record) (*eval.Resource, error) {
	if node := w.run.Node(a); node != nil && eval.Holds(record, node) && !w.asRecorded {
		return w.run.Resource(ctx, node)
	}
	if len(w.pendingUpstream(record.Instance)) > 0 {
		return w.before.Recorded(ctx, record)
	}
	return w.run.Recorded(ctx, record)
}

func (w *pass) read(ctx context.Context, resource *eval.Resource, request readRequest) (*reading, error) {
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
	read := &reading{record: &record, object: now, reason: request.reason}
	gone := now.Value.IsNull()
	same := !gone && objchange.Equivalent(values.Plain(prior.Value), values.Plain(now.Value))
	switch {
	case !same || record.Mark == state.MarkGone:
		if read.record, err = resource.Drifted(&record, now); err != nil {
			return nil, err
		}
		read.raise = !gone || record.Mark != state.MarkGone
		if gone {
			read.object = prior
		} else if differing := plan.Differing(prior.Value, now.Value); len(differing) > 0 {
			read.attribute = differing[0]
		}
	case record.Object.SchemaVersion == resource.Schema.Version:
		object := *record.Object
		object.Private = now.Private
		record.Object = &object
	}
	if read.record.Mark != "" {
		read.reason = driftReason(read.record)
	}
	return read, nil
}

// driftReason explains the mark of a record that has just been read.
func driftReason(record *state.Record) report.ReasonKind {
	if record.Mark == state.MarkRestless {
		return report.NotConverging
	}
	return report.Drifted
}

// refreshReason says what this plan knows of the real state of a record that it reached.
func (w *pass) refreshReason(record *state.Record) report.ReasonKind {
	switch read := w.reading(record.Addr); {
	case read != nil:
		return read.reason
	case record.Mark == state.MarkGone:
		return report.GoneEarlier
	case record.Mark == state.MarkRestless:
		return report.NotConverging
	case record.Mark != "":
		return report.DriftedEarlier
	case w.Refresh == RefreshNone:
		return report.UnreadOnRequest
	case w.withinAge[record.Addr]:
		return report.UnreadWithinAge
	default:
		return report.UnreadProviderUnknown
	}
}
