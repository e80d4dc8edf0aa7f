package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
)

func glyphOf(c engine.Change) glyph {
	switch c.Action {
	case engine.ActionCreate:
		return added
	case engine.ActionUpdate:
		return changed
	case engine.ActionReplace:
		return pick[glyph](c.CreateBeforeDestroy, "+/-", "-/+")
	case engine.ActionDelete:
		return removed
	case engine.ActionRead:
		return "<="
	case engine.ActionMove:
		return "->"
	case engine.ActionImport:
		return "<-"
	case engine.ActionForget:
		return "."
	default:
		return "="
	}
}

func destroys(c engine.Change) bool {
	return c.Mode == engine.ModeManaged && (c.Action == engine.ActionDelete || c.Action == engine.ActionReplace)
}

var verbs = map[engine.Action]string{
	engine.ActionCreate:  "will be created",
	engine.ActionUpdate:  "will be updated in-place",
	engine.ActionReplace: "must be replaced",
	engine.ActionDelete:  "will be destroyed",
	engine.ActionRead:    "will be read (configuration depends on values known after apply)",
	engine.ActionMove:    "will be moved",
	engine.ActionImport:  "will be imported",
	engine.ActionForget:  "will be forgotten; its object stays as it is",
	engine.ActionRecord:  "will have its record updated",
}

// header says in words what happens to a resource.
func header(c engine.Change) string {
	line := fmt.Sprintf("%s (%s) %s", c.Addr, c.Type, verbs[c.Action])
	if c.From != "" {
		line += pick(c.Action == engine.ActionMove, " from "+c.From, " (moved from "+c.From+")")
	}
	if c.ImportID != "" {
		line += fmt.Sprintf(pick(c.Action == engine.ActionImport, " from id %q", " (imported from id %q)"), c.ImportID)
	}
	if c.Deposed != "" {
		line += " (the old object " + c.Deposed + " of an unfinished replacement)"
	}
	if c.Applied {
		line += " (already applied)"
	}
	return line
}

// cautions lists what a person should know before allowing a change.
func cautions(c engine.Change) (lines []string) {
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
		lines = append(lines, "may take with it what prevent_destroy protects: "+some(c.Endangers, few))
	}
	if c.LeavesBehind != "" {
		lines = append(lines, "may leave behind the object that was made through "+c.LeavesBehind)
	}
	if len(c.SharesWith) > 0 {
		lines = append(lines, "acts on the same file or id as "+some(c.SharesWith, few))
	}
	if c.Unreceived {
		lines = append(lines, "undoes a proposal that this checkout of the source never received")
	}
	return lines
}

// attribute is one line, or one block of lines, of a change.
type attribute struct {
	name, head    string
	before, after value
	differs       bool
	forces        bool
}

// attributesOf lists the attributes that are set on either side.
func attributesOf(c engine.Change) []attribute {
	before := parseAttributes(c.Before)
	after := parseAttributes(c.After)
	names := setNames(before, after)
	aligned := names
	if c.Before != nil && c.After != nil {
		// A comparison leaves room for every attribute of the type, as pravo's does.
		aligned = slices.Collect(maps.Keys(after))
	}
	attributes := make([]attribute, len(names))
	for i, name := range names {
		attributes[i] = attribute{
			name: name, head: heading(name, aligned), before: before[name], after: after[name],
			differs: slices.Contains(c.Changed, name) || before[name].String() != after[name].String(),
			forces:  slices.ContainsFunc(c.RequiresReplace, func(path string) bool { return covers(name, path) }),
		}
	}
	return attributes
}

func covers(parent, path string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func (a attribute) rows(c engine.Change) []row {
	var rows []row
	switch {
	case c.Before == nil:
		rows = whole(pick(c.Action == engine.ActionCreate, added, kept), 1, a.head, a.after)
	case c.After == nil:
		rows = whole(pick(c.Action == engine.ActionDelete, removed, kept), 1, a.head, a.before)
	case a.differs:
		rows = difference(1, a.head, a.before, a.after)
	default:
		rows = []row{{kept, 1, a.head + clip(a.after.String(), 2*lineWidth)}}
	}
	if a.forces {
		rows[0].text += " # forces replacement"
	}
	return rows
}

// block puts the rows of a change's attributes between its braces.
func block(c engine.Change, body []row) []row {
	switch {
	case c.Action == engine.ActionRead:
		return []row{{glyphOf(c), 0, cuePath(c.Addr) + ": (known after apply)"}}
	case len(body) == 0:
		return []row{{glyphOf(c), 0, cuePath(c.Addr) + ": {}"}}
	default:
		return slices.Concat([]row{{glyphOf(c), 0, cuePath(c.Addr) + ": {"}}, body, []row{{kept, 0, "}"}})
	}
}

// fullRows writes every attribute of a change.
func fullRows(c engine.Change) []row {
	var body []row
	for _, a := range attributesOf(c) {
		body = append(body, a.rows(c)...)
	}
	return block(c, body)
}

// outputRows writes the change of an output.
func outputRows(c engine.Change) []row {
	before := parseValue(c.Before["value"])
	after := parseValue(c.After["value"])
	head := cuePath(c.Addr) + ": "
	switch {
	case c.Before == nil:
		return whole(added, 0, head, after)
	case c.After == nil:
		return whole(removed, 0, head, before)
	default:
		return difference(0, head, before, after)
	}
}

// splitOutputs separates the changes of resources and data sources from those of outputs.
func splitOutputs(changes []engine.Change) (resources, outputs []engine.Change) {
	for _, c := range changes {
		if c.Mode == engine.ModeOutput {
			outputs = append(outputs, c)
		} else {
			resources = append(resources, c)
		}
	}
	return resources, outputs
}
