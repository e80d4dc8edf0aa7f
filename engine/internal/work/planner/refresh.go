package planner

import (
	"cmp"
	"context"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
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
	if record == nil || record.Object == nil || w.Refresh == RefreshNone || w.reading(record.Addr) != nil ||
		w.unread.has(a) {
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
	case !age.Overdue(w.ageOf(a), record.ReadAt, w.Now), w.Refresh == RefreshAge && record.Mark.Lasts():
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
	if considered && record != nil && record.Object != nil && !record.Mark.Lasts() && w.Refresh != RefreshNone {
		w.withinAge[record.Addr] = true
	}
	return list
}

func (w *pass) readAll(ctx context.Context, list []readRequest) error {
	return w.run.Each(ctx, len(list), func(i int) error {
		request := list[i]
		read, err := w.unread.attempt(request.record.Instance, func() (*reading, error) { return w.read(ctx, request) })
		if err != nil || read == nil {
			return w.tolerate(ctx, request.node, orForget(request.record, err))
		}
		w.Emit(report.Event{
			Kind:  report.EventRefresh,
			Phase: report.PhaseDone,
			Addr:  string(request.node),
			ID:    secrets.ID(read.object.Value),
			Done:  i + 1,
			Total: len(list),
		})
		w.mu.Lock()
		defer w.mu.Unlock()
		w.readings[request.record.Addr] = read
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
	case record.Mark.Lasts():
		return report.DriftedEarlier
	case w.Refresh == RefreshNone:
		return report.UnreadOnRequest
	case w.withinAge[record.Addr]:
		return report.UnreadWithinAge
	default:
		return report.UnreadProviderUnknown
	}
}
