package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
)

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
	return Table(rows)
}
