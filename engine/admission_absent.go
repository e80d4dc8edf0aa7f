package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// absentPolicies returns a warning if policy files that denied or held the plan do not judge it now.
func (a *applicant) absentPolicies() string {
	var earlier Verdict
	if a.FromFile {
		earlier = a.file.Verdict
	} else {
		earlier = a.Head.Verdict
	}
	var absent []string
	for _, then := range earlier.Policies {
		// A verdict says which policies denied, but not which asked for approval.
		objected := len(then.Violations) > 0 || earlier.Decision == DecisionNeedsApproval
		given := slices.ContainsFunc(a.Verdict.Policies, func(now PolicyDigest) bool {
			return now.Digest == then.Digest || (now.Name == then.Name && !now.Stored)
		})
		if objected && !given && !then.Stored {
			absent = append(absent, "--policy "+then.Name)
		}
	}
	if len(absent) == 0 {
		return ""
	}
	outcome := "needed approval"
	if earlier.Decision == DecisionDeny {
		outcome = "was denied"
	}
	return fmt.Sprintf("%s %s under %s, which is not given now and does not bind this apply; plangate policy set FILE binds every apply",
		a.Plan.ID, outcome, strings.Join(absent, " "))
}

// warnOfAbsentPolicies tells a direct caller before anything runs, and any other in the result.
func (a *applicant) warnOfAbsentPolicies() {
	switch warning := a.absentPolicies(); {
	case warning == "":
	case a.caller.Direct && a.caller.Progress != nil:
		a.running.listeners.emit(Event{Time: time.Now().UTC(), Kind: EventNote, Phase: PhaseDone, Message: "Warning: " + warning})
	default:
		a.warnings = append(a.warnings, warning)
	}
}
