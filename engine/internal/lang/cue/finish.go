package cue

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// finish turns a conformed block into the Config.Value of the node's kind.
func (c *checker) finish(n *lang.Node, v cty.Value) cty.Value {
	switch n.Kind {
	case lang.Call:
		return cty.ObjectVal(map[string]cty.Value{"args": c.arguments(v.GetAttr("args"), recipeOf(n).function)})
	case lang.Output:
		if _, isSet := c.source.Field("value"); !isSet && c.source.Kind == outline.Struct {
			c.Fail(lang.At("value"), "is required, and is not set")
		}
		fields := v.AsValueMap()
		for name, otherwise := range map[string]cty.Value{"description": cty.StringVal(""), "sensitive": cty.False} {
			if fields[name].IsNull() {
				fields[name] = otherwise.WithMarks(fields[name].Marks())
			}
		}
		return cty.ObjectVal(fields)
	case lang.RemoteOutputs:
		return cty.ObjectVal(map[string]cty.Value{"path": v.GetAttr("state").GetAttr("path")})
	default:
		return v
	}
}

// arguments conforms the args of a call to the parameters of its function.
func (c *checker) arguments(marked cty.Value, f *schema.Function) cty.Value {
	p := lang.At("args")
	v, marks := marked.Unmark()
	if v.IsNull() {
		v = cty.EmptyTupleVal
	}
	if !lang.Compatible(v.Type(), cty.EmptyTuple) {
		c.Mismatch(v, cty.EmptyTuple, p)
		return marked
	}
	args := slices.Repeat([]cty.Value{cty.DynamicVal}, max(1, len(f.Parameters)))
	if v.IsKnown() {
		args = v.AsValueSlice()
	}
	if v.IsKnown() && (len(args) < len(f.Parameters) || len(args) > len(f.Parameters) && f.Variadic == nil) {
		c.Fail(p, "the function takes %d arguments, and is given %d", len(f.Parameters), len(args))
		return marked
	}
	for i, arg := range args {
		parameter := cmp.Or(f.Variadic, &schema.Parameter{Type: cty.DynamicPseudoType})
		if i < len(f.Parameters) {
			parameter = &f.Parameters[i]
		}
		if arg.IsNull() && !parameter.AllowNull {
			c.Fail(p.Index(i), "may not be null")
		}
		args[i] = c.Typed(arg.WithMarks(marks), parameter.Type, p.Index(i))
	}
	return cty.TupleVal(args)
}
