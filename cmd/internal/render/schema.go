package render

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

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
	for _, line := range review.Wrap(strings.Fields(description)) {
		p.linef(plain, "%s%s", indent, line)
	}
}
