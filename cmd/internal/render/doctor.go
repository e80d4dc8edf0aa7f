package render

import (
	"strings"

	"github.com/plangate/plangate/engine"
)

// Findings writes the outcome of each check, and how to mend what is wrong.
func (s Style) Findings(findings []engine.Finding) string {
	colors := map[engine.Health]color{engine.HealthWarning: yellow, engine.HealthFailed: red}
	p := s.page()
	for _, finding := range findings {
		health := finding.Health
		subject := finding.Subject
		for line := range strings.Lines(finding.Message + "\n" + finding.Next) {
			p.linef(colors[health], "%-8s %-10s %s", health, subject, strings.TrimSuffix(line, "\n"))
			health = ""
			subject = ""
		}
	}
	return p.String()
}
