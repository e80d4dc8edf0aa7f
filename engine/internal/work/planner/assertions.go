package planner

import (
	"context"
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// bearsOn reports whether the pass checks an assertion that its scope does not name: one that reads
// a covered node and otherwise only resources, which the apply leaves as they are recorded.
func (w *pass) bearsOn(assertion *lang.Node) bool {
	deps := w.graph.Ungrouped(assertion.Deps)
	if !slices.ContainsFunc(deps, w.keepsUp) {
		return false
	}
	for _, dep := range deps {
		if !w.keepsUp(dep) && (w.run.Node(dep).Kind != lang.Resource || !w.run.AtHand(dep)) {
			return false
		}
	}
	return true
}

// seedAssertions queues the doubtful assertions of a pass with a scope, which lie outside that scope.
// It does not walk the suspects: until a plan has covered everything, they are the whole estate.
func (w *pass) seedAssertions() {
	for node := range w.graph.OfKind(lang.Assertion) {
		if _, doubtful := w.Baseline.suspects.Get(node.Addr); doubtful {
			w.push(node.Addr, true)
		}
	}
}

// visitAssertions refuses a plan that breaks an assertion.
// A question about the estate is still answered, with a warning.
func (w *pass) visitAssertions(ctx context.Context, nodes []*lang.Node) error {
	configs, err := w.run.Configs(ctx, addrsOf(nodes), eval.Stored)
	if err != nil {
		return err
	}
	var broken []fault.Diagnostic
	for i, config := range configs {
		switch {
		case len(config.Diagnostics) == 0:
			w.settle(nodes[i])
		case nodes[i].Warns:
			w.warnOfCheck(nodes[i], config.Diagnostics)
		default:
			broken = append(broken, config.Diagnostics...)
		}
	}
	err = eval.Invalid(broken)
	if err != nil && w.Hypothetical {
		w.warnings.Add("", "an assertion is broken, so a plan is refused: "+err.Error())
		return nil
	}
	return err
}

// warnOfCheck reports a check that fails. It stays a suspect, so that every plan does.
func (w *pass) warnOfCheck(node *lang.Node, failures []fault.Diagnostic) {
	w.suspects.Set(node.Addr, struct{}{})
	for _, d := range failures {
		w.warnings.Add("", fmt.Sprintf("%s:%d:%d: %s", d.File, d.Line, d.Column, d.Message))
	}
}
