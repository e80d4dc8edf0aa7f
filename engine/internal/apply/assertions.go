package apply

import (
	"context"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/run"
	"github.com/plangate/plangate/engine/internal/spec"
)

// checkAssertions warns of the assertions that the part's new values break. The plan could not check those.
func (j *Job) checkAssertions(ctx context.Context) {
	var assertions []addr.Addr
	seen := map[addr.Addr]bool{}
	for _, c := range j.Part {
		j.Graph.Downstream(c.Addr, seen, func(node *spec.Node) {
			if node.Kind == spec.Assertion {
				assertions = append(assertions, node.Addr)
			}
		})
	}
	configs, err := j.after.Configs(ctx, assertions, run.Stored)
	if err != nil {
		j.warnings.Add("", "could not check the assertions on the new values: "+err.Error())
	}
	for _, config := range configs {
		if err := run.Invalid(config.Diagnostics); err != nil {
			j.warnings.Add("", "the new values break an assertion: "+err.Error())
		}
	}
}
