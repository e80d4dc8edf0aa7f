package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// WhyRequest asks why a plan would do what it does to some addresses.
type WhyRequest struct {
	Inputs
	Addrs   []string `json:"addrs"`
	Refresh string   `json:"refresh,omitempty"`
}

// Answer explains one address.
type Answer struct {
	Addr    string   `json:"addr"`
	Action  Action   `json:"action"`
	Reasons []string `json:"reasons"`
	// Dependents lists the resources that a change spreads to.
	Dependents []string `json:"dependents"`
	// Found is false for an address that is neither declared nor in the state.
	Found bool `json:"found"`
	// Cause leads from the address back to the edit or drift that started its change.
	Cause []Link `json:"cause"`
}

// Why makes a plan, stores none, and explains each address. A group is answered node by node.
func (e *Engine) Why(ctx context.Context, caller Caller, request WhyRequest) ([]Answer, error) {
	var answers []Answer
	err := e.planned(ctx, caller, "why", request, request.Inputs, func(p *planning) error {
		_, err := parseAddrs("addrs", append([]string{}, request.Addrs...))
		if err != nil {
			return err
		}
		if p.planner.Refresh, err = parseRefresh(request.Refresh); err != nil {
			return err
		}
		p.planner.Hypothetical = true
		made, err := p.plan(ctx)
		if err != nil {
			return err
		}
		var explained []*plan.Change
		for _, text := range request.Addrs {
			root, _ := addr.Parse(text) // Checked above; the answers keep the caller's order.
			explanations := p.planner.Explain(root)
			if len(explanations) == 0 {
				answers = append(answers, Answer{
					Addr: string(root), Action: report.NoOp, Dependents: []string{}, Cause: []Link{},
					Reasons: []string{"not declared in the specification and not in the state"},
				})
			}
			for _, explanation := range explanations {
				answers = append(answers, newAnswer(made, explanation))
				if explanation.Change != nil {
					explained = append(explained, explanation.Change)
				}
			}
		}
		// Pending changes elsewhere are not this caller's business, reserved or not.
		return p.checkReserved(ctx, explained)
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}

func newAnswer(made *plan.Plan, explanation planner.Explanation) Answer {
	answer := Answer{
		Addr: string(explanation.Addr), Action: report.NoOp, Reasons: explanation.Reasons,
		Dependents: []string{}, Found: true, Cause: []Link{},
	}
	if c := explanation.Change; c != nil {
		answer.Action, answer.Dependents, answer.Cause = c.Action, addr.Strings(c.Dependents), made.Chain(c.Addr)
	}
	return answer
}
