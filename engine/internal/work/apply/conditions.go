package apply

import (
	"context"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// conditions checks the assertions of an OpenTofu root as their values become known.
// One that is false fails the apply, and stops all that depends on it.
type conditions struct {
	// open holds the assertions that the part's changes bear on, and that do more than warn.
	open map[addr.Addr]bool
	// after maps a node to its open postconditions.
	after map[addr.Addr][]addr.Addr

	mu sync.Mutex
	// verdicts says, for each node that was asked about, whether all is well with it and upstream of it.
	verdicts map[addr.Addr]func() error // guarded by mu
}

// findConditions notes the assertions that the steps will check.
func (j *job) findConditions() {
	j.conditions.open = map[addr.Addr]bool{}
	j.conditions.after = map[addr.Addr][]addr.Addr{}
	j.conditions.verdicts = map[addr.Addr]func() error{}
	if j.Graph.Dialect != lang.OpenTofu {
		return
	}
	for _, node := range j.touchedAssertions() {
		if node.Warns {
			continue
		}
		j.conditions.open[node.Addr] = true
		if node.Checks != "" {
			j.conditions.after[node.Checks] = append(j.conditions.after[node.Checks], node.Addr)
		}
	}
}

// checkPreconditions fails if an assertion upstream of the node at a is false.
// It looks as far as the nearest changes, whose own steps have looked further.
func (j *job) checkPreconditions(ctx context.Context, a addr.Addr) error {
	if len(j.conditions.open) == 0 {
		return nil
	}
	for _, dep := range j.after.Node(a).Deps {
		if j.inPart[dep] != nil {
			continue
		}
		if err := j.verdict(ctx, dep); err != nil {
			return err
		}
	}
	return nil
}

// checkPostconditions fails if the value that the node at a has now breaks one of its postconditions.
func (j *job) checkPostconditions(ctx context.Context, a addr.Addr) error {
	for _, assertion := range j.conditions.after[a] {
		if err := j.once(assertion, func() error { return j.checkCondition(ctx, assertion) }); err != nil {
			return err
		}
	}
	return nil
}

// verdict checks a node that the part does not change, and what lies upstream of it.
func (j *job) verdict(ctx context.Context, a addr.Addr) error {
	return j.once(a, func() error {
		if err := j.checkPreconditions(ctx, a); err != nil {
			return err
		}
		if j.conditions.open[a] {
			return j.checkCondition(ctx, a)
		}
		return j.checkPostconditions(ctx, a)
	})
}

func (j *job) once(a addr.Addr, check func() error) error {
	j.conditions.mu.Lock()
	if j.conditions.verdicts[a] == nil {
		j.conditions.verdicts[a] = sync.OnceValue(check)
	}
	verdict := j.conditions.verdicts[a]
	j.conditions.mu.Unlock()
	return verdict()
}

func (j *job) checkCondition(ctx context.Context, a addr.Addr) error {
	_, err := j.after.Config(ctx, a, eval.Live)
	return err
}

// checkLastConditions checks the assertions that no step came after. In a plan that is applied
// in parts, one that also reads another part may be false only for now, and is left to warn.
func (j *job) checkLastConditions(ctx context.Context) (failures []*fault.Error) {
	whole := len(j.Part) == len(j.Plan.Changes)
	var last []addr.Addr
	for a := range j.conditions.open {
		if j.conditions.verdicts[a] != nil {
			continue
		}
		if whole {
			last = append(last, a)
		} else {
			delete(j.conditions.open, a)
		}
	}
	slices.Sort(last)
	configs, err := j.after.Configs(ctx, last, eval.Live)
	if err != nil {
		return []*fault.Error{fault.From(err, fault.InvalidSpec)}
	}
	for _, config := range configs {
		if err := eval.Invalid(config.Diagnostics); err != nil {
			failures = append(failures, fault.From(err, fault.InvalidSpec))
		}
	}
	return failures
}
