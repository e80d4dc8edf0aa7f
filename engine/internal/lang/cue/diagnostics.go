package cue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

const mostDiagnostics = 50

// Invalid returns the invalid_spec error that lists the diagnostics, in order of position.
func Invalid(diagnostics []fault.Diagnostic) *fault.Error {
	const mostPrinted = 10
	diagnostics = slices.Clone(diagnostics)
	place := func(d fault.Diagnostic) fault.Position {
		return fault.Position{File: d.File, Line: d.Line, Column: d.Column}
	}
	slices.SortFunc(diagnostics, func(a, b fault.Diagnostic) int {
		return cmp.Or(outline.ComparePositions(place(a), place(b)), cmp.Compare(a.Message, b.Message))
	})
	diagnostics = slices.CompactFunc(diagnostics, func(a, b fault.Diagnostic) bool { return place(a) == place(b) && a.Message == b.Message })
	var lines []string
	for _, d := range diagnostics[:min(len(diagnostics), mostPrinted)] {
		if d.File == "" {
			lines = append(lines, d.Message)
			continue
		}
		lines = append(lines, d.Message+":")
		for _, at := range append([]fault.Position{place(d)}, d.Related...) {
			lines = append(lines, fmt.Sprintf("    %s:%d:%d", at.File, at.Line, at.Column))
		}
	}
	if more := len(diagnostics) - mostPrinted; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return fault.New(fault.InvalidSpec, "Correct the specification at the positions given, then validate or plan again.", "%s", strings.Join(lines, "\n")).
		With(fault.Details{Diagnostics: diagnostics[:min(len(diagnostics), mostDiagnostics)]})
}
