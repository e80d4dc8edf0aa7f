package planner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// The functions in this file make plans that edit the state and nothing else. They evaluate no source and
// start no provider, so they work when neither does. They use the request's World, State, source digest and origin.

// Remove plans to forget the resources at or beneath the request's Forget.
func Remove(request Request) (*plan.Plan, error) {
	p := newPlanner(request)
	if err := p.findForgetting(); err != nil {
		return nil, err
	}
	var changes []*plan.Change
	for a := range p.forgetting {
		changes = append(changes, p.forgetChange(p.managed(a)))
	}
	return p.stateOnly(changes), nil
}

// Move plans to give the resources at or beneath from the same places beneath to. Their dependents follow.
func Move(request Request, from, to addr.Addr) (*plan.Plan, error) {
	p := newPlanner(request)
	records, err := p.resourcesUnder(from, "move")
	if err != nil {
		return nil, err
	}
	if from == to {
		return nil, fault.New(fault.InvalidArgument, "Give two different addresses.", "cannot move %s to itself", from)
	}
	changes := map[addr.Addr]*plan.Change{}
	for _, record := range records {
		c := p.unchanged(record, report.Reason{Kind: report.Moved, From: string(record.Addr)})
		c.Action = report.Move
		c.From = record.Addr
		c.Addr = record.Addr.Rebase(from, to)
		if from.Covers(record.Instance) {
			c.Instance = record.Instance.Rebase(from, to)
		}
		if record.Instance.IsProviderNode() && !isInstanceOf(c.Addr, record.Type) {
			return nil, fault.New(fault.InvalidArgument, "Keep its type, or change that with a moved block.",
				"cannot move %s to %s: that is not the address of a %s", record.Addr, c.Addr, record.Type)
		}
		if err := p.checkFree(c.Addr, from); err != nil {
			return nil, err
		}
		changes[record.Addr] = c
	}
	for _, record := range records {
		for _, a := range p.State.Dependents(record.Addr) {
			if changes[a] == nil {
				changes[a] = p.unchanged(p.record(a), report.Reason{Kind: report.DependenciesChanged})
			}
		}
	}
	made := p.stateOnly(slices.Collect(maps.Values(changes)))
	made.Hints = []string{fmt.Sprintf(
		"rename %s to %s in the specification too, if you have not; or the next plan will destroy %s and create %s",
		from, to, to, from)}
	return made, nil
}

// isInstanceOf reports whether OpenTofu could have a resource of that type at a.
func isInstanceOf(a addr.Addr, typ string) bool {
	rest := a.Steps()
	for len(rest) >= 2 && !rest[0].IsKey && !rest[1].IsKey && !rest[1].IsIndex {
		kind := rest[0].Label
		rest = rest[2:]
		if len(rest) > 0 && (rest[0].IsKey || rest[0].IsIndex) {
			rest = rest[1:]
		}
		if kind != "module" {
			return kind == typ && len(rest) == 0
		}
	}
	return false
}

// checkFree refuses an address that holds a resource, or lies in or around one, unless that is leaving too.
func (p *planner) checkFree(target, leaving addr.Addr) error {
	var near []addr.Addr
	for a := range p.State.Records.Under(target) {
		near = append(near, a)
	}
	near = slices.AppendSeq(near, target.Ancestors())
	for _, a := range near {
		if p.managed(a) != nil && !leaving.Covers(a) {
			return fault.New(fault.InvalidArgument, "Move or remove that record first, or choose another address.",
				"cannot move to %s: the state already has a resource at %s", target, a,
			).With(fault.Details{Addr: string(a)})
		}
	}
	return nil
}

// ReplaceProvider plans to hand every resource of one provider to another.
func ReplaceProvider(request Request, from, to string) (*plan.Plan, error) {
	p := newPlanner(request)
	var changes []*plan.Change
	var known []string
	for _, record := range p.State.Records.Under("") {
		if record.Mode != report.Managed {
			continue
		}
		if !slices.Contains(known, record.Provider) {
			known = append(known, record.Provider)
		}
		if addr.SameProvider(record.Provider, from) {
			c := p.unchanged(record, fromTo(report.ProviderReplaced, record.Provider, to))
			c.Provider = to
			changes = append(changes, c)
		}
	}
	if len(changes) == 0 {
		return nil, fault.New(fault.NotFound, "Give a source as plangate state list --json shows it.",
			"no resource in the state belongs to the provider %s; its providers are %q", from, known)
	}
	if _, installed := p.World.Catalog.Get(to); !installed {
		p.warnings.Add("", "the provider "+to+" is not installed; declare it in the root, and run plangate init")
	}
	return p.stateOnly(changes), nil
}

// unchanged returns a change that rewrites a record and leaves its object as it is.
func (p *planner) unchanged(record *state.Record, why report.Reason) *plan.Change {
	value := p.storedValue(record)
	return &plan.Change{
		Addr: record.Addr, Mode: report.Managed, Type: record.Type, Provider: record.Provider,
		Action: report.Record, Why: reasons{why}, Before: value, After: value,
	}
}

func (p *planner) stateOnly(changes []*plan.Change) *plan.Plan {
	made := &plan.Plan{
		Estate: p.Estate, Actor: p.Actor, Reason: p.Reason, Command: p.Command, Created: p.Now,
		StateOnly: true, SourceDigest: p.Input.Source.Digest, Warnings: p.warnings.List(),
		Revisions: map[addr.Addr]uint64{}, Affected: map[addr.Addr][]addr.Addr{},
		Stats: report.Stats{Total: len(changes), Reached: len(changes)},
	}
	maker := newListMaker(p.State)
	made.Lists = maker.lists
	for _, c := range changes {
		c.Reasons = report.Sentences(c.Why)
		c.Dependents = p.State.Dependents(c.RecordAddr())
		if c.Material() {
			maker.noteAffected(made, c.RecordAddr())
		}
		if c.Moves() {
			made.Stats.Moved++
		}
	}
	for _, a := range plan.Writes(changes) {
		made.Revisions[a] = p.State.Revision(a)
	}
	made.Changes = order(changes, nil, false)
	return made
}
