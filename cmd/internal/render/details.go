package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

// details writes the proposed edits, the changes, and how the rest of their source differs.
func (r *reviewPage) details() {
	r.edits()
	for i, group := range r.model.Groups {
		r.gap()
		if i == 0 {
			r.linef(bold, "Changes:")
		}
		r.group(group)
	}
	r.outputChanges(r.model.Outputs)
	r.sources(r.model.Sources)
}

func (r *reviewPage) edits() {
	for _, file := range r.model.Edits {
		r.gap()
		r.linef(bold, "Edits %s:", file.Path)
		r.rows(file.Rows)
	}
}

// sources writes how the source of some nodes changed since they were last applied.
func (p *page) sources(files []review.File) {
	for i, file := range files {
		p.gap()
		if i == 0 {
			p.linef(bold, "Source changed since the last apply of these resources:")
		}
		p.linef(bold, "  # %s, for %s", file.Path, some(review.Names(file.Nodes), few))
		p.rows(file.Rows)
	}
}

func (r *reviewPage) group(g review.Group) {
	c := g.Example
	r.linef(bold, "  # %s", c.Header)
	if g.Unlike > 0 {
		r.linef(yellow, "    ! unlike %s of its type", Count(g.Unlike, "other change"))
	}
	r.cautions(c)
	r.explain(c.Change)
	r.block(c)
	r.shortened = r.shortened || g.Size() > 1 || slices.ContainsFunc(c.Rows, foldsCharacters)

	own := pick(len(g.OwnName) == 0, "", ", each with its own name in "+strings.Join(g.OwnName, ", "))
	if len(g.Same) > 0 {
		r.linef(bold, "  # and %d more like it%s:", len(g.Same), own)
		r.names(g.Same)
	}
	if len(g.Variants) > 0 {
		r.linef(bold, "  # and %d more like it%s, but for these values:", len(g.Variants), own)
	}
	for _, variant := range g.Variants {
		r.variant(variant)
	}
}

func foldsCharacters(row review.Row) bool {
	folded := func(span review.Span) bool { return span.Kind == review.Folded }
	return slices.ContainsFunc(row.Old, folded) || slices.ContainsFunc(row.New, folded)
}

// names lists every address.
func (p *page) names(changes []*review.Change) {
	addrs := make([]string, len(changes))
	for i, c := range changes {
		addrs[i] = c.Addr
	}
	names := review.Names(addrs)
	for i := range len(names) - 1 {
		names[i] += ","
	}
	for _, line := range review.Wrap(names) {
		p.row(changes[0].Glyph, 0, line)
	}
}

// variant writes a change's own rows: beside its address if there is only one.
func (p *page) variant(v review.Variant) {
	first := v.Rows[0]
	// A line that is taken out of a text must not read as one that is put in.
	if len(v.Rows) == 1 && first.Glyph != review.Removed && (first.Glyph != review.Added || v.Change.Before == nil) {
		p.row(v.Change.Glyph, 0, v.Change.Addr+": "+first.String())
		return
	}
	p.row(v.Change.Glyph, 0, v.Change.Addr+":")
	for _, row := range v.Rows {
		p.row(row.Glyph, 1, row.String())
	}
}

func (p *page) cautions(c *review.Change) {
	for _, caution := range c.Cautions {
		p.linef(alarm, "    ! %s", caution)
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
