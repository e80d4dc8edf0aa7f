package judge

import "github.com/plangate/plangate/policy"

// EmptyWarnings has a warning for each policy without a rule. A file that was truncated, or never filled in,
// would otherwise pass for a guard that every plan has satisfied.
func EmptyWarnings(policies []Policy) []string {
	var warnings []string
	for _, p := range policies {
		if policy.IsEmpty(p.Text) {
			warnings = append(warnings, "the policy "+p.Name+" is empty, so it checks nothing")
		}
	}
	return warnings
}
