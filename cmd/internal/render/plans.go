package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
)

// WaitingPlan announces a plan that needs approval, and says where to review it.
func (s Style) WaitingPlan(plan engine.PlanListing) string {
	p := s.page()
	p.linef(bold, "%s by %s: %s", plan.PlanID, clip(plan.Actor, lineWidth), Counts(plan.Summary))
	if plan.Reason != "" {
		p.linef(plain, "  Reason: %s", clip(plan.Reason, lineWidth))
	}
	if plan.ReviewURL != "" {
		p.linef(plain, "  Review: %s", plan.ReviewURL)
	} else {
		p.linef(plain, "  Review: %s approve %s", s.Program, plan.PlanID)
	}
	return p.String()
}

// Plans lists stored plans.
func (s Style) Plans(plans []engine.PlanListing) string {
	rows := [][]string{{"PLAN", "STATUS", "ACTOR", "AGE", "ADD", "CHANGE", "DESTROY", "REASON"}}
	for _, plan := range plans {
		rows = append(rows, []string{
			plan.PlanID, string(plan.Status), clip(plan.Actor, lineWidth), s.age(plan.CreatedAt),
			fmt.Sprint(plan.Summary.Add), fmt.Sprint(plan.Summary.Change), fmt.Sprint(plan.Summary.Destroy),
			clip(plan.Reason, lineWidth),
		})
	}
	// A plan that only moves, imports or forgets would otherwise look as if it did nothing.
	if slices.ContainsFunc(plans, func(plan engine.PlanListing) bool { return recordCounts(plan.Summary) != "" }) {
		beforeReason := len(rows[0]) - 1
		rows[0] = slices.Insert(rows[0], beforeReason, "ALSO")
		for i, plan := range plans {
			rows[i+1] = slices.Insert(rows[i+1], beforeReason, strings.TrimPrefix(recordCounts(plan.Summary), ", "))
		}
	}
	// The list of plans is the page above each plan's own.
	if len(plans) > 0 && plans[0].ReviewURL != "" {
		list := strings.TrimSuffix(plans[0].ReviewURL, "/"+plans[0].PlanID)
		return Table(rows) + "\nIn a browser: " + Escape(list) + "\n"
	}
	return Table(rows)
}
