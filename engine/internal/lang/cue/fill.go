package cue

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// presence says whether a field is there.
type presence uint8

const (
	present presence = iota
	absent
	undecided
)

// fill computes an outline's value, taking what it lacks from CUE's result for the same place. The type, which it
// need not have, tells which structs are objects: there a field that may be absent leaves the others known,
// where in a map it could be counted.
func (ev *evaluation) fill(c *checker, v, result *outline.Value, t cty.Type, p lang.Place) (cty.Value, presence) {
	switch v.Kind {
	case outline.Absent:
		return cty.NullVal(cty.DynamicPseudoType), absent
	case outline.Invalid:
		p.Secret = p.Secret || ev.secret && result == v
		c.invalid(v, p)
		return cty.DynamicVal, present
	case outline.Bytes:
		c.Fail(p, "is bytes; give a string, for instance with base64.Encode")
		return cty.DynamicVal, present
	case outline.Struct, outline.List:
		return ev.fillContainer(c, v, result, t, p)
	case outline.Reference:
		read := v.Formula.Reads[0]
		value, found := ev.read(read)
		if !found {
			c.Fail(p, "reads %s, which is not there", read.Name())
			return cty.DynamicVal, present
		}
		return value, present
	case outline.Expression, outline.Unknown:
		return ev.fillExpression(c, v, result, t, p)
	default:
		return scalar(v), present
	}
}

// part returns what CUE gave one step further, or the error in its way.
func part(result *outline.Value, step addr.Step) *outline.Value {
	if result == nil {
		return nil
	}
	if inner, ok := result.Step(step); ok {
		return inner
	}
	if result.Kind == outline.Invalid {
		return result
	}
	return &outline.Value{Kind: outline.Absent}
}

func (ev *evaluation) fillContainer(
	c *checker, v, result *outline.Value, t cty.Type, p lang.Place,
) (cty.Value, presence) {
	var guards survey
	if v.Formula != nil {
		guards = ev.survey(c.lists, v.Formula)
		if !guards.known {
			marks := []cty.ValueMarks{}
			for _, formula := range formulasOf(v) {
				marks = append(marks, ev.survey(c.lists, formula).marks)
			}
			return cty.DynamicVal.WithMarks(marks...), undecided
		}
		if result.Kind == outline.Absent {
			return cty.NullVal(cty.DynamicPseudoType).WithMarks(guards.marks), absent
		}
	}
	if v.Check != nil && result != nil && result.Kind == outline.Invalid && ev.survey(c.lists, v.Check).known {
		return ev.fill(c, result, result, t, p)
	}
	return ev.fillItems(c, v, result, t, p.Within(guards.marks)).WithMarks(guards.marks), present
}

func (ev *evaluation) fillItems(c *checker, v, result *outline.Value, t cty.Type, p lang.Place) cty.Value {
	var items []cty.Value
	var marks []cty.ValueMarks
	fields := make(map[string]cty.Value, len(v.Keys))
	decided := true
	for i := range v.Items {
		step := addr.Step{Index: i, IsIndex: v.Kind == outline.List}
		if !step.IsIndex {
			step = addr.Step{Label: v.Keys[i]}
		}
		inner, _ := typeAt(t, step)
		item, there := ev.fill(c, &v.Items[i], part(result, step), inner, p.Step(step))
		switch {
		case there == absent && !item.IsMarked():
		case there != present && (step.IsIndex || !t.IsObjectType()):
			decided = decided && there == absent
			marks = append(marks, item.Marks())
		case step.IsIndex:
			items = append(items, item)
		default:
			fields[step.Label] = item
		}
		if there == present && mayBeAbsent(&v.Items[i]) && !t.IsObjectType() {
			marks = append(marks, item.Marks())
		}
	}
	out := cty.TupleVal(items)
	if v.Kind == outline.Struct {
		out = cty.ObjectVal(fields)
	}
	if !decided {
		_, within := out.UnmarkDeep()
		out = cty.DynamicVal.WithMarks(within)
	}
	return out.WithMarks(marks...)
}

func mayBeAbsent(v *outline.Value) bool { return v.Formula != nil && v.Formula.Optional }

func (ev *evaluation) fillExpression(
	c *checker, v, result *outline.Value, t cty.Type, p lang.Place,
) (cty.Value, presence) {
	reads := ev.survey(c.lists, v.Formula)
	if !reads.known || v.Kind == outline.Unknown {
		if v.Formula.Optional {
			return cty.DynamicVal.WithMarks(reads.marks), undecided
		}
		return cty.DynamicVal.WithMarks(reads.marks), present
	}
	value, there := ev.fill(c, result, result, t, p.Within(reads.marks))
	return value.WithMarks(reads.marks), there
}
