package review

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/report"
)

// Unfolded is the most changes that a plan can have and still show each by itself.
const Unfolded = 10

// Of arranges a plan. If full is set, each change is a group of its own, and has all its attributes.
func Of(doc *report.Document, full bool) *Review {
	r := &Review{
		Destroyed: losses(doc.Changes, destroys),
		Forgotten: losses(doc.Changes, func(c report.Change) bool { return c.Action == report.Forget }),
		Sources:   Sources(doc.Sources),
	}
	for _, file := range doc.Files {
		r.Edits = append(r.Edits, File{Path: file.Path, Rows: sourceRows(file.Diff, !full)})
	}
	var changes []*Change
	for _, c := range doc.Changes {
		described := Describe(c, pick(full, Everything, Essentials))
		if c.Mode == report.Output {
			r.Outputs = append(r.Outputs, described)
		} else {
			changes = append(changes, described)
		}
	}
	if full || len(changes) <= Unfolded {
		for _, c := range changes {
			r.Groups = append(r.Groups, Group{Example: c})
		}
	} else {
		r.Groups = alike(changes)
	}
	rank := func(g Group) int { return pick(destroys(g.Example.Change), 0, 2) + pick(g.Unlike > 0, 0, 1) }
	slices.SortStableFunc(r.Groups, func(a, b Group) int { return cmp.Compare(rank(a), rank(b)) })
	return r
}

func losses(changes []report.Change, chosen func(report.Change) bool) (all []Loss) {
	doomed := slices.DeleteFunc(slices.Clone(changes), func(c report.Change) bool { return !chosen(c) })
	for _, group := range groupBy(doomed, func(c report.Change) string { return c.Type + fate(c) }) {
		loss := Loss{Glyph: GlyphOf(group[0]), Type: group[0].Type, Fate: fate(group[0])}
		for _, c := range group {
			loss.Addrs = append(loss.Addrs, c.Addr)
		}
		all = append(all, loss)
	}
	slices.SortStableFunc(all, func(a, b Loss) int { return len(a.Addrs) - len(b.Addrs) })
	return all
}

func fate(c report.Change) string {
	switch {
	case c.Action == report.Delete:
		return "deleted"
	case c.Action == report.Forget:
		return "left unmanaged"
	case len(c.RequiresReplace) == 0:
		return "replaced"
	default:
		return "replaced for " + some(c.RequiresReplace)
	}
}

// Sources returns the rows of differences in the source.
func Sources(sources []report.SourceChange) (files []File) {
	for _, source := range sources {
		files = append(files, File{Path: source.Path, Nodes: source.Nodes, Rows: sourceRows(source.Diff, true)})
	}
	return files
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

// sourceRows turns a unified diff into rows, without the two lines that name the file.
func sourceRows(diff string, fold bool) (rows []Row) {
	if at := strings.Index(diff, "\n@@"); at >= 0 && strings.HasPrefix(diff, "--- ") {
		diff = diff[at+1:]
	}
	oldLine, newLine := 0, 0
	for line := range strings.Lines(diff) {
		line = strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")
		switch {
		case strings.HasPrefix(line, "-"):
			rows = append(rows, Row{Role: Value, Glyph: Removed, Line: oldLine, Old: plain(line[1:])})
			oldLine++
		case strings.HasPrefix(line, "+"):
			rows = append(rows, Row{Role: Value, Glyph: Added, Line: newLine, New: plain(line[1:])})
			newLine++
		case strings.HasPrefix(line, " "):
			kept := pick(fold, beginning(line[1:], longLine), plain(line[1:]))
			rows = append(rows, Row{Role: Value, Line: newLine, New: kept})
			oldLine++
			newLine++
		default:
			rows = append(rows, Row{Role: Note, New: plain(line)})
			if numbers := hunkHeader.FindStringSubmatch(line); numbers != nil {
				oldLine, _ = strconv.Atoi(numbers[1]) // One that is too large numbers the lines from zero.
				newLine, _ = strconv.Atoi(numbers[2])
			}
		}
	}
	markReplaced(rows, fold)
	return rows
}

// markReplaced marks how lines differ where some give way to as many others.
func markReplaced(rows []Row, fold bool) {
	run := func(start int, g Glyph) int {
		end := start
		for end < len(rows) && rows[end].Glyph == g {
			end++
		}
		return end - start
	}
	for at := 0; at < len(rows); {
		gone := run(at, Removed)
		if run(at+gone, Added) == gone {
			for i := at; i < at+gone; i++ {
				rows[i].Old, rows[i+gone].New = compareLine(rows[i].Old.String(), rows[i+gone].New.String(), fold)
			}
		}
		at += max(gone, 1)
	}
}
