package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// glyph opens a line of a diff.
type glyph string

const (
	kept    glyph = ""
	added   glyph = "+"
	removed glyph = "-"
	changed glyph = "~"
)

func (g glyph) color() color {
	switch g {
	case kept:
		return plain
	case added:
		return green
	case changed:
		return yellow
	case removed, "-/+", "+/-":
		return red
	default:
		return cyan
	}
}

// row is one line of a diff.
type row struct {
	glyph glyph
	depth int
	text  string
}

func (p *page) rows(rows []row) {
	for _, r := range rows {
		margin := fmt.Sprintf("%3s", r.glyph)
		if p.glyphsFirst && (r.glyph == added || r.glyph == removed) {
			margin = fmt.Sprintf("%-3s", r.glyph)
		}
		p.linef(r.glyph.color(), "%s %s%s", margin, strings.Repeat("    ", r.depth), r.text)
	}
}

// whole writes all of a value under one glyph. head is what precedes it on its first line.
func whole(g glyph, depth int, head string, v value) []row {
	if !v.tall() {
		return []row{{g, depth, head + v.String()}}
	}
	var body []row
	switch v.kind {
	case text:
		for line := range strings.SplitSeq(v.literal, "\n") {
			body = append(body, row{g, depth + 1, textLine(line)})
		}
	case list:
		for _, item := range v.items {
			body = append(body, whole(g, depth+1, "", item)...)
		}
	default:
		names := setNames(v.fields, nil)
		for _, name := range names {
			body = append(body, whole(g, depth+1, heading(name, names), v.fields[name])...)
		}
	}
	return enclose(g, depth, head, v.kind, body)
}

// textLine doubles backslashes, so that an escaped character cannot be mistaken for its spelling.
func textLine(line string) string { return strings.ReplaceAll(line, `\`, `\\`) }

func enclose(g glyph, depth int, head string, k kind, body []row) []row {
	brackets := map[kind][2]string{text: {`"""`, `"""`}, list: {"[", "]"}, object: {"{", "}"}}[k]
	first := row{g, depth, head + brackets[0]}
	last := row{pick(g == changed, kept, g), depth, brackets[1]}
	return slices.Concat([]row{first}, body, []row{last})
}

// heading is a field's label, padded so that the values of its siblings line up.
func heading(name string, siblings []string) string {
	const widest = 48
	width := 0
	// A map of thousands is not worth aligning.
	for _, sibling := range siblings[:min(len(siblings), 500)] {
		width = max(width, len(label(sibling)))
	}
	return fmt.Sprintf("%-*s ", min(width, widest)+1, label(name)+":")
}

// difference writes how before becomes after.
func difference(depth int, head string, before, after value) []row {
	switch {
	case !before.tall() && !after.tall():
		return []row{{changed, depth, head + before.String() + " -> " + after.String()}}
	case before.kind != after.kind:
		return exchange(depth, head, before, after)
	case before.kind == text:
		return enclose(changed, depth, head, text, textDifference(depth+1, before.literal, after.literal))
	case before.kind == list:
		return enclose(changed, depth, head, list, listDifference(depth+1, before.items, after.items))
	default:
		return enclose(changed, depth, head, object, fieldDifference(depth+1, before.fields, after.fields))
	}
}

// exchange writes a value that gives way to one of another kind, such as an unknown.
func exchange(depth int, head string, before, after value) []row {
	rows := whole(removed, depth, head, before)
	next := whole(added, depth, "", after)
	rows[len(rows)-1].text += " -> " + next[0].text
	rows[0].glyph = changed
	return append(rows, next[1:]...)
}

func fieldDifference(depth int, before, after map[string]value) (rows []row) {
	names := setNames(before, after)
	same := 0
	for _, name := range names {
		was := before[name]
		is := after[name]
		head := heading(name, names)
		switch {
		case was.kind == null:
			rows = append(rows, whole(added, depth, head, is)...)
		case is.kind == null:
			rows = append(rows, whole(removed, depth, head, was)...)
		case was.String() != is.String():
			rows = append(rows, difference(depth, head, was, is)...)
		default:
			same++
		}
	}
	return append(rows, unchanged(depth, same, "field")...)
}

func unchanged(depth, n int, noun string) []row {
	if n == 0 {
		return nil
	}
	return []row{{kept, depth, "(" + Count(n, "unchanged "+noun) + ")"}}
}

func listDifference(depth int, before, after []value) (rows []row) {
	at := 0    // The elements of before that have been written or counted.
	shift := 0 // How much further on the same element stands in after.
	for _, e := range lineEdits(spell(before), spell(after)) {
		rows = append(rows, unchanged(depth, e.start-at, "element")...)
		gone := before[e.start:e.end]
		come := after[e.start+shift:][:e.inserted]
		at = e.end
		shift += len(come) - len(gone)
		for len(gone) > 0 && len(gone) == len(come) && gone[0].kind == object && come[0].kind == object {
			rows = append(rows, difference(depth, "", gone[0], come[0])...)
			gone = gone[1:]
			come = come[1:]
		}
		for _, item := range gone {
			rows = append(rows, whole(removed, depth, "", item)...)
		}
		for _, item := range come {
			rows = append(rows, whole(added, depth, "", item)...)
		}
	}
	return append(rows, unchanged(depth, len(before)-at, "element")...)
}

func spell(items []value) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return lines
}

func textDifference(depth int, before, after string) (rows []row) {
	const context = 2
	was := strings.Split(before, "\n")
	is := strings.Split(after, "\n")
	show := func(g glyph, lines []string) {
		for _, line := range lines {
			rows = append(rows, row{g, depth, textLine(line)})
		}
	}
	between := func(lines []string, lead, trail int) {
		if len(lines) <= lead+trail+1 {
			show(kept, lines)
			return
		}
		show(kept, lines[:lead])
		rows = append(rows, unchanged(depth, len(lines)-lead-trail, "line")...)
		show(kept, lines[len(lines)-trail:])
	}
	at := 0    // The lines of was that have been written or counted.
	shift := 0 // How much further on the same line stands in is.
	lead := 0  // The context that is owed to the edit before.
	for _, e := range lineEdits(was, is) {
		between(was[at:e.start], lead, context)
		show(removed, was[e.start:e.end])
		show(added, is[e.start+shift:][:e.inserted])
		at = e.end
		shift += e.inserted - (e.end - e.start)
		lead = context
	}
	between(was[at:], lead, 0)
	return rows
}

// lineEdit replaces the lines from start up to end with that many inserted ones.
type lineEdit struct{ start, end, inserted int }

// lineEdits compares two sequences. Each distinct line becomes a number of fixed width,
// so that the byte offsets of the differ are line numbers in disguise.
func lineEdits(before, after []string) []lineEdit {
	const first, width = 100_000_000, len("100000000\n")
	numbers := map[string]int{}
	encode := func(lines []string) string {
		var encoded strings.Builder
		for _, line := range lines {
			if numbers[line] == 0 {
				numbers[line] = first + len(numbers)
			}
			encoded.WriteString(strconv.Itoa(numbers[line]) + "\n")
		}
		return encoded.String()
	}
	var edits []lineEdit
	for _, e := range udiff.Lines(encode(before), encode(after)) {
		edits = append(edits, lineEdit{e.Start / width, e.End / width, len(e.New) / width})
	}
	return edits
}
