package lang

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
)

func (c *Checker) unknownField(name string, known map[string]cty.Type, p Place) {
	if p.Secret {
		c.Fail(p, "has a field that is not allowed")
		return
	}
	c.Fail(p.Field(name), "field not allowed%s", DidYouMean(name, slices.Collect(maps.Keys(known))))
}

// Object conforms a value to a block. The marks of the whole go to the attributes that are set.
func (c *Checker) Object(v cty.Value, b *schema.Block, p Place) cty.Value {
	v, marks := v.Unmark()
	t := b.ImpliedType()
	if v.IsNull() || !Compatible(v.Type(), t) {
		c.Mismatch(v, t, p)
		return cty.UnknownVal(t)
	}
	var set map[string]cty.Value
	if v.IsKnown() {
		set = v.AsValueMap()
	}
	for name := range set {
		if !t.HasAttribute(name) {
			c.unknownField(name, t.AttributeTypes(), p.Within(marks))
		}
	}
	before := len(c.Problems)
	out := make(map[string]cty.Value, len(t.AttributeTypes()))
	for name, a := range b.Attributes {
		value, isSet := set[name]
		switch {
		case isSet:
			out[name] = c.attribute(value.WithMarks(marks), a, p.Field(name))
		case !v.IsKnown() && (a.Required || a.Optional):
			out[name] = c.attribute(cty.DynamicVal.WithMarks(marks), a, p.Field(name))
		default:
			out[name] = cty.NullVal(t.AttributeType(name))
			// A field that is not allowed is most likely this one, misspelt.
			if a.Required && before == 0 {
				c.Fail(p.Field(name), "is required, and is not set")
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
		out[name] = c.block(value, nested, p.Field(name))
	}
	slices.SortFunc(c.Problems, compareMessages)
	return cty.ObjectVal(out)
}

func (c *Checker) attribute(v cty.Value, a *schema.Attribute, p Place) cty.Value {
	p.Ephemeral = p.Ephemeral || a.WriteOnly
	switch {
	case v.IsNull() && a.Required:
		c.Fail(p, "is required, and may not be null")
	case !v.IsNull() && !a.Required && !a.Optional:
		c.Fail(p, "is computed by the provider, and cannot be set")
	}
	if a.Nested == nil || v.IsNull() {
		c.keepEphemeral(v, true, p)
		return c.Typed(v, a.ImpliedType(), p)
	}
	return c.nested(v, a.Nested, a.ImpliedType(), p)
}

func (c *Checker) keepEphemeral(v cty.Value, deep bool, p Place) {
	if !p.Ephemeral && (v.HasMark(values.Ephemeral) || deep && v.HasMarkDeep(values.Ephemeral)) {
		c.Fail(p, "reads an ephemeral value, which may not be stored; it can flow only into "+
			"provider configuration, write-only attributes, function calls and other ephemerals")
	}
}

func (c *Checker) block(v cty.Value, n *schema.Nested, p Place) cty.Value {
	if !v.IsNull() {
		return c.nested(v, n, n.BlockType(), p)
	}
	c.keepEphemeral(v, false, p)
	if n.MinItems > 0 {
		c.Fail(p, "is required, and is not set")
	}
	return n.AbsentBlock().WithMarks(v.Marks())
}

// nested conforms a value that is not null to a block or a nested attribute of type t.
func (c *Checker) nested(marked cty.Value, n *schema.Nested, t cty.Type, p Place) cty.Value {
	c.keepEphemeral(marked, false, p)
	v, marks := marked.Unmark()
	shape := cty.EmptyObject
	if n.Nesting == schema.List || n.Nesting == schema.Set {
		shape = cty.EmptyTuple
	}
	switch {
	case !Compatible(v.Type(), shape):
		c.Mismatch(v, shape, p)
		return cty.UnknownVal(t)
	case !v.IsKnown():
		return cty.UnknownVal(t).WithMarks(marks)
	case n.Nesting == schema.Single || n.Nesting == schema.Group:
		return c.Object(v, n.Block, p.Within(marks)).WithMarks(marks)
	}
	if count := v.LengthInt(); count < n.MinItems {
		c.Fail(p, "needs at least %d, and has %d", n.MinItems, count)
	} else if n.MaxItems > 0 && count > n.MaxItems && (n.Nesting != schema.Set || v.IsWhollyKnown()) {
		c.Fail(p, "takes at most %d, and has %d", n.MaxItems, count)
	}
	conform := func(item cty.Value, p Place) cty.Value { return c.Object(item, n.Block, p) }
	return c.collect(v, t, p.Within(marks), conform).WithMarks(marks)
}

// Typed conforms a value to a type.
func (c *Checker) Typed(marked cty.Value, t cty.Type, p Place) cty.Value {
	if t == cty.DynamicPseudoType || marked.Type().Equals(t) {
		return marked
	}
	v, marks := marked.Unmark()
	switch {
	case v.IsNull():
		v = cty.NullVal(t)
	case !Compatible(v.Type(), t) && !isEmptyLike(v, t):
		c.Mismatch(v, t, p)
		v = cty.UnknownVal(t)
	case !v.IsKnown():
		v = cty.UnknownVal(t)
	case t.IsObjectType():
		v = c.record(v, t, p.Within(marks))
	case t.IsTupleType():
		v = c.tuple(v, t.TupleElementTypes(), p.Within(marks))
	default:
		conform := func(item cty.Value, p Place) cty.Value { return c.Typed(item, t.ElementType(), p) }
		v = c.collect(v, t, p.Within(marks), conform)
	}
	return v.WithMarks(marks)
}

func (c *Checker) record(v cty.Value, t cty.Type, p Place) cty.Value {
	out := map[string]cty.Value{}
	for name, inner := range t.AttributeTypes() {
		out[name] = cty.NullVal(inner)
	}
	for key, item := range v.Elements() {
		if name := key.AsString(); t.HasAttribute(name) {
			out[name] = c.Typed(item, t.AttributeType(name), p.Field(name))
		} else {
			c.unknownField(name, t.AttributeTypes(), p)
		}
	}
	return cty.ObjectVal(out)
}

func (c *Checker) tuple(v cty.Value, types []cty.Type, p Place) cty.Value {
	items := v.AsValueSlice()
	if len(items) != len(types) {
		c.Fail(p, "must have %d elements, and has %d", len(types), len(items))
		return cty.UnknownVal(cty.Tuple(types))
	}
	for i, item := range items {
		items[i] = c.Typed(item, types[i], p.Index(i))
	}
	return cty.TupleVal(items)
}

// collect makes a list, set or map of type t from the conformed elements of v.
// If t is dynamic they may differ in type.
func (c *Checker) collect(v cty.Value, t cty.Type, p Place, conform func(cty.Value, Place) cty.Value) cty.Value {
	var items []cty.Value
	fields := map[string]cty.Value{}
	for key, item := range v.Elements() {
		if IsKeyed(v.Type()) {
			fields[key.AsString()] = conform(item, p.Field(key.AsString()))
		} else {
			items = append(items, conform(item, p.Index(len(items))))
		}
	}
	loose := cty.TupleVal(items)
	if IsKeyed(v.Type()) {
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
		c.Fail(p, "all its elements must be of one type")
		return cty.UnknownVal(t)
	}
	return out
}

// isEmptyLike reports whether v is an empty collection that can stand for one of type t.
func isEmptyLike(v cty.Value, t cty.Type) bool {
	empty := v.IsKnown() && v.Type().IsCollectionType() && v.LengthInt() == 0
	return empty && IsKeyed(v.Type()) == IsKeyed(t) && !t.IsPrimitiveType()
}

func compareMessages(a, b fault.Diagnostic) int { return cmp.Compare(a.Message, b.Message) }

// Compatible reports whether some value of one type conforms to the other. It converts no scalar.
func Compatible(have, want cty.Type) bool {
	switch {
	case have == cty.DynamicPseudoType || want == cty.DynamicPseudoType:
		return true
	case have.IsCollectionType() && want.IsCollectionType():
		return IsKeyed(have) == IsKeyed(want) && Compatible(have.ElementType(), want.ElementType())
	case want.IsPrimitiveType():
		return have == want
	}
	return IsKeyed(have) && IsKeyed(want) || IsSequence(have) && IsSequence(want)
}

// IsKeyed reports whether a type is an object or a map.
func IsKeyed(t cty.Type) bool { return t.IsObjectType() || t.IsMapType() }

// IsSequence reports whether a type is a tuple, a list or a set.
func IsSequence(t cty.Type) bool { return t.IsTupleType() || t.IsListType() || t.IsSetType() }
