package apply

import (
	"context"
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// trustAfter is how many resources of a type must converge, with none that does not, before
// an apply stops checking that type. The check is a provider call, a fifth of a large apply's.
const trustAfter = 100

// checkConvergence warns when a resource is pending again straight after its apply,
// and marks its record, since a plan that skipped it would hide that change.
func (j *job) checkConvergence(ctx context.Context, w *writing, resource *eval.Resource, object eval.Object) error {
	if j.halted.Load() || j.tally(j.converged, w.Type, 0) >= trustAfter {
		return nil
	}
	pending := resource.Pending(ctx, object, w.config, w.node.Lifecycle)
	if len(pending) == 0 {
		j.tally(j.converged, w.Type, 1)
		return nil
	}
	j.tally(j.converged, w.Type, -len(j.Part))
	const warning = "it does not converge: straight after its apply, the provider plans to change %s again"
	j.warnings.Add(w.Addr, fmt.Sprintf(warning, strings.Join(pending, ", ")))
	record := *w.current
	record.Mark = state.MarkRestless
	return j.commit(w.task, state.Result{Record: &record})
}
