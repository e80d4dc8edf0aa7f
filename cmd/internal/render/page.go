package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"
)

// Style says how results are written. Its methods return whole lines.
type Style struct {
	// Program is the name that suggested commands begin with.
	Program string
	Color   bool
	// Now is the moment that ages are counted from.
	Now time.Time
}

// color is the parameter of an ANSI graphic rendition.
type color string

const (
	plain  color = ""
	bold   color = "1"
	faint  color = "2"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
	cyan   color = "36"
	alarm  color = "1;31"
)

const reset = "\x1b[0m"

// page gathers lines. Every line is escaped as it is added, so no caller can forget to.
type page struct {
	Style
	text strings.Builder
}

func (s Style) page() *page { return &page{Style: s} }

func (p *page) String() string { return p.text.String() }

func (p *page) linef(c color, format string, args ...any) {
	line := Escape(fmt.Sprintf(format, args...))
	if strings.TrimSpace(line) == "" {
		line = ""
	}
	if p.Color && c != plain {
		line = "\x1b[" + string(c) + "m" + line + reset
	}
	p.text.WriteString(line + "\n")
}

// gap ends a paragraph, if one is open.
func (p *page) gap() {
	if text := p.text.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		p.text.WriteByte('\n')
	}
}

// section adds a titled paragraph, unless it has no lines.
func (p *page) section(c color, title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	p.gap()
	p.linef(c, "%s", title)
	for _, line := range lines {
		p.linef(plain, "  %s", line)
	}
}

// Table aligns rows in columns.
func Table(rows [][]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Escape(cell)
		}
		fmt.Fprintln(columns, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	_ = columns.Flush() // A strings.Builder does not fail.
	return text.String()
}

// Count writes a number with its noun, in the plural unless it is one.
func Count(n int, noun string) string {
	return fmt.Sprint(n, " ", noun, pick(n == 1, "", "s"))
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// clip cuts text to at most limit characters, and says how many it left out.
func clip(text string, limit int) string {
	extra := utf8.RuneCountInString(text) - limit
	if extra <= 0 {
		return text
	}
	return fmt.Sprintf("%s... (%s cut)", string([]rune(text)[:limit]), Count(extra, "character"))
}

// some lists the first few names and counts the rest.
func some(names []string, few int) string {
	if len(names) <= few+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

// Time writes a moment as RFC 3339 in UTC.
func Time(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (s Style) age(t time.Time) string {
	switch age := max(s.Now.Sub(t), 0); {
	case age < time.Minute:
		return fmt.Sprintf("%ds", age/time.Second)
	case age < time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh", age/time.Hour)
	default:
		return fmt.Sprintf("%dd", age/(24*time.Hour))
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// fill breaks text into lines that fit a terminal when they are indented.
func fill(text string) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < lineWidth-2 {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
