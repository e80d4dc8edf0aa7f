package render

import (
	"fmt"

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
	return Table(rows)
}
