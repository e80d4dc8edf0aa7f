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
	// Uses lists what the address reads or waits for, and UsedBy what reads or waits for it, pending change or not.
	// Each has at most 100 entries, and MoreUses and MoreUsedBy count the rest.
	Uses       []string `json:"uses"`
	UsedBy     []string `json:"used_by"`
	MoreUses   int      `json:"more_uses,omitempty"`
	MoreUsedBy int      `json:"more_used_by,omitempty"`
	// Found is false for an address that is neither declared nor in the state.
	Found bool `json:"found"`
	// Cause leads from the address back to the edit or drift that started its change.
	Cause []Link `json:"cause"`
	// Difference is its drift, as in Drifted. Noted is what else this call's read found.
	Difference
	Noted *Difference `json:"noted,omitempty"`
}

// Why makes a plan, stores none, and explains each address. A group is answered node by node.
func (e *Engine) Why(ctx context.Context, caller Caller, request WhyRequest) ([]Answer, error) {
	var answers []Answer
	err := e.planned(ctx, caller, "why", request, request.Inputs, func(p *planning) (err error) {
		p.request.Hypothetical = true
		if p.request.Explain, err = e.parseAddrList("addrs", request.Addrs); err != nil {
			return err
		}
		if p.request.Refresh, err = parseRefresh(request.Refresh); err != nil {
			return err
		}
		result, err := p.plan(ctx)
		if err != nil {
			return err
		}
		var explained []*plan.Change
		for _, explanation := range result.Explanations {
			answers = append(answers, newAnswer(explanation))
			if explanation.Change != nil {
				explained = append(explained, explanation.Change)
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

func newAnswer(explanation planner.Explanation) Answer {
	answer := Answer{
		Addr:       string(explanation.Addr),
		Action:     report.NoOp,
		Reasons:    explanation.Reasons,
		Dependents: []string{},
		Found:      explanation.Found,
		Cause:      []Link{},
		Difference: Difference(explanation.Drift),
	}
	answer.Uses, answer.MoreUses = firstNeighbours(explanation.Uses)
	answer.UsedBy, answer.MoreUsedBy = firstNeighbours(explanation.UsedBy)
	if len(explanation.Noted.Changed) > 0 {
		answer.Noted = new(Difference(explanation.Noted))
	}
	if c := explanation.Change; c != nil {
		answer.Action = c.Action
		answer.Dependents = explanation.Dependents
		answer.Cause = explanation.Cause
	}
	return answer
}

func firstNeighbours(all []addr.Addr) (first []string, more int) {
	const most = 100
	shown := all[:min(len(all), most)]
	return append([]string{}, addr.Strings(shown)...), len(all) - len(shown)
}
