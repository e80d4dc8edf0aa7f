package gate

import (
	"fmt"
	"slices"
	"strings"
)

// maxReasons keeps a verdict small enough to go on every page of a plan.
const maxReasons = 20

// abridge drops repeats, cuts long reasons, and counts those beyond the first few.
func abridge(reasons []string) []string {
	const longest = 400
	var kept []string
	seen := map[string]bool{}
	for _, reason := range variedFirst(reasons) {
		if !seen[reason] && len(kept) < maxReasons {
			if kept = append(kept, reason); len(reason) > longest {
				kept[len(kept)-1] = strings.ToValidUTF8(reason[:longest], "") + " [cut]"
			}
		}
		seen[reason] = true
	}
	if more := len(seen) - len(kept); more > 0 {
		kept = append(kept, fmt.Sprintf("and %d more", more))
	}
	return kept
}

// variedFirst orders more reasons than a verdict holds so that each kind has its turn.
// Otherwise many of one kind would keep the one that is different from the approver.
func variedFirst(reasons []string) []string {
	if len(reasons) <= maxReasons {
		return reasons
	}
	turn, count := map[string]int{}, map[string]int{}
	for _, reason := range reasons {
		subject, remark, _ := strings.Cut(reason, ": ")
		kind := strings.ReplaceAll(remark, subject, "")
		turn[reason] = count[kind]
		count[kind]++
	}
	return slices.SortedStableFunc(slices.Values(reasons), func(a, b string) int { return turn[a] - turn[b] })
}
