package review

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/report"
)

// member is a change as it is compared with others.
type member struct {
	*Change
	names []string
	cells []cell
	// position is its place in the plan.
	position int
}

// cell is one edit of a change.
type cell struct {
	// row is its index in the change's Rows, or -1 for what the header says.
	row int
	// says is the edit, and text the same after its path.
	says, text string
}

func newMember(c *Change, position int) *member {
	m := &member{Change: c, names: ownNames(c.Addr), position: position}
	m.cells = []cell{{row: -1, says: c.Verb, text: c.Verb}}
	if c.After == nil {
		return m // The edit is that the object goes, whatever it holds.
	}
	for i, row := range c.Rows {
		if !row.IsEdit() {
			continue
		}
		old := row.Old.String()
		if len(row.New) == 1 && row.New[0].Kind == Unknown {
			old = "" // Likewise a value that gives way to an unknown one.
		}
		says := string(row.Glyph) + "\x00" + strings.TrimSpace(row.Label) + "\x00" + old + "\x00" + row.New.String()
		m.cells = append(m.cells, cell{row: i, says: says, text: row.Path + "\x00" + says})
	}
	return m
}

// family is the same for changes that do the same to objects of one type, for the same reasons.
func (m *member) family() string {
	var reasons []report.ReasonKind
	for _, reason := range m.Why {
		one := report.Change{Why: []report.Reason{reason}, Reasons: []string{""}}
		if len(one.MainReasons()) > 0 {
			reasons = append(reasons, reason.Kind)
		}
	}
	return fmt.Sprint(m.Glyph, m.Mode, m.Type, m.Provider, reasons, m.Applied)
}

// shape is the same for members of a family whose cells can be compared one by one.
func (m *member) shape() string {
	var shape strings.Builder
	fmt.Fprintf(&shape, "%q %q %t", m.Cautions, m.RequiresReplace, m.Detail.Edited())
	for _, c := range m.cells[1:] {
		row := m.Rows[c.row]
		shape.WriteString(" " + row.Attribute + string(row.Glyph) + string(row.Role))
	}
	return shape.String()
}

// rule is what most of some members have in one cell.
type rule struct {
	pattern pattern
	// fitting counts the members that have it.
	fitting int
}

func (r rule) fits(m *member, column int) bool {
	return r.pattern.filled(m.names) == m.cells[column].text
}

// ruleOf tries the texts of a few members, as they are and with their own names blanked.
func ruleOf(members []*member, column int) (best rule) {
	const tries = 7
	for try := range min(tries, len(members)) {
		m := members[try*len(members)/min(tries, len(members))]
		text := m.cells[column].text
		for _, p := range []pattern{{pieces: []string{text}}, patternOf(text, m.names)} {
			candidate := rule{pattern: p}
			for _, other := range members {
				if candidate.fits(other, column) {
					candidate.fitting++
				}
			}
			if candidate.fitting == len(members) {
				return candidate
			}
			if candidate.fitting > best.fitting {
				best = candidate
			}
		}
	}
	return best
}

// cluster is members of one shape, with the rule of each cell. Where not all fit a rule, each must show its own.
type cluster struct {
	members []*member
	rules   []rule
}

// clusters splits members of one shape until none breaks the pattern of those that it is with:
// the one file in eighty that becomes world-writable is a cluster of its own.
func clusters(members []*member) []cluster {
	if len(members) == 2 {
		return slices.Concat(clusters(members[:1]), clusters(members[1:]))
	}
	rules := make([]rule, len(members[0].cells))
	for column := range rules {
		rules[column] = ruleOf(members, column)
		parts := splitAt(members, column, rules[column])
		if len(parts) == 1 {
			continue
		}
		var all []cluster
		for _, part := range parts {
			all = append(all, clusters(part)...)
		}
		return all
	}
	return []cluster{{members, rules}}
}

// splitAt parts members by one cell, if most have something in common there or it has only a few values.
func splitAt(members []*member, column int, r rule) [][]*member {
	if 2*r.fitting > len(members) {
		return groupBy(members, func(m *member) bool { return r.fits(m, column) })
	}
	byText := groupBy(members, func(m *member) string { return m.cells[column].text })
	if len(byText) <= few+2 {
		return byText
	}
	// Each will show its own value, but among thousands of numbers a word should not have to be looked for.
	form := func(m *member) string {
		return digits.ReplaceAllString(strings.Join(patternOf(m.cells[column].text, m.names).pieces, "0"), "0")
	}
	for _, part := range groupBy(members, form) {
		if 2*len(part) > len(members) {
			usual := form(part[0])
			return groupBy(members, func(m *member) bool { return form(m) == usual })
		}
	}
	return [][]*member{members}
}

func (c cluster) group() Group {
	example := c.members[0]
	g := Group{Example: example.Change}
	var free []int
	for column, r := range c.rules {
		varies := slices.ContainsFunc(c.members, func(m *member) bool {
			return m.cells[column].text != example.cells[column].text
		})
		name := example.subject(column)
		if r.fitting < len(c.members) {
			free = append(free, column)
		} else if varies && !slices.Contains(g.OwnName, name) {
			g.OwnName = append(g.OwnName, name)
		}
	}
	for _, m := range c.members[1:] {
		var rows []Row
		for _, column := range free {
			if m.cells[column].text != example.cells[column].text {
				rows = append(rows, m.alone(column, example))
			}
		}
		if rows == nil {
			g.Same = append(g.Same, m.Change)
		} else {
			g.Variants = append(g.Variants, Variant{m.Change, rows})
		}
	}
	return g
}

// subject names what a cell is about.
func (m *member) subject(column int) string {
	if column > 0 {
		return m.Rows[m.cells[column].row].Attribute
	}
	return pick(m.From != "", "its old address", "its id")
}

// alone returns the row of one cell, made to be read without the rows around it.
// Of a long line that is added, it folds what the example's line at that place has too.
func (m *member) alone(column int, example *member) Row {
	if column == 0 {
		return Row{Role: Note, Glyph: Changed, New: plain(m.Verb)}
	}
	row := m.Rows[m.cells[column].row]
	row.Depth = 0
	row.Label = pick(row.Path == "", "", row.Path+pick(row.Role == Expression, " = ", ": "))
	row.Remark = ""
	if row.Glyph != Added || len(row.New.String()) <= longLine {
		return row
	}
	for _, other := range example.Rows {
		if other.Glyph == Added && other.Path == row.Path && other.Line == row.Line && other.Role == row.Role {
			_, row.New = compareLine(other.New.String(), row.New.String(), true)
			break
		}
	}
	return row
}

// departures marks the rows of m that a cluster's members do not have, and notes those of theirs that m lacks.
func (c cluster) departures(m *member) (rows []Row) {
	example := c.members[0]
	expected := map[string]bool{}
	free := map[string]bool{} // The paths at which each of the cluster's members has its own value.
	var lacking []Row
	has := map[string]bool{}
	paths := map[string]bool{}
	for _, own := range m.cells {
		has[own.text] = true
		path, _, _ := strings.Cut(own.text, "\x00")
		paths[path] = true
	}
	for column, r := range c.rules {
		text := r.pattern.filled(m.names)
		expected[text] = true
		if column == 0 || has[text] {
			continue
		}
		row := example.alone(column, example)
		free[row.Path] = r.fitting < len(c.members)
		if !paths[row.Path] || (len(m.cells) < len(c.rules) && !free[row.Path]) {
			lacking = append(lacking, Row{Role: Note, Path: row.Path, New: plain("lacks " + row.String())})
		}
	}
	for column, own := range m.cells {
		if expected[own.text] {
			continue
		}
		rows = append(rows, m.alone(column, example))
		if own.row >= 0 {
			m.Rows[own.row].Odd = !free[m.Rows[own.row].Path] || len(m.cells) == len(c.rules)
		}
	}
	return append(rows, lacking...)
}

var instanceKey = regexp.MustCompile(`\[("(\\.|[^"])*"|\d+)\]`)

// loop is the same for clusters whose examples are instances of one block. An odd one among those is
// odd whatever other objects of its type the plan has.
func (c cluster) loop() string { return instanceKey.ReplaceAllString(c.members[0].Addr, "[]") }

// parent is the first label of the example's address, if it has more than one.
func (c cluster) parent() string {
	first, _, isNested := strings.Cut(c.members[0].Addr, ".")
	return pick(isNested, first, "")
}

// mostOf returns the cluster that holds more than half of the members of all.
func mostOf(all []cluster) (largest cluster, found bool) {
	total := 0
	for _, c := range all {
		total += len(c.members)
	}
	largest = slices.MaxFunc(all, func(a, b cluster) int { return len(a.members) - len(b.members) })
	return largest, 2*len(largest.members) > total
}

// alike gathers the changes that one example can stand for, in the order of the plan.
func alike(changes []*Change) []Group {
	members := make([]*member, len(changes))
	for i, c := range changes {
		members[i] = newMember(c, i)
	}
	placed := make([]*Group, len(changes))
	for _, family := range groupBy(members, (*member).family) {
		var all []cluster
		for _, sameShape := range groupBy(family, (*member).shape) {
			all = append(all, clusters(sameShape)...)
		}
		for _, sameLoop := range groupBy(all, cluster.loop) {
			usual, found := mostOf(sameLoop)
			if !found || len(sameLoop) == 1 || len(usual.members) <= few {
				usual, found = mostOf(all)
				// Many that are alike, and elsewhere in the source, are a kind of their own.
				found = found && (len(sameLoop[0].members) <= few || sameLoop[0].parent() == usual.parent())
			}
			for _, c := range sameLoop {
				g := c.group()
				if found && c.members[0] != usual.members[0] {
					g.Unlike = len(usual.members)
					g.Departures = usual.departures(c.members[0])
				}
				placed[c.members[0].position] = &g
			}
		}
	}
	var groups []Group
	for _, g := range placed {
		if g != nil {
			groups = append(groups, *g)
		}
	}
	return groups
}
