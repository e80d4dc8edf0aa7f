package planner

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// removals plans to delete what the state holds and the source no longer declares.
func (w *pass) removals(ctx context.Context) error {
	var doomed, destroyed []addr.Addr
	for _, a := range w.among(w.Baseline.suspects) {
		node := w.run.Node(a)
		record := w.record(a)
		_, output := w.State.Outputs[a]
		if output && (node == nil || node.Kind != lang.Output) {
			w.removeOutput(a, report.Removed)
		}
		switch {
		case record == nil && node == nil && !output:
			w.suspects.Delete(a)
		case w.undeclared(a):
			doomed = append(doomed, a)
		case record != nil && record.Mode != report.Managed && (node == nil || eval.ModeOf(node) == ""):
			w.forgotten = append(w.forgotten, a)
		}
	}
	for a := range w.moves.from {
		if w.covered.has(a) && w.undeclared(a) {
			doomed = append(doomed, a)
		}
	}
	for _, c := range w.changes {
		if c.Destroys() {
			destroyed = append(destroyed, c.RecordAddr())
		}
	}
	doomed = w.withDependents(doomed, destroyed, w.undeclared)
	w.removed = len(doomed)
	return w.planDeletions(ctx, doomed, report.Removed)
}

// undeclared reports whether a resource's record is at a, and no declaration keeps or may keep it.
func (w *pass) undeclared(a addr.Addr) bool {
	if w.managed(a) == nil || w.forgetting[a] || w.moves.to[a] != "" || w.moves.disputed[a] != "" {
		return false
	}
	if node := w.run.Node(a); node != nil && node.Kind == lang.Resource {
		return w.moves.displaced(a)
	}
	return !mayYet(w.graph, a)
}

// destroy plans to delete every covered record, and whatever depends on one.
func (w *pass) destroy(ctx context.Context) error {
	roots := w.Only
	if roots == nil {
		roots = []addr.Addr{""}
	}
	goes := func(a addr.Addr) bool { return w.managed(a) != nil && !w.forgetting[a] }
	var doomed []addr.Addr
	for _, root := range roots {
		for _, a := range w.under(w.graph, root) {
			if _, output := w.State.Outputs[a]; output {
				w.removeOutput(a, report.DestroyRequested)
			}
			if goes(a) {
				doomed = append(doomed, a)
			}
		}
	}
	doomed = w.withDependents(doomed, nil, goes)
	for _, a := range doomed {
		w.reached[a] = because(report.DestroyRequested)
	}
	return w.planDeletions(ctx, doomed, report.DestroyRequested)
}

// withDependents adds to doomed the records that qualify and depend on one of them, or on one of the others.
func (w *pass) withDependents(doomed, others []addr.Addr, qualifies func(addr.Addr) bool) []addr.Addr {
	if w.covered == nil {
		return addr.Sorted(doomed)
	}
	seen := map[addr.Addr]bool{}
	groups := map[addr.Addr]bool{}
	for queue := slices.Concat(others, doomed); len(queue) > 0; queue = queue[1:] {
		for _, dependent := range w.State.NewDependents(queue[0], groups) {
			if !seen[dependent] && qualifies(dependent) {
				seen[dependent] = true
				doomed = append(doomed, dependent)
				queue = append(queue, dependent)
			}
		}
	}
	return addr.Sorted(doomed)
}

func (w *pass) planDeletions(ctx context.Context, doomed []addr.Addr, reason report.ReasonKind) error {
	doomed = w.forgetKept(doomed)
	var reads []readRequest
	for _, a := range doomed {
		how := asReached
		record := w.managed(a)
		if record.Uncertain != nil {
			how = forced
		}
		reads = w.want(reads, w.endAddr(a), record, how)
	}
	if err := w.readAll(ctx, reads); err != nil {
		return err
	}
	doomed = slices.DeleteFunc(doomed, func(a addr.Addr) bool { return w.unread.has(w.endAddr(a)) })
	changes := make([]*plan.Change, len(doomed))
	err := w.run.Each(ctx, len(doomed), func(i int) (err error) {
		changes[i], err = w.planDeletion(ctx, w.managed(doomed[i]), reason)
		return err
	})
	if err != nil {
		return err
	}
	for _, c := range changes {
		w.changes[c.Addr] = c
	}
	w.planForgetting()
	return nil
}

func (w *pass) planDeletion(
	ctx context.Context, record *state.Record, reason report.ReasonKind,
) (*plan.Change, error) {
	c := &plan.Change{
		Addr: record.Addr, Mode: report.Managed, Type: record.Type, Provider: record.Provider, Action: report.Delete,
		Why: because(reason), Reverts: w.reverts(record), Uncertain: record.Uncertain != nil,
	}
	if w.moves.displaced(record.Addr) {
		c.Addr = w.endAddr(record.Addr)
		c.From = record.Addr
		c.Why = reasons{{Kind: report.Displaced, From: string(w.moves.from[record.Addr])}}
	}
	if c.Uncertain {
		c.Why = append(c.Why, uncertainReason(record))
	}
	if record.Mark == state.MarkGone {
		c.Why = append(c.Why, report.Reason{Kind: report.OnlyRecordLeft})
	}
	if err := w.checkAbandonedByDeletion(ctx, c, record); err != nil {
		return nil, err
	}
	if err := w.loadRecord(ctx, c, record); err != nil || record.Object == nil || record.Mark == state.MarkGone {
		return c, err
	}
	shielded := w.isShielded(record, w.run.Node(c.Addr))
	if err := w.protect(c, shielded); err != nil {
		return nil, err
	}
	c.LiftsPreventDestroy = record.PreventDestroy && !shielded
	resource, err := w.resourceOf(ctx, c.Addr, record)
	if err != nil {
		return nil, err
	}
	c.Private, err = resource.PlanDelete(ctx, eval.Object{Value: c.Before, Private: c.Private, Identity: c.Identity})
	return c, err
}
