package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/report"
)

// GlyphOf returns the glyph of a change's action.
func GlyphOf(c report.Change) Glyph {
	switch c.Action {
	case report.Create:
		return Added
	case report.Update:
		return Changed
	case report.Replace:
		return pick[Glyph](c.CreateBeforeDestroy, "+/-", "-/+")
	case report.Delete:
		return Removed
	case report.Read:
		return "<="
	case report.Move:
		return "->"
	case report.Import:
		return "<-"
	case report.Forget:
		return "."
	default:
		return "="
	}
}

func destroys(c report.Change) bool {
	return c.Mode == report.Managed && (c.Action == report.Delete || c.Action == report.Replace)
}

var verbs = map[report.Action]string{
	report.Create:  "will be created",
	report.Update:  "will be updated in-place",
	report.Replace: "must be replaced",
	report.Delete:  "will be destroyed",
	report.Read:    "will be read (configuration depends on values known after apply)",
	report.Move:    "will be moved",
	report.Import:  "will be imported",
	report.Forget:  "will be forgotten; its object stays as it is",
	report.Record:  "will have its record updated",
}

func verb(c report.Change) string {
	line := verbs[c.Action]
	if c.From != "" {
		line += pick(c.Action == report.Move, " from "+c.From, " (moved from "+c.From+")")
	}
	if c.ImportID != "" {
		line += fmt.Sprintf(pick(c.Action == report.Import, " from id %q", " (imported from id %q)"), c.ImportID)
	}
	if c.Deposed != "" {
		line += " (the old object " + c.Deposed + " of an unfinished replacement)"
	}
	if c.Applied {
		line += " (already applied)"
	}
	return line
}

// Cautions lists what a person should know before allowing a change.
func Cautions(c report.Change) (lines []string) {
	if c.Reverts != nil {
		lines = append(lines, fmt.Sprintf("undoes the work of %s (txn %s)", c.Reverts.Actor, c.Reverts.Txn))
	}
	if c.Uncertain {
		lines = append(lines, "an interrupted apply may already have acted on it")
	}
	if c.LiftsPreventDestroy {
		lines = append(lines, "lifts prevent_destroy")
	}
	if len(c.Endangers) > 0 {
		lines = append(lines, "may take with it what prevent_destroy protects: "+some(c.Endangers))
	}
	if c.LeavesBehind != "" {
		lines = append(lines, "may leave behind the object that was made through "+c.LeavesBehind)
	}
	if len(c.SharesWith) > 0 {
		lines = append(lines, "acts on the same file or id as "+some(c.SharesWith))
	}
	if c.Unreceived {
		lines = append(lines, "undoes a proposal that this checkout of the source never received")
	}
	return lines
}

// Extent says how much of what stays the same a change's rows hold.
type Extent int

// The extents.
const (
	// Essentials has only the attributes that differ, each unknown or secret one with its expression.
	Essentials Extent = iota
	// Listing has the others too, but for long runs of them, and only the expressions that were edited.
	Listing
	// Everything has every attribute and every expression.
	Everything
)

// Describe returns one change with its rows.
func Describe(c report.Change, extent Extent) *Change {
	out := &Change{Change: c, Glyph: GlyphOf(c), Verb: verb(c), Cautions: Cautions(c)}
	out.Header = fmt.Sprintf("%s (%s) %s", c.Addr, c.Type, out.Verb)
	if c.Action == report.Record && c.Mode != report.Output {
		return out
	}
	w := &changeWriter{writer: writer{fold: extent != Everything}, change: c, extent: extent}
	attributes := attributesOf(c)
	switch {
	case c.Mode == report.Output:
		w.output(attributes)
	case extent == Essentials || c.Action == report.Read:
		w.essentials(attributes)
	default:
		w.listing(attributes)
	}
	out.Rows = w.rows
	return out
}

// attribute is one top-level attribute of a change.
type attribute struct {
	name          string
	before, after value
	differs       bool
	forces        bool
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// attributesOf lists the attributes that are set on either side.
func attributesOf(c report.Change) []attribute {
	read := reader{sets: setOf(c.Detail.Sets), dropEmpty: c.Detail.LastRead != nil}
	before := read.attributes(pick(c.Action == report.Read, c.Detail.LastRead, c.Before))
	read.renewed = setOf(c.Detail.ChangedSecrets)
	after := read.attributes(c.After)
	var attributes []attribute
	for _, name := range setNames(before, after) {
		a := attribute{name: name, before: before[name], after: after[name]}
		a.forces = slices.ContainsFunc(c.RequiresReplace, func(path string) bool { return covers(name, path) })
		a.differs = a.before.digest != a.after.digest
		if c.Action != report.Read {
			a.differs = a.differs || slices.Contains(c.Changed, name)
		} else if a.before.empty() && a.after.empty() {
			continue
		}
		attributes = append(attributes, a)
	}
	return attributes
}

func covers(parent, path string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// changeWriter writes the attributes of one change.
type changeWriter struct {
	writer
	change report.Change
	extent Extent
}

func (w *changeWriter) output(attributes []attribute) {
	a := attribute{name: "value"}
	if len(attributes) > 0 {
		a = attributes[0]
	}
	w.attribute = a.name
	at := place{0, a.name, Label(w.change.Addr, w.change.Detail.Language) + ": "}
	w.edit(at, pick(w.change.Before == nil, nil, &a.before), pick(w.change.After == nil, nil, &a.after))
	w.expression(at, a)
}

// listing writes every attribute, and unless it is to write everything counts the long runs that stay the same.
func (w *changeWriter) listing(attributes []attribute) {
	const longestRun = 3
	c := w.change
	compared := c.Before != nil && c.After != nil
	var aligned []string
	for _, a := range attributes {
		aligned = append(aligned, a.name)
	}
	if compared {
		// A comparison leaves room for every attribute of the type, as pravo's does.
		for name := range c.After {
			aligned = append(aligned, name)
		}
	}
	padded := labels(aligned)
	folds := w.extent == Listing && (c.Action == report.Update || c.Action == report.Replace)
	for len(attributes) > 0 {
		run := slices.IndexFunc(attributes, func(a attribute) bool { return a.differs || a.forces })
		if run < 0 {
			run = len(attributes)
		}
		if folds && run > longestRun {
			w.foldRun(attributes[:run], padded)
			attributes = attributes[run:]
			continue
		}
		w.write(attributes[0], padded)
		attributes = attributes[1:]
	}
}

// foldRun counts attributes that stay the same. It still names the secrets, which a reader could not check.
func (w *changeWriter) foldRun(run []attribute, padded func(string) string) {
	same := 0
	for _, a := range run {
		if a.after.kind == secret {
			w.write(a, padded)
		} else {
			same++
		}
	}
	w.attribute = ""
	w.unchanged(place{depth: 1}, same, "attribute")
}

// essentials writes the attributes that differ, and all the arguments of a data source.
// Those that the provider will compute anew are only named.
func (w *changeWriter) essentials(attributes []attribute) {
	c := w.change
	var pending, names []string
	var shown []attribute
	same := 0
	for _, a := range attributes {
		_, written := c.Detail.Expressions[a.name]
		switch {
		case !a.differs && !a.forces && c.Action != report.Read:
			same++
		case a.after.kind == unknown && !a.forces && !written && c.Action != report.Update:
			pending = append(pending, a.name)
		default:
			shown = append(shown, a)
			names = append(names, a.name)
		}
	}
	padded := labels(names)
	for _, a := range shown {
		w.write(a, padded)
	}
	w.attribute = ""
	if c.Action == report.Read && slices.ContainsFunc(w.rows, unsetsField) {
		const note = "(what is no longer set may be a default that the provider filled in)"
		w.add(Note, Kept, place{depth: 1}, nil, plain(note))
	}
	if len(pending) > 0 {
		for i, line := range Wrap(strings.Fields("known after apply: " + strings.Join(pending, ", "))) {
			w.add(Note, pick(c.Before == nil, Added, Changed), place{depth: 1}, nil, plain(pick(i == 0, "", "  ")+line))
		}
	}
	w.unchanged(place{depth: 1}, same, "attribute")
}

func unsetsField(row Row) bool {
	return row.Label != "" && (row.Glyph == Removed || row.New.String() == "null")
}

func (w *changeWriter) write(a attribute, padded func(string) string) {
	c := w.change
	w.attribute = a.name
	at := place{}.field(a.name, padded(a.name))
	first := len(w.rows)
	// What goes away whole is named by its beginning; the lines are kept for what comes.
	brief := w.extent == Essentials && (a.before.tall() || len(a.before.literal) > longLine)
	switch {
	case c.Action == report.Read && (!a.differs || a.before.kind == null):
		w.whole(pick(a.differs, Added, Kept), at, a.after)
	case c.Action == report.Read:
		w.difference(at, a.before, a.after)
	case c.Before == nil:
		w.whole(pick(c.Action == report.Create, Added, Kept), at, a.after)
	case c.After == nil && brief:
		w.one(Value, pick(c.Action == report.Delete, Removed, Kept), at, beginning(a.before.String(), lineWidth/2))
	case c.After == nil:
		w.whole(pick(c.Action == report.Delete, Removed, Kept), at, a.before)
	case a.after.kind == unknown && brief:
		w.add(Value, Changed, at, beginning(a.before.String(), lineWidth/2), a.after.spelt())
	case a.differs:
		w.difference(at, a.before, a.after)
	case w.extent == Everything:
		w.whole(Kept, at, a.after)
	default:
		w.add(Value, Kept, at, nil, beginning(a.after.String(), longLine))
	}
	if a.forces {
		w.rows[first].Remark = "forces replacement"
	}
	w.expression(at, a)
}

// expression writes the source of an attribute whose value cannot be shown.
func (w *changeWriter) expression(at place, a attribute) {
	source, written := w.change.Detail.Expressions[a.name]
	if !written || (w.extent == Listing && !source.Edited) {
		return
	}
	for i, line := range strings.Split(source.Text, "\n") {
		here := place{at.depth + 1, at.path, pick(i == 0, "= ", "  ")}
		w.add(Expression, Kept, here, nil, plain(strings.ReplaceAll(line, "\t", "    ")))
	}
}

// Differences writes each of the attributes that differ in an object, as a plan would.
func Differences(changed []string, before, after report.Attributes) []Row {
	was := reader{}.attributes(before)
	is := reader{}.attributes(after)
	padded := labels(changed)
	w := writer{fold: true}
	for _, name := range changed {
		w.attribute = name
		w.difference(place{}.field(name, padded(name)), was[name], is[name])
	}
	return w.rows
}

// Object writes all the attributes of a record, as the value of its address.
func Object(addr, language string, attributes report.Attributes) []Row {
	w := writer{verbatim: true}
	at := place{label: Label(addr, language) + ": "}
	w.whole(Kept, at, value{kind: object, fields: reader{}.attributes(attributes)})
	return w.rows
}
