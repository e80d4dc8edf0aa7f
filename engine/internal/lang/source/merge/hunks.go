package merge

import (
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// hunk puts parts in place of those of the base from start up to end.
type hunk struct {
	start, end int
	parts      []part
	isMine     bool
}

// growth is how many more parts the hunk leaves than it found.
func (h hunk) growth() int { return len(h.parts) - (h.end - h.start) }

// hunks compares one side with the base.
//
// Like declarations end in like lines, so one that is added or removed could as well begin within the end of the
// one before. Each such hunk is moved down as far as it goes, where it begins with its own name.
func hunks(base, side []part, isMine bool) []hunk {
	diffs := lcs.DiffLines(keysOf(base), keysOf(side))
	all := make([]hunk, len(diffs))
	limit := len(base)
	for i, d := range slices.Backward(diffs) {
		for d.End < limit && slides(base, side, d) {
			d = lcs.Diff{Start: d.Start + 1, End: d.End + 1, ReplStart: d.ReplStart + 1, ReplEnd: d.ReplEnd + 1}
		}
		all[i] = hunk{d.Start, d.End, side[d.ReplStart:d.ReplEnd], isMine}
		limit = d.Start
	}
	return blanksApart(base, joinTouching(all))
}

// slides reports whether an addition or a removal is the same one part further on.
func slides(base, side []part, d lcs.Diff) bool {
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
			joined[last].parts = slices.Concat(joined[last].parts, h.parts)
		} else {
			joined = append(joined, h)
		}
	}
	return joined
}

// blanksApart splits each removal at the blank lines between its declarations, and gives those hunks of their own.
// Two neighbours may each have taken the blank line between them, and that is no conflict.
func blanksApart(base []part, all []hunk) (split []hunk) {
	for _, h := range all {
		if len(h.parts) > 0 {
			split = append(split, h)
			continue
		}
		block := base[h.start].block
		separates := func(p part) bool { return p.isBlank() && p.block == block && p.inLine == 0 }
		for at := h.start + 1; at < h.end; at++ {
			if separates(base[at-1]) || separates(base[at]) {
				split = append(split, hunk{start: h.start, end: at, isMine: h.isMine})
				h.start = at
			}
		}
		split = append(split, h)
	}
	return split
}

// notMadeBy returns the hunks whose change the other side has not made too, at the start or end of one of its own.
//
//	base     a: 1
//	theirs   a: 2 / b: 1
//	mine     a: 1 / b: 1     adds nothing that theirs does not
func notMadeBy(others, all []hunk) []hunk {
	starting, ending := map[int]hunk{}, map[int]hunk{}
	for _, other := range others {
		starting[other.start] = other
		ending[other.end] = other
	}
	return slices.DeleteFunc(slices.Clone(all), func(h hunk) bool {
		first, last := starting[h.start], ending[h.end]
		count := len(h.parts)
		begins := first.mayHold(h) && slices.Equal(first.parts[:count], h.parts)
		ends := last.mayHold(h) && slices.Equal(last.parts[len(last.parts)-count:], h.parts)
		return begins || ends
	})
}

// mayHold reports whether h replaces all that a smaller hunk does, and adds as much.
// It holds none that removes something, since h may have changed that instead.
func (h hunk) mayHold(smaller hunk) bool {
	covers := h.start <= smaller.start && smaller.end <= h.end && len(h.parts) >= len(smaller.parts)
	return covers && smaller.growth() >= 0 && smaller.growth() <= max(h.growth(), 0)
}
