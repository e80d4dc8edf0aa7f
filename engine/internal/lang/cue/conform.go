package cue

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// checker makes the value of one node conform to its schema. Its own messages never hold a value.
type checker struct {
	addr     addr.Addr
	pos      fault.Position
	source   *outline.Value
	schema   *schema.Block
	secret   bool
	problems []fault.Diagnostic
}

// place is a path within a node, and what is allowed there.
type place struct {
	path []addr.Step
	// secret says that the path has entered a secret, whose keys it does not spell.
	secret bool
	// ephemeral says that the value is not stored.
	ephemeral bool
}

func at(name string) place { return place{}.field(name) }

func (p place) field(name string) place { return p.step(addr.Step{Label: name}) }
func (p place) index(i int) place       { return p.step(addr.Step{Index: i, IsIndex: true}) }

func (p place) step(step addr.Step) place {
	if !p.secret {
		p.path = append(slices.Clip(p.path), step)
	}
	return p
}

func (p place) within(marks cty.ValueMarks) place {
	p.secret = p.secret || len(marks) > 0
	return p
}

func (c *checker) fail(p place, format string, args ...any) {
	pos, v := c.pos, c.source
	for _, step := range p.path {
		var ok bool
		for v.Kind == outline.Guarded {
			v = &v.Items[len(v.Items)-1]
		}
		if v, ok = v.Step(step); !ok {
			break
		}
		if v.Pos.Line > 0 {
			pos = v.Pos
		}
	}
	c.problems = append(c.problems, outline.Diagnose(pos, c.addr, "%s: %s", outline.Append(c.addr, p.path...), fmt.Sprintf(format, args...)))
}

// invalid reports an error of CUE's, which may quote values, and so is withheld where one may be a secret.
func (c *checker) invalid(v *outline.Value, p place) {
	if v.Plain || !p.secret && !c.secret && !isSensitive(c.schema, p.path) {
		c.fail(p, "%s", v.Text)
	} else {
		c.fail(p, "does not evaluate; the reason is withheld because it involves a secret")
	}
	if d := &c.problems[len(c.problems)-1]; v.Pos.Line > 0 {
		d.File, d.Line, d.Column, d.Related = v.Pos.File, v.Pos.Line, v.Pos.Column, v.Related
	}
}

// isSensitive reports whether a path leads to, into or around an attribute that the schema calls secret.
func isSensitive(b *schema.Block, path []addr.Step) bool {
	within := func(name string, nested *schema.Nested) bool {
		if nested == nil || len(path) > 0 && path[0].Label != name {
			return false
		}
		skip := 2
		if nested.Nesting == schema.Single || nested.Nesting == schema.Group {
			skip = 1
		}
		return isSensitive(nested.Block, path[min(skip, len(path)):])
	}
	for name, a := range b.Attributes {
		if (a.Sensitive || a.WriteOnly) && (len(path) == 0 || path[0].Label == name) || within(name, a.Nested) {
			return true
		}
	}
	for name, nested := range b.Blocks {
		if within(name, nested) {
			return true
		}
	}
	return false
}

func (c *checker) mismatch(v cty.Value, want cty.Type, p place) {
	have, wanted := describe(v), describeType(want)
	if have == wanted {
		have, wanted = "a "+v.Type().FriendlyName(), "a "+want.FriendlyName()
	}
	hint := ""
	switch {
	case want == cty.String && v.Type().IsPrimitiveType():
		hint = `; write "\(...)" to make a string of it`
	case isSequence(want) && isKeyed(v.Type()):
		hint = "; write [{...}]"
	}
	c.fail(p, "must be %s, but is %s%s", wanted, have, hint)
}

func (c *checker) unknownField(name string, known map[string]cty.Type, p place) {
	if p.secret {
		c.fail(p, "has a field that is not allowed")
		return
	}
	c.fail(p.field(name), "field not allowed%s", outline.Suggest(name, slices.Collect(maps.Keys(known))))
}

// object conforms a value to a block. The marks of the whole go to the attributes that are set.
func (c *checker) object(v cty.Value, b *schema.Block, p place) cty.Value {
	v, marks := v.Unmark()
	t := b.ImpliedType()
	if v.IsNull() || !compatible(v.Type(), t) {
		c.mismatch(v, t, p)
		return cty.UnknownVal(t)
	}
	var set map[string]cty.Value
	if v.IsKnown() {
		set = v.AsValueMap()
	}
	for name := range set {
		if !t.HasAttribute(name) {
			c.unknownField(name, t.AttributeTypes(), p.within(marks))
		}
	}
	before := len(c.problems)
	out := make(map[string]cty.Value, len(t.AttributeTypes()))
	for name, a := range b.Attributes {
		value, isSet := set[name]
		switch {
		case isSet:
			out[name] = c.attribute(value.WithMarks(marks), a, p.field(name))
		case !v.IsKnown() && (a.Required || a.Optional):
			out[name] = c.attribute(cty.DynamicVal.WithMarks(marks), a, p.field(name))
		default:
			// A field that is not allowed is most likely this one, misspelt.
			if out[name] = cty.NullVal(t.AttributeType(name)); a.Required && before == 0 {
				c.fail(p.field(name), "is required, and is not set")
			}
		}
	}
	for name, nested := range b.Blocks {
		value, isSet := set[name]
		if !v.IsKnown() {
			value = cty.DynamicVal
		} else if !isSet {
			value = cty.NullVal(cty.DynamicPseudoType)
		}
		if isSet || !v.IsKnown() {
			value = value.WithMarks(marks)
		}
		out[name] = c.block(value, nested, p.field(name))
	}
	slices.SortFunc(c.problems, compareMessages)
	return cty.ObjectVal(out)
}

func (c *checker) attribute(v cty.Value, a *schema.Attribute, p place) cty.Value {
	p.ephemeral = p.ephemeral || a.WriteOnly
	switch {
	case v.IsNull() && a.Required:
		c.fail(p, "is required, and may not be null")
	case !v.IsNull() && !a.Required && !a.Optional:
		c.fail(p, "is computed by the provider, and cannot be set")
	}
	if a.Nested == nil || v.IsNull() {
		c.keepEphemeral(v, true, p)
		return c.typed(v, a.ImpliedType(), p)
	}
	return c.nested(v, a.Nested, a.ImpliedType(), p)
}

func (c *checker) keepEphemeral(v cty.Value, deep bool, p place) {
	if !p.ephemeral && (v.HasMark(values.Ephemeral) || deep && v.HasMarkDeep(values.Ephemeral)) {
		c.fail(p, "reads an ephemeral value, which may not be stored; it can flow only into "+
			"provider configuration, write-only attributes, function calls and other ephemerals")
	}
}

func (c *checker) block(v cty.Value, n *schema.Nested, p place) cty.Value {
	if !v.IsNull() {
		return c.nested(v, n, n.BlockType(), p)
	}
	if c.keepEphemeral(v, false, p); n.MinItems > 0 {
		c.fail(p, "is required, and is not set")
	}
	return n.AbsentBlock().WithMarks(v.Marks())
}

// nested conforms a value that is not null to a block or a nested attribute of type t.
func (c *checker) nested(marked cty.Value, n *schema.Nested, t cty.Type, p place) cty.Value {
	c.keepEphemeral(marked, false, p)
	v, marks := marked.Unmark()
	shape := map[schema.Nesting]cty.Type{schema.List: cty.EmptyTuple, schema.Set: cty.EmptyTuple}[n.Nesting]
	if shape == cty.NilType {
		shape = cty.EmptyObject
	}
	switch {
	case !compatible(v.Type(), shape):
		c.mismatch(v, shape, p)
		return cty.UnknownVal(t)
	case !v.IsKnown():
		return cty.UnknownVal(t).WithMarks(marks)
	case n.Nesting == schema.Single || n.Nesting == schema.Group:
		return c.object(v, n.Block, p.within(marks)).WithMarks(marks)
	}
	if count := v.LengthInt(); count < n.MinItems {
		c.fail(p, "needs at least %d, and has %d", n.MinItems, count)
	} else if n.MaxItems > 0 && count > n.MaxItems && (n.Nesting != schema.Set || v.IsWhollyKnown()) {
		c.fail(p, "takes at most %d, and has %d", n.MaxItems, count)
	}
	return c.collect(v, t, p.within(marks), func(item cty.Value, p place) cty.Value { return c.object(item, n.Block, p) }).WithMarks(marks)
}

// typed conforms a value to a type.
func (c *checker) typed(marked cty.Value, t cty.Type, p place) cty.Value {
	if t == cty.DynamicPseudoType || marked.Type().Equals(t) {
		return marked
	}
	v, marks := marked.Unmark()
	switch {
	case v.IsNull():
		v = cty.NullVal(t)
	case !compatible(v.Type(), t) && !isEmptyLike(v, t):
		c.mismatch(v, t, p)
		v = cty.UnknownVal(t)
	case !v.IsKnown():
		v = cty.UnknownVal(t)
	case t.IsObjectType():
		v = c.record(v, t, p.within(marks))
	case t.IsTupleType():
		v = c.tuple(v, t.TupleElementTypes(), p.within(marks))
	default:
		v = c.collect(v, t, p.within(marks), func(item cty.Value, p place) cty.Value { return c.typed(item, t.ElementType(), p) })
	}
	return v.WithMarks(marks)
}

func (c *checker) record(v cty.Value, t cty.Type, p place) cty.Value {
	out := map[string]cty.Value{}
	for name, inner := range t.AttributeTypes() {
		out[name] = cty.NullVal(inner)
	}
	for key, item := range v.Elements() {
		if name := key.AsString(); t.HasAttribute(name) {
			out[name] = c.typed(item, t.AttributeType(name), p.field(name))
		} else {
			c.unknownField(name, t.AttributeTypes(), p)
		}
	}
	return cty.ObjectVal(out)
}

func (c *checker) tuple(v cty.Value, types []cty.Type, p place) cty.Value {
	items := v.AsValueSlice()
	if len(items) != len(types) {
		c.fail(p, "must have %d elements, and has %d", len(types), len(items))
		return cty.UnknownVal(cty.Tuple(types))
	}
	for i, item := range items {
		items[i] = c.typed(item, types[i], p.index(i))
	}
	return cty.TupleVal(items)
}

// collect makes a list, set or map of type t from the conformed elements of v. If t is dynamic they may differ in type.
func (c *checker) collect(v cty.Value, t cty.Type, p place, conform func(cty.Value, place) cty.Value) cty.Value {
	var items []cty.Value
	fields := map[string]cty.Value{}
	for key, item := range v.Elements() {
		if isKeyed(v.Type()) {
			fields[key.AsString()] = conform(item, p.field(key.AsString()))
		} else {
			items = append(items, conform(item, p.index(len(items))))
		}
	}
	loose := cty.TupleVal(items)
	if isKeyed(v.Type()) {
		loose = cty.ObjectVal(fields)
	}
	switch {
	case t == cty.DynamicPseudoType:
		return loose
	case len(items) > 0 && t.IsListType() && !t.HasDynamicTypes():
		return cty.ListVal(items)
	case len(fields) > 0 && !t.HasDynamicTypes():
		return cty.MapVal(fields)
	}
	out, err := convert.Convert(loose, t)
	if err != nil {
		c.fail(p, "all its elements must be of one type")
		return cty.UnknownVal(t)
	}
	return out
}

// isEmptyLike reports whether v is an empty collection that can stand for one of type t.
func isEmptyLike(v cty.Value, t cty.Type) bool {
	return v.IsKnown() && v.Type().IsCollectionType() && v.LengthInt() == 0 && isKeyed(v.Type()) == isKeyed(t) && !t.IsPrimitiveType()
}

func compareMessages(a, b fault.Diagnostic) int { return cmp.Compare(a.Message, b.Message) }
