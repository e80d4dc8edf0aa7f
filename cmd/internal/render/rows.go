package render

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

func colorOf(g review.Glyph) color {
	switch g {
	case review.Kept:
		return plain
	case review.Added:
		return green
	case review.Changed:
		return yellow
	case review.Removed, "-/+", "+/-":
		return red
	default:
		return cyan
	}
}

// row writes one line of a difference.
func (p *page) row(g review.Glyph, depth int, text string) {
	margin := fmt.Sprintf("%3s", g)
	if p.glyphsFirst && (g == review.Added || g == review.Removed) {
		margin = fmt.Sprintf("%-3s", g)
	}
	p.linef(colorOf(g), "%s %s%s", margin, strings.Repeat("    ", depth), text)
}

func (p *page) rows(rows []review.Row) {
	for _, r := range rows {
		text := r.String()
		if r.Odd && r.Role == review.Value {
			text += " # unlike the others"
		}
		p.row(r.Glyph, r.Depth, text)
	}
}

// block writes the rows of a change's attributes between its braces.
func (p *page) block(c *review.Change) {
	name := review.Label(c.Addr, c.Detail.Language)
	switch {
	case c.Action == engine.ActionRecord:
	case c.Action == engine.ActionRead:
		p.row(c.Glyph, 0, name+": (known after apply)")
		p.rows(c.Rows)
	case len(c.Rows) == 0:
		p.row(c.Glyph, 0, name+": {}")
	default:
		p.row(c.Glyph, 0, name+": {")
		p.rows(c.Rows)
		p.row(review.Kept, 0, "}")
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

// Outputs writes each output on a line, as CUE.
func (s Style) Outputs(outputs engine.Attributes) string {
	p := s.page()
	for _, name := range sortedKeys(outputs) {
		p.linef(plain, "%s: %s", review.NestedPath(name), review.Spell(outputs[name]))
	}
	return p.String()
}

// Value writes one value on a line, as CUE.
func Value(raw json.RawMessage) string { return Lines([]string{review.Spell(raw)}) }
