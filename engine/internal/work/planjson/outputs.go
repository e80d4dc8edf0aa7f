package planjson

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// transition is an output's value before and after the plan. Either is cty.NilVal where there is none.
type transition struct{ before, after cty.Value }

func (e *encoder) addOutputs(doc *document) {
	outputs := map[addr.Addr]transition{}
	if e.Description != nil && !e.Plan.Destroy && e.Plan.Only == nil && e.hasState {
		// An output that is neither recorded nor planned is null.
		null := cty.NullVal(cty.DynamicPseudoType)
		for _, a := range e.Description.Outputs {
			outputs[a] = transition{null, null}
		}
	}
	for a, output := range e.State.Outputs {
		value := eval.LoadOutput(output)
		outputs[a] = transition{value, value}
	}
	for _, c := range e.Plan.Changes {
		if c.Mode == report.Output {
			outputs[c.Addr] = transition{valueOfOutput(c.Before), valueOfOutput(c.After)}
		}
	}
	doc.OutputChanges = map[string]change{}
	doc.PriorState.Values.Outputs = map[string]outputValue{}
	doc.PlannedValues.Outputs = map[string]outputValue{}
	for _, a := range slices.Sorted(maps.Keys(outputs)) {
		name := e.names.Output(a)
		t := outputs[a]
		doc.OutputChanges[name] = e.outputChange(t)
		if t.before != cty.NilVal && !t.before.IsNull() {
			doc.PriorState.Values.Outputs[name] = e.outputValue(t.before)
		}
		if t.after != cty.NilVal {
			doc.PlannedValues.Outputs[name] = e.outputValue(t.after)
		}
	}
}

func valueOfOutput(object cty.Value) cty.Value {
	if object == cty.NilVal {
		return cty.NilVal
	}
	return object.GetAttr("value")
}

func (e *encoder) outputChange(t transition) change {
	secret := t.before.IsMarked() || t.after.IsMarked()
	c := change{
		Before:          known(t.before, e.Projection),
		After:           known(t.after, e.Projection),
		AfterUnknown:    false,
		BeforeSensitive: secret,
		AfterSensitive:  secret,
	}
	switch {
	case t.before == cty.NilVal:
		c.Actions = []string{"create"}
	case t.after == cty.NilVal:
		c.Actions = []string{"delete"}
	case t.before.RawEquals(t.after):
		c.Actions = []string{"no-op"}
	default:
		c.Actions = []string{"update"}
	}
	if t.after != cty.NilVal && !t.after.IsWhollyKnown() {
		c.AfterUnknown = unknown(t.after, e.Projection)
	}
	return c
}

func (e *encoder) outputValue(v cty.Value) outputValue {
	output := outputValue{Sensitive: v.IsMarked()}
	if !v.IsWhollyKnown() {
		return output
	}
	output.Value = known(v, e.Projection)
	// The type of a secret object would give away its keys.
	if output.Value != nil {
		output.Type, _ = ctyjson.MarshalType(values.Plain(v).Type()) // Every type of a stored value marshals.
	}
	return output
}
