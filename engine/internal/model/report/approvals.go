package report

import "strings"

// MissingApprovals returns how many more people must approve under a verdict. One person counts once.
func MissingApprovals(verdict Verdict, approvals []Approval) int {
	if verdict.Decision == Allow {
		return 0
	}
	people := map[string]bool{}
	for _, approval := range approvals {
		if approval.Invalid == "" {
			people[strings.ToLower(approval.Actor)] = true
		}
	}
	needed := max(verdict.MinApprovals, 1)
	return max(needed-len(people), 0)
}

// MissingApprovals returns how many more people must approve the plan.
func (d *Document) MissingApprovals() int { return MissingApprovals(d.Verdict, d.Approvals) }
