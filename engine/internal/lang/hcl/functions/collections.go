package functions

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func isSequence(t cty.Type) bool { return t.IsListType() || t.IsSetType() || t.IsTupleType() }

// length also counts a string's characters and an object's attributes.
// The count is a secret only if the whole value is: length([secret]) is a plain 1.
var length = define(
	cty.Number,
	[]function.Parameter{
		{Name: "value", Type: cty.DynamicPseudoType, AllowUnknown: true, AllowMarked: true, AllowDynamicType: true},
	},
	func(args []cty.Value) (cty.Value, error) {
		v, marks := args[0].Unmark()
		count, err := lengthOf(v)
		if err != nil {
			return cty.NilVal, err
		}
		return count.WithMarks(marks), nil
	},
)

func lengthOf(v cty.Value) (cty.Value, error) {
	switch t := v.Type(); {
	case t == cty.DynamicPseudoType:
		return cty.UnknownVal(cty.Number), nil
	case t == cty.String:
		return stdlib.Strlen(v)
	case t.IsObjectType():
		return cty.NumberIntVal(int64(len(t.AttributeTypes()))), nil
	case t.IsCollectionType() || t.IsTupleType():
		return v.Length(), nil
	}
	return cty.NilVal, function.NewArgErrorf(0, "only a string, a collection or an object has a length")
}

var boolList = []function.Parameter{{Name: "list", Type: cty.List(cty.Bool)}}

// allTrue stops at the first element that is not true: alltrue([unknown, false]) is unknown.
var allTrue = define(cty.Bool, boolList, func(args []cty.Value) (cty.Value, error) {
	for _, element := range args[0].Elements() {
		if !element.IsKnown() {
			return cty.UnknownVal(cty.Bool), nil
		}
		if element.IsNull() || element.False() {
			return cty.False, nil
		}
	}
	return cty.True, nil
})

var anyTrue = define(cty.Bool, boolList, func(args []cty.Value) (cty.Value, error) {
	result := cty.False
	for _, element := range args[0].Elements() {
		if !element.IsKnown() {
			result = cty.UnknownVal(cty.Bool)
		} else if !element.IsNull() && element.True() {
			return cty.True, nil
		}
	}
	return result, nil
})

// contains refuses to look for null, which the library's would do.
var contains = function.New(&function.Spec{
	Params: []function.Parameter{
		{Name: "list", Type: cty.DynamicPseudoType}, {Name: "value", Type: cty.DynamicPseudoType},
	},
	Type:         function.StaticReturnType(cty.Bool),
	RefineResult: notNull,
	Impl:         func(args []cty.Value, _ cty.Type) (cty.Value, error) { return stdlib.ContainsFunc.Call(args) },
})

// index finds where a value first stands in a list. The library's function of that name takes an element out.
var index = function.New(&function.Spec{
	Params: []function.Parameter{
		{Name: "list", Type: cty.DynamicPseudoType}, {Name: "value", Type: cty.DynamicPseudoType},
	},
	Type:         function.StaticReturnType(cty.Number),
	RefineResult: notNull,
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		list, wanted := args[0], args[1]
		if !list.Type().IsListType() && !list.Type().IsTupleType() {
			return cty.NilVal, function.NewArgErrorf(0, "this must be a list or a tuple")
		}
		for position, element := range list.Elements() {
			equal := element.Equals(wanted)
			if !equal.IsKnown() {
				return cty.UnknownVal(cty.Number), nil
			}
			if equal.True() {
				return position, nil
			}
		}
		return cty.NilVal, errors.New("the list does not hold this value")
	},
})

// one gives the only element of a sequence, or null for an empty one.
var one = function.New(&function.Spec{
	Params: []function.Parameter{{Name: "list", Type: cty.DynamicPseudoType}},
	Type: func(args []cty.Value) (cty.Type, error) {
		switch t := args[0].Type(); {
		case t.IsListType() || t.IsSetType():
			return t.ElementType(), nil
		case t.IsTupleType() && t.Length() == 0:
			return cty.DynamicPseudoType, nil
		case t.IsTupleType() && t.Length() == 1:
			return t.TupleElementType(0), nil
		}
		return cty.NilType, errNotOne
	},
	Impl: func(args []cty.Value, result cty.Type) (cty.Value, error) {
		// Two unknown members of a set may turn out to be one.
		if !args[0].Length().IsKnown() {
			return cty.UnknownVal(result), nil
		}
		switch elements := args[0].AsValueSlice(); len(elements) {
		case 0:
			return cty.NullVal(result), nil
		case 1:
			return elements[0], nil
		}
		return cty.NilVal, errNotOne
	},
})

var errNotOne = function.NewArgErrorf(0, "this must be a list, set or tuple with at most one element")

var anyList = cty.List(cty.DynamicPseudoType)

// matchKeys keeps the values whose keys are wanted: matchkeys(["a", "b"], [1, 2], [2]) is ["b"].
var matchKeys = function.New(&function.Spec{
	Params: []function.Parameter{
		{Name: "values", Type: anyList}, {Name: "keys", Type: anyList}, {Name: "searchset", Type: anyList},
	},
	Type: func(args []cty.Value) (cty.Type, error) {
		_, err := commonType(args[1], args[2])
		return args[0].Type(), err
	},
	RefineResult: notNull,
	Impl: func(args []cty.Value, result cty.Type) (cty.Value, error) {
		if args[0].LengthInt() != args[1].LengthInt() {
			return cty.NilVal, errors.New("there must be as many keys as values")
		}
		if args[2].LengthInt() == 0 {
			return cty.ListValEmpty(result.ElementType()), nil
		}
		// OpenTofu takes an unknown key for one that does not match, and may then answer otherwise at apply.
		if !args[0].IsWhollyKnown() || !args[1].IsWhollyKnown() || !args[2].IsWhollyKnown() {
			return cty.UnknownVal(result), nil
		}
		return matching(args[0], args[1], args[2])
	},
})

func commonType(keys, wanted cty.Value) (cty.Type, error) {
	common, _ := convert.UnifyUnsafe([]cty.Type{keys.Type(), wanted.Type()})
	if common == cty.NilType {
		return cty.NilType, errors.New("keys and searchset must have elements of one type")
	}
	return common, nil
}

func matching(list, keys, wanted cty.Value) (cty.Value, error) {
	common, err := commonType(keys, wanted)
	if err != nil {
		return cty.NilVal, err
	}
	keys, err = convert.Convert(keys, common)
	if err != nil {
		return cty.NilVal, err
	}
	wanted, err = convert.Convert(wanted, common)
	if err != nil {
		return cty.NilVal, err
	}
	wantedKeys := wanted.AsValueSlice()
	var kept []cty.Value
	for position, key := range keys.Elements() {
		if slices.ContainsFunc(wantedKeys, func(other cty.Value) bool { return key.Equals(other).True() }) {
			kept = append(kept, list.Index(position))
		}
	}
	if len(kept) == 0 {
		return cty.ListValEmpty(list.Type().ElementType()), nil
	}
	return cty.ListVal(kept), nil
}
