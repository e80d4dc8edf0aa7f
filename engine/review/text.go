package review

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// longLine is the length, in bytes, above which what is the same in a line is folded.
	longLine = 2 * lineWidth
	// surroundings is how many characters are kept on each side of what differs.
	surroundings = 32
	// contextLines is how many lines are.
	contextLines = 2
)

// compareLine marks where two lines differ. If fold is set and they are long, it folds what is far from that.
func compareLine(before, after string, fold bool) (was, is Text) {
	fold = fold && max(len(before), len(after)) > longLine
	old := words(before)
	now := words(after)
	same := "" // What both have since the last difference.
	at := 0
	for _, h := range hunks(old, now) {
		gone := strings.Join(old[h.from:h.to], "")
		come := strings.Join(now[h.start:h.end], "")
		lead, trail := 0, 0
		if min(len(gone), len(come)) > lineWidth {
			lead, trail = commonEnds(gone, come) // One long word, such as base64.
		}
		same += strings.Join(old[at:h.from], "") + gone[:lead]
		kept := unchangedText(same, fold, was != nil, true)
		was = append(append(was, kept...), Span{gone[lead : len(gone)-trail], Differs})
		is = append(append(is, kept...), Span{come[lead : len(come)-trail], Differs})
		same = gone[len(gone)-trail:]
		at = h.to
	}
	kept := unchangedText(same+strings.Join(old[at:], ""), fold, true, false)
	return withoutEmpty(append(was, kept...)), withoutEmpty(append(is, kept...))
}

func withoutEmpty(t Text) Text {
	out := Text{}
	for _, span := range t {
		if span.Text != "" {
			out = append(out, span)
		}
	}
	return out
}

// words splits a line into words and single marks. An escape such as \n is one mark.
func words(line string) []string {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	var all []string
	for line != "" {
		r, end := utf8.DecodeRuneInString(line)
		if r == '\\' {
			_, size := utf8.DecodeRuneInString(line[end:])
			end += size
		} else if inWord(r) {
			end = len(line) - len(strings.TrimLeftFunc(line, inWord))
		}
		all = append(all, line[:end])
		line = line[end:]
	}
	return all
}

// commonEnds counts the bytes, of whole characters, that two texts begin and end with alike.
func commonEnds(a, b string) (lead, trail int) {
	shorter := min(len(a), len(b))
	for lead < shorter && a[lead] == b[lead] {
		lead++
	}
	for lead > 0 && lead < len(a) && !utf8.RuneStart(a[lead]) {
		lead--
	}
	for trail < shorter-lead && a[len(a)-1-trail] == b[len(b)-1-trail] {
		trail++
	}
	for trail > 0 && !utf8.RuneStart(a[len(a)-trail]) {
		trail--
	}
	return lead, trail
}

// unchangedText keeps of a stretch that is the same on both sides what follows or precedes a difference.
func unchangedText(same string, fold, follows, precedes bool) Text {
	if !fold {
		return plain(same)
	}
	characters := []rune(same)
	const edge = 1 // A line keeps its first and last character, which may be its quotes.
	head := pick(follows, surroundings, edge)
	tail := pick(precedes, surroundings, edge)
	extra := len(characters) - head - tail
	if extra < surroundings {
		return plain(same)
	}
	return Text{
		{Text: string(characters[:head])},
		{"…(" + count(extra, "unchanged character") + ")…", Folded},
		{Text: string(characters[head+extra:])},
	}
}

// beginning keeps the first characters of a line, and counts the rest.
func beginning(line string, most int) Text {
	extra := utf8.RuneCountInString(line) - most
	if extra < surroundings {
		return plain(line)
	}
	return Text{{Text: string([]rune(line)[:most])}, {"…(" + count(extra, "more character") + ")", Folded}}
}

// foldRepeats counts the characters of a long run of one, such as padding.
func foldRepeats(line string) Text {
	var out Text
	shown := 0
	for start := 0; len(line)-start > longLine; {
		end := start + 1
		for end < len(line) && line[end] == line[start] {
			end++
		}
		if extra := end - start - surroundings; end-start > longLine {
			note := fmt.Sprintf("…(%d more of the same)…", extra)
			out = append(out, Span{Text: line[shown : end-extra]}, Span{note, Folded})
			shown = end
		}
		start = end
	}
	return append(out, Span{Text: line[shown:]})
}

// textLine doubles backslashes, so that an escaped character cannot be mistaken for its spelling.
func textLine(line string) string { return strings.ReplaceAll(line, `\`, `\\`) }

// lines writes lines of a text under one glyph. The first has the number first.
func (w *writer) lines(g Glyph, at place, lines []string, first int) {
	const mostRepeats = 8
	for i := 0; i < len(lines); i++ {
		line := textLine(lines[i])
		if g == Kept && w.fold {
			w.line(g, at, beginning(line, longLine), first+i)
		} else {
			w.line(g, at, foldRepeats(line), first+i)
		}
		repeats := 0
		for i+repeats+1 < len(lines) && lines[i+repeats+1] == lines[i] {
			repeats++
		}
		if w.fold && repeats > mostRepeats {
			w.add(Fold, g, at, nil, plain(fmt.Sprintf("(the same line %d more times)", repeats)))
			i += repeats
		}
	}
}

func (w *writer) line(g Glyph, at place, line Text, number int) {
	w.one(Value, g, at, line)
	w.rows[len(w.rows)-1].Line = number
}

// textDifference writes the lines that differ, with a few around them.
func (w *writer) textDifference(at place, before, after string) {
	was := strings.Split(before, "\n")
	is := strings.Split(after, "\n")
	between := func(start, end, lead, trail int) {
		if end-start <= lead+trail+1 {
			w.lines(Kept, at, is[start:end], start+1)
			return
		}
		w.lines(Kept, at, is[start:start+lead], start+1)
		w.unchanged(at, end-start-lead-trail, "line")
		w.lines(Kept, at, is[end-trail:end], end-trail+1)
	}
	done := 0 // The lines of is that have been written or counted.
	lead := 0 // The context that is owed to the hunk before.
	for _, h := range hunks(was, is) {
		between(done, h.start, lead, contextLines)
		w.replaceLines(at, was, is, h)
		done = h.end
		lead = contextLines
	}
	between(done, len(is), lead, 0)
}

// replaceLines writes the lines that go and then those that come. Where one becomes another, it marks how.
func (w *writer) replaceLines(at place, was, is []string, h hunk) {
	if h.from == h.to || h.start == h.end {
		w.lines(Removed, at, was[h.from:h.to], h.from+1)
		w.lines(Added, at, is[h.start:h.end], h.start+1)
		return
	}
	gone := make([]Text, h.to-h.from)
	come := make([]Text, h.end-h.start)
	likeness := func(i, j int) float64 {
		if len(gone) == len(come) {
			return pick(i-h.from == j-h.start, 1.0, 0)
		}
		return textLikeness(was[i], is[j])
	}
	for _, m := range pair(indexes(h.from, h.to), indexes(h.start, h.end), true, likeness) {
		switch {
		case m.after < 0:
			gone[m.before-h.from] = foldRepeats(textLine(was[m.before]))
		case m.before < 0:
			come[m.after-h.start] = foldRepeats(textLine(is[m.after]))
		default:
			old, now := compareLine(textLine(was[m.before]), textLine(is[m.after]), w.fold)
			gone[m.before-h.from] = old
			come[m.after-h.start] = now
		}
	}
	for i, line := range gone {
		w.line(Removed, at, line, h.from+i+1)
	}
	for i, line := range come {
		w.line(Added, at, line, h.start+i+1)
	}
}

// textLikeness is the share of the longer text that both begin or end with.
func textLikeness(a, b string) float64 {
	lead, trail := commonEnds(a, b)
	return float64(lead+trail) / float64(max(len(a), len(b), 1))
}
