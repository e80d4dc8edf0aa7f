package excerpt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Edit is one declaration as it was and as it is. Either side may be the zero value.
type Edit struct {
	Was snapshot.Quote
	Is  Piece
}

// Edits matches a node's declarations with those that it had, and returns the ones that differ.
func (r *Reader) Edits(node *Node, before []snapshot.Quote) (edits []Edit) {
	before = slices.Clone(before)
	now := slices.Clone(node.Declarations)
	match := func(same func(was, is snapshot.Quote) bool) {
		now = slices.DeleteFunc(now, func(p Piece) bool {
			is := r.Quote(p)
			at := slices.IndexFunc(before, func(was snapshot.Quote) bool { return same(was, is) })
			if at < 0 {
				return false
			}
			if before[at].ID != is.ID {
				edits = append(edits, Edit{before[at], p})
			}
			before = slices.Delete(before, at, at+1)
			return true
		})
	}
	match(func(was, is snapshot.Quote) bool { return was.ID == is.ID })
	match(func(was, is snapshot.Quote) bool { return was.Key() == is.Key() })
	match(func(was, is snapshot.Quote) bool { return was.Name == is.Name }) // It moved to another file.
	if len(before) == 1 && len(now) == 1 && before[0].Path != OperandsPath && now[0].file.path != OperandsPath {
		return append(edits, Edit{before[0], now[0]}) // It was renamed.
	}
	for _, was := range before {
		edits = append(edits, Edit{Was: was})
	}
	for _, is := range now {
		edits = append(edits, Edit{Is: is})
	}
	return edits
}

// Difference is how the text of one declaration changed.
type Difference struct {
	Path string
	// Diff holds the hunks of a unified diff.
	Diff string
	// Changed holds its lines that go and come, each after its sign.
	Changed []string
	file    *file
	// lines are the numbers, in order, of the lines that are new or follow ones that were removed.
	lines []int
}

// Compare returns how a declaration differs from what Stored gave for it before.
// The old lines pass through scrub, since a text may have become a secret since.
func (r *Reader) Compare(edit Edit, stored string, scrub func(string) string) *Difference {
	d := &Difference{Path: edit.Was.Path, file: edit.Is.file}
	var was, is []string
	newLine := 0
	if edit.Was.ID != "" {
		was = strings.Split(stored, "\n")
	}
	if edit.Is.file != nil {
		d.Path = edit.Is.file.path
		is = r.quote(edit.Is).lines
		newLine, _ = edit.Is.lines()
	}
	if edit.Was.ID != "" && edit.Is.file != nil && edit.Is.file.opaque {
		if edit.Was.ID != r.quote(edit.Is).id {
			d.Diff = "It has changed. Its content is not shown, since it may be secret.\n"
			d.note(d.Diff, newLine)
		}
		return d
	}
	context := 2
	if edit.Is.file == nil && edit.Was.Name == "" && edit.Was.Path != OperandsPath {
		d.Diff = "It is no longer read.\n"
		d.note(d.Diff, 0)
		return d
	}
	if edit.Is.file != nil && edit.Is.file.isData {
		context = 0 // Its other lines may be the secrets of other nodes.
		if edit.Was.ID == "" {
			d.Diff = "It is read for the first time. Its content is not shown.\n"
			d.note(d.Diff, newLine)
			return d
		}
	}
	before, after := r.toDiff(was, is)
	// The edits are the differ's own, so they fit.
	unified, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), context)
	var out strings.Builder
	shift := 0 // How much further on the same line stands in is.
	for _, hunk := range unified.Hunks {
		from := max(hunk.FromLine-1, 0)
		to := from + shift
		i, j := from, to
		var body strings.Builder
		for _, line := range hunk.Lines {
			var text string
			switch line.Kind {
			case udiff.Delete:
				text = "-" + scrub(shown(was[i]))
				d.note(text, newLine+min(j, len(is)-1))
				i++
			case udiff.Insert:
				text = "+" + shown(is[j])
				d.note(text, newLine+j)
				j++
			default:
				text = " " + shown(is[j])
				i++
				j++
			}
			body.WriteString(text + "\n")
		}
		shift = j - i
		fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n%s", edit.Was.Line+from, i-from, newLine+to, j-to, body.String())
	}
	d.Diff = out.String()
	return d
}

func (d *Difference) note(text string, line int) {
	d.Changed = append(d.Changed, text)
	d.lines = append(d.lines, line)
}

// toDiff returns two texts with a line for each line, which is the same for two that were the same
// before they were masked. Only where something is masked does that take a digest of each.
func (r *Reader) toDiff(was, is []string) (before, after string) {
	isMasked := func(line string) bool { return strings.Contains(line, digestMark) }
	anyMasked := slices.ContainsFunc(was, isMasked) || slices.ContainsFunc(is, isMasked)
	spell := func(lines []string) string {
		var out strings.Builder
		for _, line := range lines {
			if _, digest, wasMasked := strings.Cut(line, digestMark); wasMasked {
				line = digest
			} else if anyMasked {
				line = r.digest(line)
			}
			out.WriteString(line)
			out.WriteByte('\n')
		}
		return out.String()
	}
	return spell(was), spell(is)
}

// Touches reports whether a line of an expression, or of what it draws on, is among those that changed.
func (d *Difference) Touches(e Expression) bool {
	return slices.ContainsFunc(e.pieces(), func(p Piece) bool {
		first, last := p.lines()
		at, _ := slices.BinarySearch(d.lines, first)
		return p.file == d.file && at < len(d.lines) && d.lines[at] <= last
	})
}

// Current returns the declaration that a quote was of, as it is now, or the zero Piece if its file has it no more.
func (r *Reader) Current(was snapshot.Quote) Piece {
	if r.byRoot == nil {
		r.byRoot = map[string]string{}
		for _, stored := range r.src.Files {
			r.byRoot[r.src.Rel(stored.Path)] = stored.Path
		}
	}
	f := r.cache.sketched(r.quoter, r.src, r.byRoot[was.Path])
	if f == nil {
		return Piece{}
	}
	if span, declared := f.named[was.Name]; declared {
		return Piece{f, span}
	}
	return Piece{}
}
