package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/suggest"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// findForgetting notes the records that the request forgets. No provider hears of them.
func (p *planner) findForgetting() error {
	for _, root := range p.Forget {
		records, err := p.resourcesUnder(root, "forget")
		if err != nil {
			return err
		}
		for _, record := range records {
			p.forgetting[record.Addr] = true
		}
	}
	return nil
}

// resourcesUnder lists the records of resources at or beneath root, and refuses a root that has none.
func (p *planner) resourcesUnder(root addr.Addr, verb string) ([]*state.Record, error) {
	var found []*state.Record
	for _, record := range p.State.Records.Under(root) {
		if record.Mode == report.Managed {
			found = append(found, record)
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	var known []string
	for a, record := range p.State.Records.Under("") {
		if record.Mode == report.Managed {
			known = append(known, string(a))
		}
	}
	next := "Give the address of a resource, as state shows it."
	if nearest := suggest.Nearest(string(root), known); nearest != "" {
		next = "Did you mean " + nearest + "?"
	}
	failure := fault.New(fault.NotFound, next, "cannot %s %s: the state has no resource at or beneath it", verb, root)
	return nil, failure.With(fault.Details{Addr: string(root)})
}

// checkForgetting refuses a request that both forgets a record and needs it.
func (p *planner) checkForgetting(covered scope) error {
	for _, a := range slices.Sorted(maps.Keys(p.forgetting)) {
		switch {
		case !covered.has(a):
			return fault.New(fault.InvalidArgument, "Add it to only.", "cannot forget %s: only leaves it out", a)
		case p.moves.ends[a] != "" && p.moves.to[a] != "":
			return fault.New(fault.InvalidArgument, "Apply the move first, or have an operator run plangate state rm.",
				"cannot forget %s: it moves to %s", a, p.moves.to[a])
		case p.moves.to[a] != "":
			return fault.New(fault.InvalidArgument, "Remove that $from first.",
				"cannot forget %s: the $from of %s moves it", a, p.moves.to[a])
		case slices.Contains(p.Replace, a):
			return fault.New(fault.InvalidArgument, "Ask for one of the two.", "cannot both forget and replace %s", a)
		}
	}
	return nil
}

// planForgetting adds the changes that drop records and leave their objects.
func (w *pass) planForgetting() {
	for a := range w.forgetting {
		c := w.forgetChange(w.managed(a))
		if w.moves.displaced(a) {
			c.Addr = w.endAddr(a)
			c.From = a
		} else if node := w.run.Node(a); node != nil && eval.ModeOf(node) == report.Managed {
			w.warnings.Add(a, "it is still declared, so the next plan creates it anew; "+
				"remove the declaration, or give it "+w.words().anImport)
		}
		w.changes[c.Addr] = c
	}
}

func (p *planner) forgetChange(record *state.Record) *plan.Change {
	if len(record.Deposed) > 0 {
		p.warnings.Add(record.Addr, "the old objects that an unfinished replacement left are forgotten with it")
	}
	return &plan.Change{
		Addr: record.Addr, Mode: report.Managed, Type: record.Type, Provider: record.Provider,
		Action: report.Forget, Why: because(report.ForgetRequested), Before: p.storedValue(record),
		LiftsPreventDestroy: record.PreventDestroy,
	}
}

// storedValue returns a record's object without starting its provider, which need not be installed.
// Where no schema fits, the whole of each attribute that holds a secret is secret.
func (p *planner) storedValue(record *state.Record) cty.Value {
	if record.Object == nil {
		return cty.NilVal
	}
	t, _ := p.World.Schema(record.Provider, schema.Resource, record.Type) // Its provider may be gone.
	return eval.StoredValue(record.Object, t)
}

// orForget adds, to the failure to reach a record's object, the way out for when that will never work again.
func orForget(record *state.Record, err error) error {
	failure, ok := errors.AsType[*fault.Error](err)
	if !ok || (failure.Name != fault.ProviderError && failure.Name != fault.InvalidSpec) {
		return err
	}
	if failure.Details != nil && len(failure.Details.Diagnostics) > 0 {
		return err // A mistake in the source is mended there.
	}
	const ifGone = " If its server or provider is gone for good, drop its record "
	advised := failure.WithToolNext(fmt.Sprintf("%s%sby naming %s in plan's forget.",
		failure.ForTool().Next, ifGone, record.Addr))
	advised.Next += fmt.Sprintf("%swith plan --forget %s.", ifGone, record.Addr)
	return advised
}
