package merge

import (
	"cmp"
	"slices"
	"strings"
)

// Conflict is a stretch of the base that the two sides changed in different ways.
type Conflict struct {
	// Line is where it begins in their text.
	Line               int
	Base, Theirs, Mine string
}

// Texts returns the base with the changes of both sides. The text is of no use if there are conflicts.
func Texts(base, theirs, mine string) (merged string, conflicts []Conflict) {
	joined, conflicts := join(versions{lines(base), lines(theirs), lines(mine)}, joinPieces)
	if conflicts != nil {
		return "", conflicts
	}
	merged = textOf(joined)
	// In YAML, a line that is added at the end of a block which the other side removes would join the block before.
	for i, line := range lines(merged) {
		if !line.isBlank() && line.block != joined[i].block {
			return "", []Conflict{{Line: i + 1, Mine: line.text}}
		}
	}

	endsInLineEnd := endsLine(mine)
	if endsLine(theirs) != endsLine(base) {
		endsInLineEnd = endsLine(theirs)
	}
	if !endsInLineEnd {
		merged = strings.TrimSuffix(merged, "\n")
	}
	return merged, nil
}

// versions is one stretch of a text, as each of the three has it.
type versions struct{ base, theirs, mine []part }

// joinPieces merges lines that both sides have changed.
func joinPieces(v versions) ([]part, bool) {
	joined, conflicts := join(versions{pieces(v.base), pieces(v.theirs), pieces(v.mine)}, nil)
	if conflicts != nil {
		return nil, false
	}
	return rejoined(joined)
}

// join merges texts that are split into parts. Where hunks overlap, it asks resolve if there is one.
func join(whole versions, resolve func(versions) ([]part, bool)) (joined []part, conflicts []Conflict) {
	base := whole.base
	theirs := hunks(base, whole.theirs, false)
	onlyMine := notMadeBy(theirs, hunks(base, whole.mine, true))
	all := slices.Concat(notMadeBy(onlyMine, theirs), onlyMine)
	slices.SortStableFunc(all, func(a, b hunk) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	at := 0
	for len(all) > 0 {
		group, end := overlapping(all)
		all = all[len(group):]
		start := group[0].start
		v := versions{base[start:end], applied(base, start, end, group, false), applied(base, start, end, group, true)}
		outcome, resolved := v.plainOutcome()
		if !resolved && resolve != nil {
			outcome, resolved = resolve(v)
		}
		if !resolved {
			line := shifted(start, theirs) + 1
			conflicts = append(conflicts, Conflict{line, textOf(v.base), textOf(v.theirs), textOf(v.mine)})
		}
		joined = append(joined, base[at:start]...)
		joined = append(joined, outcome...)
		at = end
	}
	return append(joined, base[at:]...), conflicts
}

// plainOutcome returns the merged parts, unless both sides have replaced the same thing.
func (v versions) plainOutcome() ([]part, bool) {
	switch {
	case slices.Equal(v.theirs, v.base):
		return v.mine, true
	case slices.Equal(v.mine, v.base), slices.Equal(v.mine, v.theirs):
		return v.theirs, true
	case len(v.base) == 0:
		return slices.Concat(v.theirs, v.mine), true
	}
	return nil, false
}

// overlapping returns the first hunk with those that overlap it, and where they end.
// Hunks that only touch do not overlap, but for two that add text at the same place.
func overlapping(sorted []hunk) (group []hunk, end int) {
	end = sorted[0].end
	n := 1
	for ; n < len(sorted); n++ {
		next := sorted[n]
		bothAdd := sorted[0].start == end && next.start == end && next.end == end
		if next.start >= end && !bothAdd {
			break
		}
		end = max(end, next.end)
	}
	return sorted[:n], end
}

// applied returns a stretch of the base with one side's hunks in it.
func applied(base []part, start, end int, group []hunk, mine bool) (parts []part) {
	for _, h := range group {
		if h.isMine == mine {
			parts = append(parts, base[start:h.start]...)
			parts = append(parts, h.parts...)
			start = h.end
		}
	}
	return append(parts, base[start:end]...)
}

// shifted returns where a part of the base stands once one side's hunks are applied.
func shifted(at int, side []hunk) int {
	growth := 0
	for _, h := range side {
		if h.end <= at {
			growth += h.growth()
		}
	}
	return at + growth
}
