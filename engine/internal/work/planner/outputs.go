package planner

import (
	"bytes"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// planOutput reports whether the output is as recorded, and plans to record it if not.
func (w *pass) planOutput(node *lang.Node, config cty.Value) (bool, error) {
	recorded, exists := w.State.Outputs[node.Addr]
	if !exists && w.isUnsetOutput(config) {
		return true, nil
	}
	if exists && config.IsWhollyKnown() {
		output, err := eval.StoreOutput(config)
		if err != nil || w.adoptsOutput(node.Addr, output) {
			return false, err
		}
		if sameOutput(output, recorded) {
			return true, nil
		}
	}
	c := &plan.Change{
		Addr:   node.Addr,
		Mode:   report.Output,
		Action: report.Record,
		After:  outputObject(eval.OutputValue(config)),
	}
	c.Why = because(report.NewOutput)
	if exists {
		c.Before = outputObject(eval.LoadOutput(recorded))
		c.Why = because(report.OutputChanged)
	}
	w.outputs[node.Addr] = c
	w.causes[node.Addr] = w.cause(node, nil)
	return false, nil
}

func outputObject(value cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"value": value})
}

func (w *pass) removeOutput(a addr.Addr, reason report.ReasonKind) {
	w.outputs[a] = &plan.Change{
		Addr: a, Mode: report.Output, Action: report.Record, Why: because(reason),
		Before: outputObject(eval.LoadOutput(w.State.Outputs[a])),
	}
}

func sameOutput(a, b state.Output) bool {
	return bytes.Equal(a.Value, b.Value) && a.Sensitive == b.Sensitive && a.Description == b.Description
}
