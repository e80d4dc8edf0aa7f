package judge

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/worker"
	"github.com/plangate/plangate/policy"
)

const (
	judgeRole        = "policy"
	methodJudge      = "judge"
	methodPermit     = "permit"
	methodAttributes = "attributes"
)

// judgeRequest is the first line of a request. The plan document follows it.
type judgeRequest struct {
	Name string
	Text []byte
}

// Serve returns at once, unless this process was started to evaluate policies.
func Serve() { worker.Serve(judgeRole, parsedPolicies{}.answer) }

// parsedPolicies holds the worker's policies, by the line that named them.
type parsedPolicies map[string]*policy.Policy

func (parsed parsedPolicies) answer(method string, request []byte) ([]byte, error) {
	line, document, _ := bytes.Cut(request, []byte("\n"))
	p, err := parsed.get(line)
	if err != nil {
		return nil, policyFault(err)
	}
	switch method {
	case methodPermit:
		return json.Marshal(p.Permit())
	case methodAttributes:
		return json.Marshal(p.Attributes())
	}
	result, err := p.Judge(document)
	if err != nil {
		return nil, policyFault(err)
	}
	return json.Marshal(result)
}

func (parsed parsedPolicies) get(line []byte) (*policy.Policy, error) {
	if p, ok := parsed[string(line)]; ok {
		return p, nil
	}
	var request judgeRequest
	if err := json.Unmarshal(line, &request); err != nil {
		return nil, err
	}
	p, err := policy.Parse(request.Name, request.Text)
	if err != nil {
		return nil, err
	}
	const most = 64 // Policies that were edited away must not pile up.
	if len(parsed) >= most {
		clear(parsed)
	}
	parsed[string(line)] = p
	return p, nil
}

func policyFault(err error) error {
	var details fault.Details
	if invalid, ok := errors.AsType[*policy.InvalidError](err); ok {
		for _, finding := range invalid.Findings {
			details.Diagnostics = append(details.Diagnostics, fault.Diagnostic{
				Message: finding.String(), File: invalid.Name, Line: finding.Line, Column: finding.Column,
			})
		}
	}
	return fault.New(fault.PolicyInvalid, invalidPolicyNext, "%v", err).With(details)
}

const invalidPolicyNext = `Ask the policy's owner to mend it; "plangate policy test" tries it on a plan.`
