package render

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
)

// Lines writes each text on a line.
func Lines(texts []string) string {
	p := Style{}.page()
	for _, line := range texts {
		p.linef(plain, "%s", line)
	}
	return p.String()
}

// Initialization says what init did.
func (s Style) Initialization(made *engine.Initialization) string {
	p := s.page()
	if made.FirstRun {
		p.linef(plain, "Configuration does not load yet; generating schemas for the declared providers first.")
	}
	for _, file := range made.Created {
		p.linef(plain, "Created %s", file)
	}
	if len(made.Providers) > 0 {
		p.linef(plain, "Providers:")
	}
	for _, pkg := range made.Providers {
		p.linef(plain, "  %s = %s v%s", pkg.Name, pkg.Source, pkg.Version)
	}
	for _, pkg := range made.Providers {
		p.linef(plain, "%s %s (%d resource types, %d data sources, %d ephemeral, %d functions)",
			pick(pkg.Regenerated, "Generated", "Up to date"), pkg.Dir, pkg.Resources, pkg.DataSources, pkg.Ephemerals, pkg.Functions)
	}
	p.warnings(made.Warnings)
	p.gap()
	p.linef(green, `%[1]s has been initialised. Run "%[1]s plan" to see what it would do.`, s.Program)
	return p.String()
}

// Findings writes the outcome of each check, and how to mend what is wrong.
func (s Style) Findings(findings []engine.Finding) string {
	colors := map[engine.Health]color{engine.HealthWarning: yellow, engine.HealthFailed: red}
	p := s.page()
	for _, finding := range findings {
		health, subject := finding.Health, finding.Subject
		for line := range strings.Lines(finding.Message + "\n" + finding.Next) {
			p.linef(colors[health], "%-8s %-10s %s", health, subject, strings.TrimSuffix(line, "\n"))
			health, subject = "", ""
		}
	}
	return p.String()
}

// Schema documents a type, or lists the types that matched.
func (s Style) Schema(schema *engine.Schema) string {
	t := schema.Type
	if t == nil {
		return typeList(schema.Matches)
	}
	p := s.page()
	p.linef(bold, "%s (%s of %s v%s)", t.Name, t.Kind, t.Provider, t.Version)
	p.paragraph("", t.Description)
	p.gap()
	for _, a := range t.Attributes {
		p.linef(bold, "  %s: %s  (%s)", a.Name, a.Type, strings.Join(traits(a), ", "))
		p.paragraph("      ", a.Description)
		if a.More != "" {
			p.linef(plain, "      See: %s schema %s", s.Program, a.More)
		}
	}
	p.gap()
	return p.String() + EscapeLines(t.Skeleton)
}

func typeList(matches []engine.TypeListing) string {
	if len(matches) == 0 {
		return "No types match.\n"
	}
	rows := make([][]string, len(matches))
	for i, match := range matches {
		rows[i] = []string{match.Name, match.Provider, match.Description}
	}
	return Table(rows)
}

func traits(a engine.AttributeSchema) []string {
	all := []string{
		pick(a.Required, "required", pick(a.Computed && !a.Optional, "read-only", "optional")),
		pick(a.Computed && a.Optional, "computed if unset", ""),
		pick(a.Sensitive, "sensitive", ""),
		pick(a.WriteOnly, "write-only", ""),
		pick(a.Deprecated, "deprecated", ""),
	}
	return slices.DeleteFunc(all, func(trait string) bool { return trait == "" })
}

func (p *page) paragraph(indent, description string) {
	for _, line := range fill(description) {
		p.linef(plain, "%s%s", indent, line)
	}
}
