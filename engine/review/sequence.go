package review

import (
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// hunk replaces before[from:to] with after[start:end].
type hunk struct{ from, to, start, end int }

// hunks compares two sequences. Everything outside the hunks is the same on both sides.
func hunks[T comparable](before, after []T) []hunk {
	// The differ gives up on the middle of two sequences that differ in many places, so it is asked again about that.
	const rounds = 64
	return refine(before, after, hunk{0, len(before), 0, len(after)}, rounds)
}

func refine[T comparable](before, after []T, h hunk, rounds int) []hunk {
	for h.from < h.to && h.start < h.end && before[h.from] == after[h.start] {
		h.from++
		h.start++
	}
	for h.from < h.to && h.start < h.end && before[h.to-1] == after[h.end-1] {
		h.to--
		h.end--
	}
	gone := h.to - h.from
	come := h.end - h.start
	switch {
	case gone+come == 0:
		return nil
	case gone == 0 || come == 0 || gone+come == 2 || rounds == 0:
		return []hunk{h}
	}
	var found []hunk
	for _, part := range split(before, after, h) {
		if part == h {
			return []hunk{h}
		}
		found = append(found, refine(before, after, part, rounds-1)...)
	}
	return found
}

// split asks a differ of lines. Each distinct item becomes a number of fixed width,
// so that the byte offsets in its answer are indexes in disguise.
func split[T comparable](before, after []T, within hunk) []hunk {
	const first, width = 100_000_000, len("100000000\n")
	numbers := map[T]int{}
	encode := func(items []T) string {
		var encoded strings.Builder
		for _, item := range items {
			if numbers[item] == 0 {
				numbers[item] = first + len(numbers)
			}
			encoded.WriteString(strconv.Itoa(numbers[item]) + "\n")
		}
		return encoded.String()
	}
	var parts []hunk
	shift := within.start - within.from // How much further on the same item stands in after.
	for _, edit := range udiff.Lines(encode(before[within.from:within.to]), encode(after[within.start:within.end])) {
		part := hunk{from: within.from + edit.Start/width, to: within.from + edit.End/width}
		part.start = part.from + shift
		part.end = part.start + len(edit.New)/width
		shift = part.end - part.to
		parts = append(parts, part)
	}
	return parts
}

// match is an item that goes, one that comes, or one that becomes the other. An index is -1 for no item.
type match struct{ before, after int }

// pair finds which of the items that go become which of those that come. likeness is between 0 and 1.
// If ordered is set, no two pairs cross, so that a pair never hides that an item moved.
func pair(gone, come []int, ordered bool, likeness func(before, after int) float64) []match {
	const alike = 0.5
	const window = 64 // Bounds the candidates that are tried for one item.
	var matches []match
	come = append([]int(nil), come...)
	for _, was := range gone {
		best := -1
		most := 0.0
		for i, is := range come[:min(len(come), window)] {
			if score := likeness(was, is); score >= alike && score > most {
				best = i
				most = score
			}
		}
		if best < 0 {
			matches = append(matches, match{was, -1})
			continue
		}
		partner := come[best]
		if ordered {
			matches = appendNew(matches, come[:best])
		} else {
			copy(come[1:], come[:best]) // Those that were passed over stay candidates.
			best = 0
		}
		matches = append(matches, match{was, partner})
		come = come[best+1:]
	}
	return appendNew(matches, come)
}

func appendNew(matches []match, come []int) []match {
	for _, is := range come {
		matches = append(matches, match{-1, is})
	}
	return matches
}

// indexes lists the numbers from start up to end.
func indexes(start, end int) []int {
	all := make([]int, end-start)
	for i := range all {
		all[i] = start + i
	}
	return all
}
