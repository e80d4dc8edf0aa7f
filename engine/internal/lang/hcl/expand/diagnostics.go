package expand

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

func positionOf(at hcl.Range) fault.Position {
	return fault.Position{File: at.Filename, Line: at.Start.Line, Column: at.Start.Column}
}

// diagnose words a mistake of the node or block at a, which may be empty.
func diagnose(at hcl.Range, a addr.Addr, format string, args ...any) fault.Diagnostic {
	message := fmt.Sprintf(format, args...)
	if a != "" {
		message = string(a) + ": " + message
	}
	return lang.Diagnose(positionOf(at), a, "%s", message)
}

// fromHCL converts the errors among diags. One that has no place is put at the place given.
func fromHCL(diags hcl.Diagnostics, a addr.Addr, otherwise hcl.Range) []fault.Diagnostic {
	var problems []fault.Diagnostic
	for _, diag := range diags {
		if diag.Severity != hcl.DiagError {
			continue
		}
		at := otherwise
		if diag.Subject != nil && diag.Subject.Start.Line > 0 {
			at = *diag.Subject
		}
		message := diag.Summary
		if diag.Detail != "" {
			message += ": " + strings.TrimRight(strings.Join(strings.Fields(diag.Detail), " "), ".")
		}
		problems = append(problems, diagnose(at, a, "%s", message))
	}
	return problems
}

// fail notes a mistake in the current cell.
func (s *Session) fail(at hcl.Range, a addr.Addr, format string, args ...any) {
	s.current.problems = append(s.current.problems, diagnose(at, a, format, args...))
}

// report notes the errors among diags in the current cell, and reports whether there are any.
func (s *Session) report(diags hcl.Diagnostics, a addr.Addr, otherwise hcl.Range) bool {
	s.current.problems = append(s.current.problems, fromHCL(diags, a, otherwise)...)
	return diags.HasErrors()
}

// withoutRepeats keeps a few of the mistakes at each place, so that a loop's thousand do not hide the others.
func withoutRepeats(problems []fault.Diagnostic) []fault.Diagnostic {
	const mostAtOnePlace = 3
	var kept []fault.Diagnostic
	counts := map[fault.Position]int{}
	for _, problem := range lang.Ordered(problems) {
		counts[problem.Position()]++
		if problem.File == "" || counts[problem.Position()] <= mostAtOnePlace {
			kept = append(kept, problem)
		}
	}
	return kept
}
