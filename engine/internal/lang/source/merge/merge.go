// Package merge joins two sets of changes to one text.
//
// Changes to different lines never conflict, even if the lines touch, and text that both sides add at one place is
// kept from both. Within a line, changes may be joined across a comma or a brace:
//
//	base     web: {size: 1, zone: "a"}
//	theirs   web: {size: 2, zone: "a"}
//	mine     web: {size: 1, zone: "b"}
//	merged   web: {size: 2, zone: "b"}
package merge

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Conflict is a stretch of the base that the two sides changed in different ways.
type Conflict struct {
	// Line is where it begins in their text.
	Line               int
	Base, Theirs, Mine string
}

// Texts returns the base with the changes of both sides. The text is of no use if there are conflicts.
func Texts(base, theirs, mine string) (merged string, conflicts []Conflict) {
	return join(lines(base), lines(theirs), lines(mine), func(c Conflict) (string, bool) {
		text, within := join(pieces(c.Base), pieces(c.Theirs), pieces(c.Mine), nil)
		if within == nil {
			return text, true
		}
		// Two neighbours may each have taken the blank line between them.
		text, within = join(filled(c.Base), filled(c.Theirs), filled(c.Mine), nil)
		return text, within == nil
	})
}

// filled returns the lines that are not blank.
func filled(text string) []string {
	return slices.DeleteFunc(lines(text), func(line string) bool { return line == "\n" })
}

func lines(text string) []string { return slices.Collect(strings.Lines(text)) }

var piece = regexp.MustCompile(`[,{}\n]|[^,{}\n]+`)

func pieces(text string) []string { return piece.FindAllString(text, -1) }

// hunk puts text in place of the base's parts from start up to end.
type hunk struct {
	start, end int
	text       []string
	isMine     bool
}

// join merges texts that are split into parts. Where hunks overlap, it asks resolve if there is one.
func join(base, theirs, mine []string, resolve func(Conflict) (string, bool)) (string, []Conflict) {
	all := slices.Concat(hunks(base, theirs, false), hunks(base, mine, true))
	slices.SortStableFunc(all, func(a, b hunk) int { return cmp.Or(a.start-b.start, a.end-b.end) })

	var out strings.Builder
	var conflicts []Conflict
	at, theirLine := 0, 1
	for len(all) > 0 {
		group, end := overlapping(all)
		all = all[len(group):]
		start := group[0].start
		kept := strings.Join(base[at:start], "")
		out.WriteString(kept)
		theirLine += strings.Count(kept, "\n")
		at = end

		c := Conflict{
			Line: theirLine, Base: strings.Join(base[start:end], ""),
			Theirs: applied(base, start, end, group, false), Mine: applied(base, start, end, group, true),
		}
		theirLine += strings.Count(c.Theirs, "\n")
		text, resolved := c.plainOutcome()
		if !resolved && resolve != nil {
			text, resolved = resolve(c)
		}
		if !resolved {
			conflicts = append(conflicts, c)
		}
		out.WriteString(text)
	}
	out.WriteString(strings.Join(base[at:], ""))
	return out.String(), conflicts
}

// plainOutcome returns the merged text, unless both sides have replaced the same thing.
func (c Conflict) plainOutcome() (string, bool) {
	switch {
	case c.Theirs == c.Base:
		return c.Mine, true
	case c.Mine == c.Base, c.Mine == c.Theirs:
		return c.Theirs, true
	case c.Base != "":
		return "", false
	case holdsLines(c.Mine, c.Theirs): // Their addition came from this side's text, which has grown since.
		return c.Mine, true
	case holdsLines(c.Theirs, c.Mine) && strings.Count(c.Mine, "\n") > 1:
		return c.Theirs, true
	default:
		return c.Theirs + c.Mine, true
	}
}

// holdsLines reports whether text begins or ends with some whole lines.
func holdsLines(text, some string) bool {
	return strings.HasSuffix(some, "\n") && (strings.HasPrefix(text, some) || strings.HasSuffix(text, "\n"+some))
}

// overlapping returns the first hunk with those that overlap it, and where they end. Hunks that only touch do not
// overlap, but for two that add text at the same place.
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
func applied(base []string, start, end int, group []hunk, mine bool) string {
	var parts []string
	for _, h := range group {
		if h.isMine == mine {
			parts = slices.Concat(parts, base[start:h.start], h.text)
			start = h.end
		}
	}
	return strings.Join(append(parts, base[start:end]...), "")
}

// hunks compares one side with the base.
//
// Like declarations end in like lines, so one that is added or removed could as well begin within the end of the
// one before. Each such hunk is moved down as far as it goes, where it begins with its own name.
func hunks(base, side []string, isMine bool) []hunk {
	diffs := lcs.DiffLines(base, side)
	all := make([]hunk, len(diffs))
	limit := len(base)
	for i, d := range slices.Backward(diffs) {
		for d.End < limit && slides(base, side, d) {
			d = lcs.Diff{Start: d.Start + 1, End: d.End + 1, ReplStart: d.ReplStart + 1, ReplEnd: d.ReplEnd + 1}
		}
		all[i] = hunk{d.Start, d.End, side[d.ReplStart:d.ReplEnd], isMine}
		limit = d.Start
	}
	return joinTouching(all)
}

// slides reports whether an addition or a removal is the same one part further on.
func slides(base, side []string, d lcs.Diff) bool {
	switch {
	case d.Start == d.End:
		return d.ReplEnd < len(side) && side[d.ReplStart] == side[d.ReplEnd]
	case d.ReplStart == d.ReplEnd:
		return base[d.Start] == base[d.End]
	}
	return false
}

func joinTouching(all []hunk) (joined []hunk) {
	for _, h := range all {
		if last := len(joined) - 1; last >= 0 && joined[last].end == h.start {
			joined[last].end = h.end
			joined[last].text = slices.Concat(joined[last].text, h.text)
		} else {
			joined = append(joined, h)
		}
	}
	return joined
}
