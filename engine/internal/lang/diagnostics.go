package lang

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/suggest"
)

const (
	// mostDiagnostics is how many an error carries as data, and mostPrinted how many its message spells out.
	mostDiagnostics = 50
	mostPrinted     = 10
)

// Diagnose returns a diagnostic about the node at a, which may be empty.
func Diagnose(pos fault.Position, a addr.Addr, format string, args ...any) fault.Diagnostic {
	return fault.Diagnostic{
		Message: fmt.Sprintf(format, args...), File: pos.File, Line: pos.Line, Column: pos.Column, Addr: string(a),
	}
}

// DidYouMean returns the end of a message about a misspelt name, or "" if no candidate is near.
func DidYouMean(name string, candidates []string) string {
	if nearest := suggest.Nearest(name, candidates); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

// Invalid returns the invalid_spec error that lists the diagnostics, in order of position. Its cause is a *Mistakes.
func Invalid(diagnostics []fault.Diagnostic) *fault.Error {
	diagnostics = Ordered(diagnostics)
	const next = "Correct the specification at the positions given, then validate or plan again."
	return fault.New(fault.InvalidSpec, next, "%w", &Mistakes{Diagnostics: diagnostics}).
		With(fault.Details{Diagnostics: diagnostics[:min(len(diagnostics), mostDiagnostics)]})
}

// Ordered returns diagnostics in order of position, each once.
func Ordered(diagnostics []fault.Diagnostic) []fault.Diagnostic {
	sorted := slices.SortedFunc(slices.Values(diagnostics), compareDiagnostics)
	return slices.CompactFunc(sorted, func(a, b fault.Diagnostic) bool { return compareDiagnostics(a, b) == 0 })
}

func compareDiagnostics(a, b fault.Diagnostic) int {
	return cmp.Or(
		cmp.Compare(a.File, b.File),
		cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Column, b.Column),
		cmp.Compare(a.Message, b.Message),
	)
}

// Mistakes is all that an evaluation found wrong with a specification.
type Mistakes struct {
	Diagnostics []fault.Diagnostic
}

func (m *Mistakes) Error() string { return m.text("") }

// text words the first few mistakes. If root is not empty, it names each file by way of that directory.
func (m *Mistakes) text(root string) string {
	var lines []string
	for _, d := range m.Diagnostics[:min(len(m.Diagnostics), mostPrinted)] {
		if d.File == "" {
			lines = append(lines, d.Message)
			continue
		}
		lines = append(lines, d.Message+":")
		for _, at := range append([]fault.Position{d.Position()}, d.Related...) {
			if root != "" && !filepath.IsAbs(at.File) {
				at.File = asTyped(filepath.Join(root, at.File))
			}
			lines = append(lines, fmt.Sprintf("    %s:%d:%d", at.File, at.Line, at.Column))
		}
	}
	if more := len(m.Diagnostics) - mostPrinted; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// Located words an invalid_spec error so that its places are those that the user would open, given the root
// as they typed it: for the root "shop", main.cue:3:1 becomes ./shop/main.cue:3:1. Other errors stay as they are.
func Located(err error, typedRoot string) error {
	if !fault.Is(err, fault.InvalidSpec) {
		return err
	}
	failure := fault.From(err, fault.InvalidSpec)
	if failure.Details == nil || len(failure.Details.Diagnostics) == 0 {
		return failure
	}
	dir := asTyped(typedRoot)
	if mistakes, ok := errors.AsType[*Mistakes](err); ok {
		// Whatever context was put around the mistakes stays.
		failure.Message = strings.Replace(failure.Message, mistakes.Error(), mistakes.text(dir), 1)
	}
	failure.Message = fmt.Sprintf("evaluating %s:\n%s", dir, failure.Message)
	return failure.AsVerbatim()
}

// asTyped spells a path in its shortest form, and starts one beneath the working directory with "./".
func asTyped(path string) string {
	clean := filepath.ToSlash(filepath.Clean(path))
	if filepath.IsLocal(path) && clean != "." {
		return "./" + clean
	}
	return clean
}

// TooManyNodes is the error for a specification that declares more resources than the limit.
func TooManyNodes(limit int) error {
	return fault.New(fault.LimitExceeded, "Split the root, or raise the limit with --max-resources.",
		"the specification declares more than %d resources", limit).With(fault.Details{Limit: "--max-resources"}).
		WithToolNext("Declare fewer resources, or ask an operator to raise the limit.")
}
