package review

import (
	"maps"
	"slices"
	"strings"
)

// place is where a row stands.
type place struct {
	depth       int
	path, label string
}

func (p place) unlabelled() place { return place{p.depth, p.path, ""} }
func (p place) within() place     { return place{p.depth + 1, p.path, ""} }
func (p place) item(i int) place  { return place{p.depth + 1, indexPath(p.path, i), ""} }

func (p place) field(name, label string) place {
	return place{p.depth + 1, fieldPath(p.path, name), label}
}

// writer gathers the rows of one change.
type writer struct {
	rows []Row
	// fold leaves out what is the same within a long line, and lines that repeat.
	fold bool
	// verbatim writes a string that holds JSON as any other.
	verbatim bool
	// attribute is the one whose rows are being written.
	attribute string
	// document is set while the rows are those of the JSON or YAML in a string.
	document *document
}

func (w *writer) add(role Role, g Glyph, at place, old, now Text) {
	w.rows = append(w.rows, Row{
		Role: role, Glyph: g, Depth: at.depth, Attribute: w.attribute, Path: at.path, Label: at.label,
		Old: old, New: now,
	})
}

// one adds a row that has only one side.
func (w *writer) one(role Role, g Glyph, at place, t Text) {
	if g == Removed {
		w.add(role, g, at, t, nil)
	} else {
		w.add(role, g, at, nil, t)
	}
}

func (w *writer) unchanged(at place, n int, noun string) {
	if n > 0 {
		w.add(Fold, Kept, at, nil, plain("("+count(n, "unchanged "+noun)+")"))
	}
}

var bracketsOf = map[kind][2]string{text: {`"""`, `"""`}, list: {"[", "]"}, object: {"{", "}"}}

// whole writes all of a value under one glyph.
func (w *writer) whole(g Glyph, at place, v value) {
	brackets := bracketsOf[v.kind]
	tall := v.tall()
	if v.kind == text && !tall && !w.verbatim && len(v.literal) > longLine {
		if parsed, ok := parseJSON(v.literal); ok {
			v = parsed
			tall = true
			brackets = [2]string{"json(" + bracketsOf[v.kind][0], bracketsOf[v.kind][1] + ")"}
		}
	}
	if !tall {
		w.one(Value, g, at, pick(w.fold || v.kind != text, v.spelt(), plain(v.String())))
		return
	}
	w.one(Open, g, at, plain(brackets[0]))
	switch v.kind {
	case text:
		w.lines(g, at.within(), strings.Split(v.literal, "\n"), 1)
	case list:
		for i, item := range v.items {
			w.whole(g, at.item(i), item)
		}
	default:
		names := v.names()
		padded := labels(names)
		for _, name := range names {
			w.whole(g, at.field(name, padded(name)), v.fields[name])
		}
	}
	w.one(Close, g, at.unlabelled(), plain(brackets[1]))
}

// edit writes how before becomes after, either of which may be missing.
func (w *writer) edit(at place, before, after *value) {
	first := len(w.rows)
	switch {
	case before == nil:
		w.whole(Added, at, *after)
	case after == nil:
		w.whole(Removed, at, *before)
	default:
		w.difference(at, *before, *after)
	}
	// The rows around an edit in a document do not say which element of a list it is in.
	if row := &w.rows[first]; w.document != nil && row.IsEdit() {
		row.Remark = at.path
	}
}

// difference writes how one value becomes another.
func (w *writer) difference(at place, before, after value) {
	short := !before.tall() && !after.tall()
	bothText := before.kind == text && after.kind == text
	if bothText && (!short || max(len(before.literal), len(after.literal)) > lineWidth) {
		if w.documentDifference(at, before, after) {
			return
		}
	}
	nested := before.kind == after.kind && (before.kind == list || before.kind == object)
	switch {
	case bothText && before.literal == after.literal && before.spelling != after.spelling:
		old, now := compareLine(before.spelling, after.spelling, w.fold)
		w.add(Value, Changed, at, old, now)
	case short && (!nested || w.oneLineShows(before, after)):
		w.inline(at, before, after)
	case before.kind != after.kind:
		w.exchange(at, before, after)
	default:
		brackets := bracketsOf[before.kind]
		w.add(Open, Changed, at, nil, plain(brackets[0]))
		w.parts(at, before, after)
		w.add(Close, Kept, at.unlabelled(), nil, plain(brackets[1]))
	}
}

// oneLineShows reports whether two short lists or objects, each on a line, show all that differs in them.
func (w *writer) oneLineShows(before, after value) bool {
	if w.document != nil || after.renewed {
		return false
	}
	return before.digest == after.digest || before.String() != after.String()
}

func (w *writer) inline(at place, before, after value) {
	if before.kind != after.kind || before.kind == secret {
		w.add(Value, Changed, at, before.spelt(), after.spelt())
		return
	}
	old, now := compareLine(before.String(), after.String(), w.fold)
	w.add(Value, Changed, at, old, now)
}

// exchange writes a value that gives way to one of another kind, such as an unknown.
func (w *writer) exchange(at place, before, after value) {
	first := len(w.rows)
	w.whole(Removed, at, before)
	joint := len(w.rows) - 1
	w.whole(Added, at.unlabelled(), after)
	w.rows[joint].New = w.rows[joint+1].New
	w.rows[joint].Role = Value
	w.rows = slices.Delete(w.rows, joint+1, joint+2)
	w.rows[first].Glyph = Changed
}

// parts writes what is between the brackets of two values of one kind.
func (w *writer) parts(at place, before, after value) {
	switch {
	case before.kind == text:
		w.textDifference(at.within(), before.literal, after.literal)
	case before.kind == object:
		w.fieldDifference(at, before, after)
	case before.isSet || after.isSet:
		w.setDifference(at, before.items, after.items)
	default:
		w.listDifference(at, before.items, after.items)
	}
}

func (w *writer) fieldDifference(at place, before, after value) {
	w.noteOrder(at.path, before, after)
	if before.digest == after.digest {
		w.unchanged(at.within(), len(after.fields), "field")
		return
	}
	names := allNames(before, after)
	shown := identifying(at, before, after)
	var aligned []string
	for _, name := range names {
		if before.fields[name].kind != null || after.fields[name].kind != null {
			aligned = append(aligned, name)
		}
	}
	padded := labels(aligned)
	same := 0
	for _, name := range names {
		was, had := before.fields[name]
		is, has := after.fields[name]
		here := at.field(name, padded(name))
		switch {
		case had && has && was.digest == is.digest:
			w.noteOrder(here.path, was, is)
			if shown[name] {
				w.add(Value, Kept, here, nil, is.spelt())
			} else if is.kind != null {
				same++
			}
		case !had || has && was.kind == null:
			w.edit(here, nil, &is)
		case !has || is.kind == null:
			w.edit(here, &was, nil)
		default:
			w.edit(here, &was, &is)
		}
	}
	w.unchanged(at.within(), same, "field")
}

// allNames lists the fields of either object: those of a document in their new order, and others by name.
func allNames(before, after value) []string {
	if before.order == nil && after.order == nil {
		all := maps.Clone(before.fields)
		maps.Copy(all, after.fields)
		return slices.Sorted(maps.Keys(all))
	}
	names := slices.Clone(after.order)
	for _, name := range before.order {
		if _, kept := after.fields[name]; !kept {
			names = append(names, name)
		}
	}
	return names
}

// identifying chooses the unchanged fields that tell a reader which element of a list this is.
// A port that changes means little without the range of addresses that it is open to.
func identifying(at place, before, after value) map[string]bool {
	const most, widest = 6, 48
	if !strings.HasSuffix(at.path, "]") {
		return nil
	}
	short := map[string]bool{}
	for name, field := range after.fields {
		same := field.digest == before.fields[name].digest
		if same && !field.empty() && !field.tall() && len(field.String()) <= widest {
			short[name] = true
		}
	}
	if len(short) > most {
		telling := []string{"name", "id", "key", "sid", "effect", "description", "kind", "type", "protocol"}
		maps.DeleteFunc(short, func(name string, _ bool) bool {
			return !slices.Contains(telling, strings.ToLower(name))
		})
	}
	return short
}

func digests(items []value) []uint64 {
	all := make([]uint64, len(items))
	for i, item := range items {
		all[i] = item.digest
	}
	return all
}

func (w *writer) listDifference(at place, before, after []value) {
	done := hunk{} // The last one that was written.
	same := func(end int) {
		w.unchanged(at.within(), end-done.end, "element")
		for i := done.end; i < end && w.document != nil; i++ {
			w.noteOrder(indexPath(at.path, i), before[i-done.end+done.to], after[i])
		}
	}
	for _, h := range hunks(digests(before), digests(after)) {
		same(h.start)
		done = h
		matches := pair(indexes(h.from, h.to), indexes(h.start, h.end), true, func(i, j int) float64 {
			inPlace := h.to-h.from == h.end-h.start && i-h.from == j-h.start
			if inPlace && before[i].kind == object && after[j].kind == object {
				return max(0.5, likeness(before[i], after[j]))
			}
			return likeness(before[i], after[j])
		})
		w.matches(at, before, after, matches)
	}
	same(len(after))
}

// setDifference writes the members that go and come, wherever they stand.
func (w *writer) setDifference(at place, before, after []value) {
	gone := missingFrom(after, before)
	come := missingFrom(before, after)
	matches := pair(gone, come, false, func(i, j int) float64 { return likeness(before[i], after[j]) })
	w.matches(at, before, after, matches)
	w.unchanged(at.within(), len(after)-len(come), "member")
}

// missingFrom lists the indexes of the items that others lacks.
func missingFrom(others, items []value) (missing []int) {
	left := map[uint64]int{}
	for _, other := range others {
		left[other.digest]++
	}
	for i, item := range items {
		left[item.digest]--
		if left[item.digest] < 0 {
			missing = append(missing, i)
		}
	}
	return missing
}

func (w *writer) matches(at place, before, after []value, matches []match) {
	for _, m := range matches {
		switch {
		case m.after < 0:
			w.edit(at.item(m.before), &before[m.before], nil)
		case m.before < 0:
			w.edit(at.item(m.after), nil, &after[m.after])
		case before[m.before].digest == after[m.after].digest:
			w.noteOrder(indexPath(at.path, m.after), before[m.before], after[m.after])
			w.unchanged(at.within(), 1, "element")
		default:
			w.edit(at.item(m.after), &before[m.before], &after[m.after])
		}
	}
}

// likeness says, from 0 to 1, how much one element looks like an edit of another. Short texts never do.
func likeness(a, b value) float64 {
	switch {
	case a.kind != b.kind:
		return 0
	case a.kind == text && (a.tall() || len(a.literal) > lineWidth):
		return max(0.5, textLikeness(a.literal, b.literal))
	case a.kind == list:
		return 1 - float64(len(missingFrom(a.items, b.items)))/float64(max(len(b.items), 1))
	case a.kind == object:
		return fieldLikeness(a.fields, b.fields)
	default:
		return 0
	}
}

func fieldLikeness(a, b map[string]value) float64 {
	shared, total := 0.0, 0.0
	for name, field := range a {
		other := b[name]
		if field.empty() && other.empty() {
			continue
		}
		total++
		if field.digest == other.digest {
			shared++
		} else {
			shared += likeness(field, other)
		}
	}
	return shared / max(total, 1)
}
