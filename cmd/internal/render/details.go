package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
)

// The bounds of a review that is not full.
const (
	// unfolded is the most changes that a plan can have and still show each by itself.
	unfolded = 10
	// mostGroups is how many groups of changes are shown with their attributes.
	mostGroups = 30
	// mostRows and mostRowWidth bound one attribute, and mostEditRows one source file.
	mostRows     = 40
	mostRowWidth = 400
	mostEditRows = 200
)

// details writes the proposed edits to the source, and the changes: destructive ones first.
func (r *review) details() {
	for _, file := range r.doc.Files {
		r.gap()
		r.linef(bold, "Edits %s:", file.Path)
		r.rows(r.cut(editRows(file.Diff), mostEditRows))
	}
	resources, outputs := splitOutputs(r.doc.Changes)
	slices.SortStableFunc(resources, func(a, b engine.Change) int {
		return pick(destroys(a), 0, 1) - pick(destroys(b), 0, 1)
	})
	if len(resources) > 0 {
		r.gap()
		r.linef(bold, "Changes:")
	}
	if r.full || len(resources) <= unfolded {
		for _, c := range resources {
			r.change(c)
		}
	} else {
		r.groups(alike(resources))
	}
	r.outputChanges(outputs, func(rows []row) []row { return r.cut(rows, mostRows) })
}

// editRows turns a unified diff into rows, without the two lines that name the file.
func editRows(diff string) (rows []row) {
	if at := strings.Index(diff, "\n@@"); at >= 0 && strings.HasPrefix(diff, "--- ") {
		diff = diff[at+1:]
	}
	for line := range strings.Lines(diff) {
		line = strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")
		if line != "" && (line[0] == '+' || line[0] == '-' || line[0] == ' ') {
			rows = append(rows, row{glyph(strings.TrimSpace(line[:1])), 0, line[1:]})
		} else {
			rows = append(rows, row{kept, 0, line})
		}
	}
	return rows
}

func (r *review) groups(groups [][]member) {
	var rest []engine.Ground
	for i, group := range groups {
		switch {
		case i >= mostGroups:
			for _, m := range group {
				rest = append(rest, engine.Ground{Remark: header(m.Change)})
			}
		case len(group) == 2:
			r.change(group[0].Change)
			r.change(group[1].Change)
		default:
			r.change(group[0].Change)
			r.likewise(group)
		}
	}
	if len(rest) > 0 {
		r.shortened = true
		r.section(yellow, Count(len(rest), "more change")+", not shown in detail:", bullets(r.folded(rest)))
	}
}

// likewise accounts for the members of a group after its first.
func (r *review) likewise(group []member) {
	others := group[1:]
	if len(others) == 0 {
		return
	}
	r.shortened = true
	names := varying(group)
	if len(names) == 0 {
		addrs := make([]string, len(others))
		for i, m := range others {
			addrs[i] = m.Addr
		}
		r.linef(bold, "  # and %d more like it: %s", len(others), some(addrs, few))
		return
	}
	r.linef(bold, "  # and %d more like it, differing in %s:", len(others), strings.Join(names, ", "))
	for _, m := range others[:min(len(others), few)] {
		settings := make([]string, len(names))
		for i, name := range names {
			settings[i] = name + ": " + m.sets[name]
		}
		text := fmt.Sprintf("%s: {%s}", cuePath(m.Addr), strings.Join(settings, ", "))
		r.rows([]row{{glyphOf(m.Change), 0, opening(text, lineWidth)}})
	}
	if len(others) > few {
		r.linef(plain, "    ... %d more, up to %s", len(others)-few, others[len(others)-1].Addr)
	}
}

func (r *review) change(c engine.Change) {
	if r.listing {
		r.gap()
	}
	r.listing = true
	r.linef(bold, "  # %s", header(c))
	r.explain(c)
	switch {
	case c.Action == engine.ActionRecord:
	case r.full:
		r.rows(fullRows(c))
	default:
		r.rows(block(c, r.essentials(c)))
	}
}

// explain writes why a change is made, and the chain that leads back to its cause.
func (p *page) explain(c engine.Change) {
	for _, reason := range c.MainReasons() {
		p.linef(faint, "    why:   %s", reason)
	}
	links := make([]string, len(c.Cause))
	for i, link := range c.Cause {
		links[i] = link.Addr
		if link.Attribute != "" {
			links[i] += "." + link.Attribute
		}
		if link.File != "" {
			links[i] += fmt.Sprintf(" (%s:%d)", link.File, link.Line)
		}
	}
	if len(links) > few+1 {
		links = slices.Concat(links[:few-1], []string{Count(len(links)-few, "step")}, links[len(links)-1:])
	}
	if len(links) > 0 {
		p.linef(cyan, "    cause: %s", strings.Join(links, " <- "))
	}
}

// essentials writes the attributes that differ. Those that only become unknown are only named.
func (r *review) essentials(c engine.Change) (rows []row) {
	var pending, names []string
	var shown []attribute
	same := 0
	for _, a := range attributesOf(c) {
		switch {
		case !a.differs && !a.forces:
			same++
		case a.after.kind == unknown && !a.forces && c.Action != engine.ActionUpdate:
			pending = append(pending, a.name)
		default:
			shown = append(shown, a)
			names = append(names, a.name)
		}
	}
	for _, a := range shown {
		a.head = heading(a.name, names)
		if a.before.tall() && (c.After == nil || a.after.kind == unknown) {
			r.shortened = true
			// What goes away is named by its beginning; the lines are kept for what comes.
			a.before = value{kind: scalar, literal: opening(a.before.String(), lineWidth/2)}
		}
		rows = append(rows, r.cut(a.rows(c), mostRows)...)
	}
	if len(pending) > 0 {
		for i, line := range fill("known after apply: " + strings.Join(pending, ", ")) {
			rows = append(rows, row{pick(c.Before == nil, added, changed), 1, pick(i == 0, "", "  ") + line})
		}
	}
	return append(rows, unchanged(1, same, "attribute")...)
}

// cut bounds the height and width of rows, and keeps the last, which closes them.
func (r *review) cut(rows []row, most int) []row {
	if r.full {
		return rows
	}
	if extra := len(rows) - most; extra > 1 {
		r.shortened = true
		note := row{kept, rows[most-1].depth, "... (" + Count(extra, "line") + " cut)"}
		rows = append(rows[:most-1:most-1], note, rows[len(rows)-1])
	}
	for i := range rows {
		rows[i].text = r.clip(rows[i].text, mostRowWidth)
	}
	return rows
}
