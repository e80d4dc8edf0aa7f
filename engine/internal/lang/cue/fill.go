package cue

import (
	"slices"
	"strings"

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

// fill computes an outline's value. The type, which it need not have, tells which structs are objects:
// there a field that may be absent leaves the others known, where in a map it could be counted.
func (ev *evaluation) fill(c *checker, v *outline.Value, t cty.Type, p lang.Place) (cty.Value, presence) {
	switch v.Kind {
	case outline.Absent:
		return cty.NullVal(cty.DynamicPseudoType), absent
	case outline.Invalid:
		c.invalid(v, p)
		return cty.DynamicVal, present
	case outline.Bytes:
		c.Fail(p, "is bytes; give a string, for instance with base64.Encode")
		return cty.DynamicVal, present
	case outline.Struct, outline.List:
		return ev.fillItems(c, v, t, p), present
	case outline.Reference:
		read := v.Formula.Reads[0]
		value, found := ev.read(read)
		if !found {
			c.Fail(p, "reads %s, which is not there", read.Node.Addr.Append(read.Path...))
			return cty.DynamicVal, present
		}
		return value, present
	case outline.Template:
		return ev.join(c, v, p), present
	case outline.Guarded:
		return ev.fillGuarded(c, v, t, p)
	case outline.Expression, outline.Unknown:
		return ev.fillExpression(c, v, t, p)
	default:
		return scalar(v), present
	}
}

func (ev *evaluation) fillItems(c *checker, v *outline.Value, t cty.Type, p lang.Place) cty.Value {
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
		item, there := ev.fill(c, &v.Items[i], inner, p.Step(step))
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

func mayBeAbsent(v *outline.Value) bool {
	return v.Kind == outline.Guarded || v.Formula != nil && v.Formula.Boxed
}

func (ev *evaluation) fillGuarded(c *checker, v *outline.Value, t cty.Type, p lang.Place) (cty.Value, presence) {
	var marks []cty.ValueMarks
	last := len(v.Items) - 1
	for i := range last {
		condition, _ := ev.fill(c, &v.Items[i], cty.Bool, p)
		condition, more := condition.Unmark()
		marks = append(marks, more)
		switch {
		case condition.IsNull() || !lang.Compatible(condition.Type(), cty.Bool):
			c.Fail(p, "is under a condition that is not true or false")
			return cty.DynamicVal, present
		case !condition.IsKnown():
			_, all := ev.survey(readsOf(v))
			return cty.DynamicVal.WithMarks(all), undecided
		case condition.False():
			return cty.NullVal(cty.DynamicPseudoType).WithMarks(marks...), absent
		}
	}
	value, there := ev.fill(c, &v.Items[last], t, p)
	return value.WithMarks(marks...), there
}

func (ev *evaluation) fillExpression(c *checker, v *outline.Value, t cty.Type, p lang.Place) (cty.Value, presence) {
	_, marks := ev.survey(v.Formula.Reads)
	i, evaluated := ev.roots[v.Formula]
	if !evaluated {
		if v.Formula.Boxed {
			return cty.DynamicVal.WithMarks(marks), undecided
		}
		return cty.DynamicVal.WithMarks(marks), present
	}
	result := ev.results[i]
	if v.Formula.Boxed && result.Kind == outline.Struct {
		result = append(slices.Clip(result.Items), outline.Value{Kind: outline.Absent})[0]
	}
	value, there := ev.fill(c, &result, t, p.Within(marks))
	return value.WithMarks(marks), there
}

// join fills in a template as CUE interpolates a string.
func (ev *evaluation) join(c *checker, v *outline.Value, p lang.Place) cty.Value {
	var b strings.Builder
	var marks []cty.ValueMarks
	known := true
	for i := range v.Items {
		if v.Items[i].Kind == outline.String {
			b.WriteString(v.Items[i].Text)
			continue
		}
		piece, _ := ev.fill(c, &v.Items[i], cty.DynamicPseudoType, p)
		piece, more := piece.Unmark()
		marks = append(marks, more)
		switch t := piece.Type(); {
		case piece.IsNull() || !t.IsPrimitiveType() && t != cty.DynamicPseudoType:
			read := readsOf(&v.Items[i])[0]
			c.Fail(p,
				"invalid interpolation: %s is %s, not a string, number or bool", read.Node.Addr.Append(read.Path...),
				describe(piece))
		case piece.IsKnown():
			b.WriteString(toOutline(piece).Text)
		default:
			known = false
		}
	}
	if !known {
		return cty.UnknownVal(cty.String).WithMarks(marks...)
	}
	return cty.StringVal(b.String()).WithMarks(marks...)
}
