package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// planBesideApplies plans, and keeps a proposal's plan clear of what other applies are doing at that moment.
//
// An apply writes its source before its records, so in between its changes look pending to everybody.
// A proposal that took them in would be refused as locked, and then as stale, for no fault of its own.
func (p *planning) planBesideApplies(ctx context.Context) (planner.Result, error) {
	result, err := p.plan(ctx)
	if err != nil || len(result.Plan.Edits) == 0 || p.request.Only != nil || len(p.request.Forget) > 0 {
		return result, err
	}
	busy, err := p.beingApplied(ctx, result.Plan)
	if err != nil || len(busy) == 0 {
		return result, err
	}
	rest := addr.Without(scopeOf(result.Plan), busy)
	if len(rest) == 0 {
		return result, nil
	}
	if _, err := p.writeBack(ctx); err != nil {
		return result, err
	}
	if p.request.State, err = p.call.Store.Snapshot(ctx); err != nil {
		return result, err
	}
	p.request.Only = rest
	result, err = p.plan(ctx)
	if err == nil {
		result.Plan.Hints = append(result.Plan.Hints,
			"The plan leaves out what another apply was changing: "+strings.Join(plan.Abridged(addr.Strings(busy)), ", "))
	}
	return result, err
}

// scopeOf lists all that a plan changes or edits, sorted.
func scopeOf(made *plan.Plan) []addr.Addr {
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

// beingApplied lists, sorted, the changes that the plan's edits did not cause and that are locked or already done,
// with the outputs that follow from those.
func (p *planning) beingApplied(ctx context.Context, made *plan.Plan) (busy []addr.Addr, err error) {
	others := slices.DeleteFunc(slices.Clone(made.Changes), func(c *plan.Change) bool {
		isEdited := func(a addr.Addr) bool {
			_, edited := slices.BinarySearch(made.Edited, a)
			return edited
		}
		fromEdit := func(link report.Link) bool { return isEdited(addr.Addr(link.Addr)) }
		return isEdited(c.Addr) || slices.ContainsFunc(made.Chain(c.Addr), fromEdit)
	})
	if len(others) == 0 {
		return nil, nil
	}
	err = p.call.Store.View(ctx, func(tx *state.Tx) error {
		records, err := tx.Snapshot()
		if err != nil {
			return err
		}
		for _, c := range others {
			err := tx.CheckLocks(p.request.Actor, state.Claim{Writes: []addr.Addr{c.Addr}})
			follows := c.Mode == report.Output && c.Follows(func(a addr.Addr) bool { return slices.Contains(busy, a) })
			if fault.Is(err, fault.Locked) || follows || records.Revision(c.Addr) != p.request.State.Revision(c.Addr) {
				busy = append(busy, c.Addr)
			}
		}
		return nil
	})
	return addr.Sorted(busy), err
}
