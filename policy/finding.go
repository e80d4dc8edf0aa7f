package policy

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/policy/internal/reads"
)

// Finding is one thing that is wrong with a plan or with a policy.
type Finding struct {
	// Path is the place in the document, such as "changes.1", if there is one.
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
	// Line and Column are the place in the policy, or zero.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
}

func (f Finding) String() string {
	if f.Path == "" {
		return f.Message
	}
	return f.Path + ": " + f.Message
}

// In returns the finding followed by a line that gives its place in the named policy.
func (f Finding) In(name string) string {
	if f.Line == 0 {
		return f.String()
	}
	return fmt.Sprintf("%s:\n    %s:%d:%d", f, name, f.Line, f.Column)
}

// InvalidError reports a policy that cannot give an answer.
type InvalidError struct {
	Name     string
	Findings []Finding
}

func (e *InvalidError) Error() string {
	lines := []string{fmt.Sprintf("the policy %s is invalid:", e.Name)}
	for _, finding := range e.Findings {
		lines = append(lines, finding.In(e.Name))
	}
	return strings.Join(lines, "\n")
}

// invalid keeps the first findings: one mistake in a loop repeats for every change.
func invalid(name string, findings ...Finding) error {
	return &InvalidError{Name: name, Findings: findings[:min(len(findings), 10)]}
}

func findingAt(pos token.Pos, message string) Finding {
	return Finding{Message: message, Line: pos.Line(), Column: pos.Column()}
}

func mistakeFindings(mistakes []reads.Mistake) []Finding {
	findings := make([]Finding, len(mistakes))
	for i, mistake := range mistakes {
		findings[i] = findingAt(mistake.Pos, mistake.Message)
	}
	return findings
}

// findings converts CUE's errors, in their order and without repeats.
func (p *Policy) findings(err error) []Finding {
	var findings []Finding
	seen := map[Finding]bool{}
	for _, failure := range errors.Errors(err) {
		path := strings.Join(failure.Path(), ".")
		finding := Finding{Path: path, Message: strings.TrimPrefix(errors.String(failure), path+": ")}
		if steps := failure.Path(); len(steps) > 0 && steps[0] == hoistedField {
			finding.Path = strings.Join(steps[min(2, len(steps)):], ".")
		}
		positions := errors.Positions(failure)
		if i := slices.IndexFunc(positions, func(pos token.Pos) bool { return pos.Filename() == p.name }); i >= 0 {
			finding.Line = positions[i].Line()
			finding.Column = positions[i].Column()
		}
		if name, ok := strings.CutPrefix(finding.Message, `reference "`); ok {
			name, _, _ = strings.Cut(name, `"`)
			if documentShape.Fields[name] != nil || changeShape.Fields[name] != nil {
				finding.Message += fmt.Sprintf(`; declare it beside the rule, as "%s: _"`, name)
			}
		}
		if !seen[finding] {
			seen[finding] = true
			findings = append(findings, finding)
		}
	}
	return findings
}
