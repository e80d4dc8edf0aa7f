package planner

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// BeingApplied divides a proposal's plan into what other applies are doing at this moment, and the rest.
// Both lists are sorted. The request is the one that the plan was made for.
//
// An apply writes its source before its records, so in between its changes look pending to everybody.
// A proposal that took them in would be refused as locked, and then as stale, for no fault of its own.
// So a change is busy if the plan's edits did not cause it, and it is locked, already done,
// or an output that follows from busy ones.
func BeingApplied(
	ctx context.Context, store *state.Store, request Request, made *plan.Plan,
) (busy, rest []addr.Addr, err error) {
	others := slices.DeleteFunc(slices.Clone(made.Changes), func(c *plan.Change) bool { return causedByEdits(made, c) })
	if len(others) == 0 {
		return nil, changedOrEdited(made), nil
	}
	err = store.View(ctx, func(tx *state.Tx) error {
		busy, err = busyAmong(tx, request, others)
		return err
	})
	return busy, addr.Without(changedOrEdited(made), busy), err
}

func causedByEdits(made *plan.Plan, c *plan.Change) bool {
	isEdited := func(a addr.Addr) bool {
		_, edited := slices.BinarySearch(made.Edited, a)
		return edited
	}
	fromEdit := func(link report.Link) bool { return isEdited(addr.Addr(link.Addr)) }
	return isEdited(c.Addr) || slices.ContainsFunc(made.Chain(c.Addr), fromEdit)
}

func busyAmong(tx *state.Tx, request Request, changes []*plan.Change) ([]addr.Addr, error) {
	records, err := tx.Snapshot()
	if err != nil {
		return nil, err
	}
	var busy []addr.Addr
	isBusy := func(a addr.Addr) bool { return slices.Contains(busy, a) }
	for _, c := range changes {
		// Any other refusal, such as a reservation, is for the gate to give.
		refusal := tx.CheckLocks(request.Actor, state.Claim{Writes: []addr.Addr{c.Addr}})
		done := records.Revision(c.Addr) != request.State.Revision(c.Addr)
		if fault.Is(refusal, fault.Locked) || done || c.Follows(isBusy) {
			busy = append(busy, c.Addr)
		}
	}
	return addr.Sorted(busy), nil
}

func changedOrEdited(made *plan.Plan) []addr.Addr {
	var all []addr.Addr
	for _, a := range made.Edited {
		if !lang.IsGroup(a) {
			all = append(all, a.Owner())
		}
	}
	for _, c := range made.Changes {
		all = append(all, c.Addr)
	}
	return addr.Sorted(all)
}
