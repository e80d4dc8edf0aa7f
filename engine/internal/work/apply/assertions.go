package apply

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// touchedAssertions lists the assertions that the plan could not check for good, since they read what the part makes.
func (j *job) touchedAssertions() []*lang.Node {
	if j.Graph.Count(lang.Assertion) == 0 {
		return nil
	}
	var assertions []*lang.Node
	seen := map[addr.Addr]bool{}
	add := func(node *lang.Node) {
		if node.Kind == lang.Assertion {
			assertions = append(assertions, node)
		}
	}
	for _, c := range j.Part {
		if c.Action != report.Delete && c.Action != report.Forget {
			j.Graph.Downstream(c.Addr, seen, add)
		}
	}
	for _, kind := range []lang.Kind{lang.Value, lang.Assertion} {
		for node := range j.Graph.OfKind(kind) {
			if node.Impure && !seen[node.Addr] && !j.Plan.Destroy && j.Plan.Only == nil {
				seen[node.Addr] = true
				add(node)
				j.Graph.Downstream(node.Addr, seen, add)
			}
		}
	}
	return assertions
}

// checkAssertions warns of the assertions that the part's new values break, unless they were checked as conditions.
func (j *job) checkAssertions(ctx context.Context) {
	var assertions []addr.Addr
	for _, node := range j.touchedAssertions() {
		if !j.conditions.open[node.Addr] && !slices.ContainsFunc(node.Reads, j.lacks) {
			assertions = append(assertions, node.Addr)
		}
	}
	configs, err := j.after.Configs(ctx, assertions, eval.Stored)
	if err != nil {
		j.warnings.Add("", "could not check the assertions on the new values: "+err.Error())
	}
	for _, config := range configs {
		if err := eval.Invalid(config.Diagnostics); err != nil {
			j.warnings.Add("", "the new values break an assertion: "+err.Error())
		}
	}
}

// lacks reports whether the value of the node at a cannot be had without a provider.
func (j *job) lacks(a addr.Addr) bool {
	if node := j.after.Node(a); node.Kind == lang.Value {
		return slices.ContainsFunc(node.Reads, j.lacks)
	}
	return !j.after.AtHand(a)
}
