package render

import (
	"strings"

	"github.com/plangate/plangate/engine"
)

// Why writes each address with its action, its reasons and what it reaches.
func (s Style) Why(answers []engine.Answer) string {
	p := s.page()
	for _, answer := range answers {
		if !answer.Found {
			p.linef(plain, "%s: not declared in the specification and not in the state", answer.Addr)
			continue
		}
		p.linef(bold, "%s: %s", answer.Addr, answer.Action)
		for _, reason := range answer.Reasons {
			p.linef(plain, "  - %s", reason)
		}
		p.difference(answer.Difference)
		if answer.Noted != nil {
			p.linef(faint, "  noted:")
			p.difference(*answer.Noted)
		}
		if len(answer.Dependents) > 0 && answer.Action != engine.ActionNoOp {
			p.linef(plain, "  reaches: %s", strings.Join(answer.Dependents, ", "))
		}
	}
	return p.String()
}
