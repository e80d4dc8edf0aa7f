package render

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
)

// Style says how results are written. Its methods return whole lines.
type Style struct {
	// Program is the name that suggested commands begin with.
	Program string
	// Policies are the --policy files that a suggested apply must be given again.
	Policies []string
	Color    bool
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

// page gathers lines. Every line is escaped as it is added, so no caller can forget to.
type page struct {
	Style
	text strings.Builder
	// glyphsFirst puts + and - in the first column, the only place where a Markdown diff block colours them.
	glyphsFirst bool
}

func (s Style) page() *page { return &page{Style: s} }

func (p *page) String() string { return p.text.String() }

func (p *page) linef(c color, format string, args ...any) {
	line := Escape(fmt.Sprintf(format, args...))
	if strings.TrimSpace(line) == "" {
		line = ""
	}
	if p.Color && c != plain {
		line = "\x1b[" + string(c) + "m" + line + "\x1b[0m"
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

// Lines writes each text on a line.
func Lines(texts []string) string {
	p := Style{}.page()
	for _, line := range texts {
		p.linef(plain, "%s", line)
	}
	return p.String()
}
