package suggest

import "github.com/agext/levenshtein"

// Nearest returns the candidate closest to name, or "" if none is a likely slip.
func Nearest(name string, candidates []string) string {
	best := ""
	bound := max(2, len(name)/3) + 1
	for _, candidate := range candidates {
		if len(name)-len(candidate) > bound {
			continue
		}
		distance := levenshtein.Distance(name, candidate, nil)
		if distance < bound || (distance == bound && best != "" && candidate < best) {
			best = candidate
			bound = distance
		}
	}
	return best
}
