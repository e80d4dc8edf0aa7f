package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
)

// Abridged keeps the first reasons, and counts the rest.
func Abridged(reasons []string) []string {
	const most = 20
	if len(reasons) <= most+1 {
		return reasons
	}
	return append(reasons[:most:most], fmt.Sprintf("and %d more", len(reasons)-most))
}

// Stale returns the stale_plan error for the reasons.
func Stale(planID string, reasons []string) error {
	reasons = Abridged(reasons)
	return fault.New(fault.StalePlan, "Plan again, and apply the new plan.",
		"saved plan is stale; run \"plangate plan\" again:\n  - %s", strings.Join(reasons, "\n  - "),
	).With(fault.Details{PlanID: planID, Reasons: reasons}).AsVerbatim()
}

// Done maps the changes that earlier parts carried out to the revisions they wrote.
type Done map[addr.Addr]uint64

// Has reports whether the change at a was carried out.
func (d Done) Has(a addr.Addr) bool {
	_, ok := d[a]
	return ok
}

// Select returns the changes not yet done that only covers, or all of them if it is nil.
// An output comes along with the last of the changes that it needs.
func (p *Plan) Select(only []addr.Addr, done Done) []*Change {
	var part []*Change
	chosen := map[addr.Addr]bool{}
	for _, c := range p.Changes {
		follows := c.Follows(func(a addr.Addr) bool { return chosen[a] || done.Has(a) })
		if !done.Has(c.Addr) && (only == nil || follows || c.CoveredBy(only)) {
			chosen[c.Addr] = true
			part = append(part, c)
		}
	}
	return part
}

// Follows reports whether c is an output that waits for other changes, all of which are ready.
func (c *Change) Follows(ready func(addr.Addr) bool) bool {
	return c.Mode == report.Output && len(c.Needs) > 0 && !slices.ContainsFunc(c.Needs, func(a addr.Addr) bool {
		return !ready(a)
	})
}

// Part is Select for an apply: it refuses a part that cannot run by itself.
func (p *Plan) Part(only []addr.Addr, done Done) ([]*Change, error) {
	for _, root := range only {
		if !slices.ContainsFunc(p.Changes, func(c *Change) bool { return c.CoveredBy([]addr.Addr{root}) }) {
			return nil, fault.New(fault.InvalidArgument, "Name addresses that the plan changes.",
				"the plan has no change at or beneath %s", root)
		}
	}
	part := p.Select(only, done)
	if len(part) == 0 && len(p.Changes) > 0 {
		return nil, Stale(p.ID, []string{"these changes have been applied already"})
	}
	if len(p.Edits) > 0 && len(part) < len(p.Changes) {
		return nil, fault.New(fault.Forbidden, "Apply the plan without only.",
			"a plan that proposes files is applied whole")
	}
	if p.StateOnly && len(part) < len(p.Changes) {
		return nil, fault.New(fault.InvalidArgument, "Apply the plan without only.",
			"a plan that edits the state is applied whole")
	}
	if missing := p.missing(part, done); len(missing) > 0 {
		smallest := addr.Sorted(slices.Concat(only, missing))
		return nil, fault.New(fault.InvalidArgument, "Apply with only set to: "+addr.Join(smallest),
			"this part of the plan also needs %s; the smallest set that works is %s", addr.Join(missing),
			addr.Join(smallest),
		).With(fault.Details{PlanID: p.ID, Only: addr.Strings(smallest)})
	}
	return part, nil
}

// missing lists the changes outside the part that it cannot do without.
func (p *Plan) missing(part []*Change, done Done) []addr.Addr {
	outside := Index(p.Changes)
	for _, c := range part {
		delete(outside, c.Addr)
	}
	var missing []addr.Addr
	queue := slices.Clone(part)
	chains := chained(p.Changes)
	// A list that is required for one change is not gone through again for the next.
	required := map[addr.Addr]bool{}
	held := map[addr.Addr]bool{}
	require := func(a addr.Addr, when func(*Change) bool) {
		if c := outside[a]; c != nil && !done.Has(a) && when(c) {
			delete(outside, a)
			missing = append(missing, c.ShownAddr())
			queue = append(queue, c)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		needs := p.Lists.Spread(queue[0].Needs, required)
		for _, a := range slices.Concat(needs, queue[0].Awaits, chains[queue[0].Addr]) {
			require(a, func(*Change) bool { return true })
		}
		if queue[0].Late || queue[0].From != "" || queue[0].Action == report.Forget {
			// Its dependents must stop using the old object, or the old address, in the same apply.
			for _, a := range p.Lists.Spread(queue[0].Dependents, required) {
				require(a, func(*Change) bool { return true })
			}
		}
		if queue[0].Destroys() {
			for _, a := range p.Lists.Spread(queue[0].Holders, held) {
				require(a, func(holder *Change) bool { return holder.Action == report.Delete })
			}
		}
	}
	return addr.Sorted(missing)
}

// Index maps the changes by address.
func Index(changes []*Change) map[addr.Addr]*Change {
	index := make(map[addr.Addr]*Change, len(changes))
	for _, c := range changes {
		index[c.Addr] = c
	}
	return index
}
