package refactor

import (
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Check returns the invalid_spec error for moved and removed blocks that contradict each other or the graph.
func Check(graph *lang.Graph) error {
	var problems []fault.Diagnostic
	for _, removal := range graph.Refactoring.Removed {
		if block, declared := graph.Refactoring.Blocks[removal.Block]; declared {
			problems = append(problems, lang.Diagnose(removal.Pos, removal.Block,
				"%s is named by a removed block, and still declared at %s:%d; delete one of the two",
				removal.Block, block.Pos.File, block.Pos.Line))
		}
	}
	leaving := map[place]*rule{}
	arriving := map[place]*rule{}
	var rules []*rule
	for _, move := range graph.Refactoring.Moves {
		r := newRule(move)
		from, to := r.ends()
		if problem := r.problem(graph, leaving[from], arriving[to]); problem != "" {
			problems = append(problems,
				lang.Diagnose(r.Pos, from.addr, "cannot move %s to %s: %s", from.addr, to.addr, problem))
			continue
		}
		leaving[from] = r
		arriving[to] = r
		rules = append(rules, r)
	}
	if r := inCycle(rules, leaving); r != nil {
		problems = append(problems, lang.Diagnose(r.Pos, r.absolute(r.From),
			"the moved blocks lead back to %s; a chain of moves must end at a declared address", r.absolute(r.From)))
	}
	if len(problems) == 0 {
		return nil
	}
	return lang.Invalid(problems)
}

func (r *rule) ends() (from, to place) {
	return place{r.absolute(r.From), r.whole}, place{r.absolute(r.To), r.whole}
}

// problem says what is wrong with a rule, given earlier ones with the same start and the same end, which may be nil.
func (r *rule) problem(graph *lang.Graph, sameFrom, sameTo *rule) string {
	switch {
	case r.From == r.To:
		return "that is the same address"
	case isModule(r.from) != isModule(r.to):
		return "from and to must both be resources, or both be modules"
	case sameFrom != nil && sameFrom.absolute(sameFrom.To) != r.absolute(r.To):
		return "another moved block takes it to " + string(sameFrom.absolute(sameFrom.To))
	case sameTo != nil && sameTo.absolute(sameTo.From) != r.absolute(r.From):
		return "another moved block takes " + string(sameTo.absolute(sameTo.From)) + " there"
	case r.leavesDeclared(graph):
		return "it is still declared; rename the declaration too, or delete the moved block"
	default:
		return ""
	}
}

// leavesDeclared reports whether what the rule moves away is still declared.
func (r *rule) leavesDeclared(graph *lang.Graph) bool {
	from := r.absolute(r.From)
	block, declared := graph.Refactoring.Blocks[from.WithoutKeys()]
	if !declared || (!r.whole && block.Repetition != repetitionOf(r.from[len(r.from)-1])) {
		return false
	}
	if r.From == r.From.WithoutKeys() {
		return true
	}
	// Which keys there are shows only in the nodes.
	within := from
	if r.Module != "" {
		within = addr.Tofu(r.module[:2])
	}
	for a, node := range graph.Nodes.Under(within) {
		if _, _, moves := r.match(a.Steps()); moves && node.Kind == lang.Resource {
			return true
		}
	}
	return false
}

// repetitionOf returns the repetition that gives an instance whose path ends in that step.
func repetitionOf(last addr.Step) lang.Repetition {
	switch {
	case last.IsIndex:
		return lang.Count
	case last.IsKey:
		return lang.ForEach
	default:
		return lang.Single
	}
}

// inCycle returns a rule from which a chain of moves comes back to it, or nil.
func inCycle(rules []*rule, leaving map[place]*rule) *rule {
	reachedFrom := map[*rule]*rule{}
	for _, start := range rules {
		r := start
		for r != nil && reachedFrom[r] == nil {
			reachedFrom[r] = start
			_, to := r.ends()
			r = leaving[to]
		}
		if r != nil && reachedFrom[r] == start {
			return r
		}
	}
	return nil
}
