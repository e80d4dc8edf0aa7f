package apply

import (
	"context"
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// checkConvergence warns when a resource is pending again straight after its apply,
// and marks its record, since a plan that skipped it would hide that change.
func (j *job) checkConvergence(ctx context.Context, w *writing, resource *eval.Resource, object eval.Object) error {
	if j.halted.Load() {
		return nil
	}
	pending := resource.Pending(ctx, object, w.config, w.node.Lifecycle)
	if len(pending) == 0 {
		return nil
	}
	const warning = "it does not converge: straight after its apply, the provider plans to change %s again"
	j.warnings.Add(w.Addr, fmt.Sprintf(warning, strings.Join(pending, ", ")))
	record := *w.current
	record.Mark = state.MarkRestless
	return j.commit(w.task, state.Result{Record: &record})
}
