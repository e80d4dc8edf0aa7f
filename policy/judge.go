package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"

	"github.com/plangate/plangate/policy/internal/reads"
)

// Result is one policy's answer to one plan.
type Result struct {
	// Violations holds the grounds for denying the plan. With any, the other members mean nothing.
	Violations []Finding `json:"violations,omitempty"`
	// RequireApproval holds the reasons why a human must approve, whatever other policies say.
	RequireApproval []string `json:"require_approval,omitempty"`
	// Requirements is RequireApproval as data. Each Path is the key or address that the reason is about.
	Requirements []Finding `json:"requirements,omitempty"`
	AutoApprove  bool      `json:"auto_approve,omitempty"`
	// MinApprovals is how many people must approve when any must. It is at least 1.
	MinApprovals int `json:"min_approvals"`
	// Absent is for a caller that has the providers' schemas to check.
	Absent []AbsentAttribute `json:"absent,omitempty"`
}

// Judge applies the policy to a plan document, given as JSON.
// A policy that cannot be evaluated on that plan gives an *InvalidError.
func (p *Policy) Judge(document []byte) (*Result, error) {
	whole, err := decodeDocument(document)
	if err != nil {
		return nil, err
	}
	file, err := p.syntax()
	if err != nil {
		return nil, err
	}
	j := &judgement{Policy: p, document: whole, result: Result{MinApprovals: 1}}
	projected := p.surveyed.Project(whole)
	traced := reads.Trace(file, projected)
	j.problems = mistakeFindings(traced.Mistakes)
	j.result.Absent = absentAttributes(traced.Absent)
	j.noteHidden(traced.Hidden)
	if j.undecided {
		// The rule that could not be decided may be the one that asks for more people.
		j.result.MinApprovals = highestMinApprovals(file)
	}

	value := evaluate(file, projected, traced)
	j.noteErrors(value)
	if len(j.result.Violations) == 0 && len(j.problems) == 0 {
		j.noteIncomplete(value)
		j.readAnswers(value)
	}
	if len(j.problems) > 0 && len(j.result.Violations) == 0 {
		return nil, invalid(p.name, j.problems...)
	}
	return &j.result, nil
}

func decodeDocument(document []byte) (map[string]any, error) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var whole map[string]any
	if err := decoder.Decode(&whole); err != nil {
		return nil, fmt.Errorf("reading the plan document: %w", err)
	}
	if _, ok := whole["changes"]; !ok {
		return nil, errors.New(`reading the plan document: it has no "changes"`)
	}
	return whole, nil
}

// judgement is a Result in the making.
type judgement struct {
	*Policy
	document map[string]any
	result   Result
	problems []Finding
	// undecided is set once a hidden value has been read, which leaves parts of the evaluation incomplete.
	undecided bool
}

func (j *judgement) noteHidden(hidden []reads.HiddenRead) {
	for _, read := range hidden {
		j.undecided = true
		state := "is not known until apply"
		if read.Secret {
			state = "is secret"
		}
		about := Finding{Path: j.addrAt(read.Path), Message: strings.Join(read.Path, ".") + " " + state}
		if about.Path != "" {
			about.Message = strings.Join(read.Path[2:], ".") + " " + state
		}
		if read.Constrained {
			finding := findingAt(read.Pos, about.String()+", so it cannot satisfy the constraint")
			finding.Path = strings.Join(read.Path[:min(2, len(read.Path))], ".")
			j.result.Violations = append(j.result.Violations, finding)
		} else {
			about.Message += fmt.Sprintf(", so the rule at %s:%d cannot be decided", j.name, read.Pos.Line())
			j.requireApproval(about)
		}
	}
}

// addrAt returns the address of the change that a path leads into, or "".
func (j *judgement) addrAt(path []string) string {
	changes, _ := j.document["changes"].([]any)
	if len(path) < 3 || path[0] != "changes" {
		return ""
	}
	i, err := strconv.Atoi(path[1])
	if err != nil || i < 0 || i >= len(changes) {
		return ""
	}
	change, _ := changes[i].(map[string]any)
	addr, _ := change["addr"].(string)
	return addr
}

// evaluationFailures begin the messages of errors that are the policy's fault and not the plan's.
// CUE gives errors no kind; one that is missing here still refuses the plan, as a violation.
var evaluationFailures = []string{
	"invalid operand", "cannot use ", "cannot range over", "cannot call", "undefined field",
	"failed arithmetic", "invalid interpolation",
	"error in call", "index out of range", "invalid index", "invalid list index", "invalid regexp",
	"structural cycle", "too many arguments", "division by zero",
}

// noteErrors sorts the evaluation's errors into violations and problems.
func (j *judgement) noteErrors(value cue.Value) {
	for _, finding := range j.findings(value.Validate()) {
		path := strings.Split(finding.Path, ".")
		missing := finding.Message == "field not allowed"
		conflict := strings.HasPrefix(finding.Message, "conflicting values")
		failed := slices.ContainsFunc(evaluationFailures, func(start string) bool {
			return strings.HasPrefix(finding.Message, start)
		})
		addr := j.addrAt(path)
		switch {
		case missing && addr != "" && len(path) == 4:
			finding.Message = fmt.Sprintf("%s has no attribute %s; put the rule under a condition on the type",
				addr, path[3])
			failed = true
		case missing && (path[0] == "tags" || len(path) > 4):
			finding.Message = "is not set"
		}
		if addr != "" && !failed {
			finding.Message = addr + ": " + finding.Message
		}
		if failed || (conflict && slices.Contains(answerFields, path[0])) {
			j.problems = append(j.problems, finding)
		} else {
			j.result.Violations = append(j.result.Violations, finding)
		}
	}
	slices.SortStableFunc(j.result.Violations, func(a, b Finding) int { return changeIndex(a) - changeIndex(b) })
}

func changeIndex(f Finding) int {
	index, _, _ := strings.Cut(strings.TrimPrefix(f.Path, "changes."), ".")
	i, _ := strconv.Atoi(index)
	return i
}

// noteIncomplete finds rules that never ran, which CUE does not count as errors.
func (j *judgement) noteIncomplete(value cue.Value) {
	findings := j.findings(value.Validate(cue.Final()))
	if members, err := value.Fields(cue.Hidden(true)); err == nil {
		for members.Next() {
			if members.Selector().LabelType() == cue.HiddenLabel {
				findings = append(findings, j.findings(members.Value().Validate(cue.Final()))...)
			}
		}
	}
	for _, finding := range findings {
		switch {
		case strings.HasPrefix(finding.Message, "field is required"):
			j.result.Violations = append(j.result.Violations, finding)
		case !j.undecided:
			j.problems = append(j.problems, finding)
		}
	}
}
