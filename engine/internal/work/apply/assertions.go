package apply

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// checkAssertions warns of the assertions that the part's new values break. The plan could not check those.
func (j *job) checkAssertions(ctx context.Context) {
	var assertions []addr.Addr
	seen := map[addr.Addr]bool{}
	lacking := func(a addr.Addr) bool { return !j.after.AtHand(a) }
	for _, c := range j.Part {
		if c.Action == report.Delete {
			continue
		}
		j.Graph.Downstream(c.Addr, seen, func(node *lang.Node) {
			if node.Kind == lang.Assertion && !slices.ContainsFunc(node.Reads, lacking) {
				assertions = append(assertions, node.Addr)
			}
		})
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
