package objchange

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

// present reports whether v has parts to look at.
func present(v cty.Value) bool { return v.IsKnown() && !v.IsNull() }

func isSingle(n *schema.Nested) bool { return n.Nesting == schema.Single || n.Nesting == schema.Group }

func isKeyed(t cty.Type) bool { return t.IsMapType() || t.IsObjectType() }

func isOrdered(t cty.Type) bool { return t.IsListType() || t.IsTupleType() }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// attribute returns an attribute of an object that may itself be null or unknown.
func attribute(object cty.Value, name string, t cty.Type) cty.Value {
	switch {
	case !object.IsKnown():
		return cty.UnknownVal(t)
	case object.IsNull():
		return cty.NullVal(t)
	}
	return object.GetAttr(name)
}

// element returns the part of v under a name or index, if it has one. No key leads into a set.
func element(v, key cty.Value) (cty.Value, bool) {
	if !present(v) || !present(key) {
		return cty.NilVal, false
	}
	switch t := v.Type(); {
	case t.IsObjectType() && key.Type() == cty.String && t.HasAttribute(key.AsString()):
		return v.GetAttr(key.AsString()), true
	case (t.IsMapType() || isOrdered(t)) && v.HasIndex(key).True():
		return v.Index(key), true
	}
	return cty.NilVal, false
}

// counterpart is element, with null standing for an absent one.
func counterpart(v, key cty.Value) cty.Value {
	if found, ok := element(v, key); ok {
		return found
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// mapObjects rebuilds the value of a nested block or attribute from what change returns for each
// object that is present in it. The key is null for a single object. Marks stay where they are.
func mapObjects(n *schema.Nested, v cty.Value, change func(key, object cty.Value) cty.Value) cty.Value {
	visit := func(key, object cty.Value) cty.Value {
		plain, marks := object.Unmark()
		if !present(plain) {
			return object
		}
		return change(key, plain).WithMarks(marks)
	}
	if isSingle(n) {
		return visit(cty.NullVal(cty.String), v)
	}
	plain, marks := v.Unmark()
	if !present(plain) || !plain.CanIterateElements() || plain.LengthInt() == 0 {
		return v
	}
	if isKeyed(plain.Type()) {
		elements := plain.AsValueMap()
		for key, object := range elements {
			elements[key] = visit(cty.StringVal(key), object)
		}
		return keyedLike(plain, elements).WithMarks(marks)
	}
	elements := plain.AsValueSlice()
	for i, object := range elements {
		elements[i] = visit(cty.NumberIntVal(int64(i)), object)
	}
	return sequenceLike(plain, elements).WithMarks(marks)
}

// keyedLike builds the same kind of value as model, or an object if the elements differ in type.
func keyedLike(model cty.Value, elements map[string]cty.Value) cty.Value {
	switch {
	case model.Type().IsMapType() && len(elements) == 0:
		return cty.MapValEmpty(model.Type().ElementType())
	case model.Type().IsMapType() && cty.CanMapVal(elements):
		return cty.MapVal(elements)
	}
	return cty.ObjectVal(elements)
}

// sequenceLike builds the same kind of value as model from one or more elements, or a tuple if they differ in type.
func sequenceLike(model cty.Value, elements []cty.Value) cty.Value {
	switch {
	case model.Type().IsListType() && cty.CanListVal(elements):
		return cty.ListVal(elements)
	case model.Type().IsSetType() && cty.CanSetVal(elements):
		return cty.SetVal(elements)
	}
	return cty.TupleVal(elements)
}

// mapAttributes rebuilds v, which may be marked, from what change returns for each attribute at any depth,
// innermost first.
func mapAttributes(block *schema.Block, v cty.Value, change func(*schema.Attribute, cty.Value) cty.Value) cty.Value {
	plain, marks := v.Unmark()
	if !present(plain) || plain.LengthInt() == 0 {
		return v
	}
	descend := func(n *schema.Nested, v cty.Value) cty.Value {
		return mapObjects(n, v, func(_, object cty.Value) cty.Value { return mapAttributes(n.Block, object, change) })
	}
	attrs := plain.AsValueMap()
	for name, value := range attrs {
		if nested := nestedAt(block, name); nested != nil {
			value = descend(nested, value)
		}
		if a := block.Attributes[name]; a != nil {
			value = change(a, value)
		}
		attrs[name] = value
	}
	return cty.ObjectVal(attrs).WithMarks(marks)
}

// nestedAt returns the shape of the nested block or nested attribute with that name, or nil.
func nestedAt(block *schema.Block, name string) *schema.Nested {
	if a := block.Attributes[name]; a != nil {
		return a.Nested
	}
	return block.Blocks[name]
}
