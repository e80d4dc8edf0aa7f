package render

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine"
)

// few is how many things of a kind are shown before the rest are counted.
const few = 3

// groupBy gathers the items that share a key, in order of first appearance.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		at, seen := index[k]
		if !seen {
			at = len(groups)
			index[k] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// fold keeps a few grounds of each kind, and at most a screenful in all. It counts the rest.
func fold(grounds engine.Grounds) engine.Grounds {
	const most = 12
	var kept []engine.Ground
	for _, group := range groupBy(grounds.Listed, engine.Ground.Kind) {
		if len(group) > few+1 {
			group = group[:few]
		}
		kept = append(kept, group...)
	}
	kept = kept[:min(len(kept), most)]
	return engine.Grounds{Listed: kept, Omitted: grounds.Omitted + len(grounds.Listed) - len(kept)}
}

// longestPlainList is the longest list of plain sentences that is shown whole. The engine
// cuts its own lists to this, the line that counts the rest included, so they are never cut twice.
const longestPlainList = 21

// cutList shortens a list of sentences, of which nothing says which are alike.
func cutList(lines []string) []string {
	if len(lines) <= longestPlainList {
		return lines
	}
	kept := slices.Clone(lines[:longestPlainList-1])
	return append(kept, fmt.Sprintf("and %d more", len(lines)-len(kept)))
}

// verdictReasons returns a verdict's reasons in short, and whether that left any out.
// A verdict that came from a daemon has only its sentences.
func verdictReasons(verdict engine.Verdict) (lines []string, shortened bool) {
	if len(verdict.Grounds.Listed) == 0 {
		return cutList(verdict.Reasons), len(verdict.Reasons) > longestPlainList
	}
	folded := fold(verdict.Grounds)
	return folded.Lines(), folded.Omitted > 0
}
