package functions

import (
	"errors"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

// lookup differs from the library's: its default may be null or left out, and an unknown
// element does not make the others unknown. lookup({a = 1, b = unknown}, "a", null) is 1.
var lookup = function.New(&function.Spec{
	Params: []function.Parameter{
		{Name: "map", Type: cty.DynamicPseudoType, AllowMarked: true},
		{Name: "key", Type: cty.String, AllowMarked: true},
	},
	VarParam: new(anyValue("default")),
	Type:     lookupType,
	Impl: func(args []cty.Value, result cty.Type) (cty.Value, error) {
		entries, mapMarks := args[0].Unmark()
		key, keyMarks := args[1].Unmark()
		found, ok := entry(entries, key)
		if ok {
			return found.WithMarks(mapMarks, keyMarks), nil
		}
		if len(args) < 3 {
			return cty.NilVal, errNoSuchKey
		}
		fallback, err := convert.Convert(args[2], result)
		if err != nil {
			return cty.NilVal, function.NewArgError(2, err)
		}
		return fallback.WithMarks(mapMarks, keyMarks), nil
	},
})

var errNoSuchKey = function.NewArgErrorf(1, "the map has no such key, and no default is given")

func lookupType(args []cty.Value) (cty.Type, error) {
	if len(args) > 3 {
		return cty.NilType, errors.New("lookup takes two or three arguments")
	}
	hasDefault := len(args) == 3
	key, _ := args[1].Unmark()
	switch t := args[0].Type(); {
	case t.IsMapType():
		if hasDefault && !converts(args[2], t.ElementType()) {
			return cty.NilType, function.NewArgErrorf(2, "the default must have the type of the map's elements")
		}
		return t.ElementType(), nil
	case !t.IsObjectType():
		return cty.NilType, function.NewArgErrorf(0, "this must be a map or an object")
	case !key.IsKnown():
		return cty.DynamicPseudoType, nil
	case t.HasAttribute(key.AsString()):
		return t.AttributeType(key.AsString()), nil
	case hasDefault:
		return args[2].Type(), nil
	}
	return cty.NilType, errNoSuchKey
}

func converts(v cty.Value, to cty.Type) bool {
	_, err := convert.Convert(v, to)
	return err == nil
}

// entry returns what a map or object holds under a key.
func entry(entries, key cty.Value) (cty.Value, bool) {
	t := entries.Type()
	switch {
	case t.IsObjectType() && t.HasAttribute(key.AsString()):
		return entries.GetAttr(key.AsString()), true
	case t.IsMapType() && entries.HasIndex(key).True():
		return entries.Index(key), true
	}
	return cty.NilVal, false
}

var mapOfLists = cty.Map(cty.List(cty.String))

// transpose swaps keys and values: {a = ["1", "2"], b = ["2"]} gives {"1" = ["a"], "2" = ["a", "b"]}.
var transpose = define(
	mapOfLists,
	[]function.Parameter{{Name: "values", Type: mapOfLists}},
	func(args []cty.Value) (cty.Value, error) {
		if !args[0].IsWhollyKnown() {
			return cty.UnknownVal(mapOfLists), nil
		}
		keysOf := map[string][]string{}
		for key, list := range args[0].Elements() {
			if list.IsNull() {
				return cty.NilVal, function.NewArgErrorf(0, "no list may be null")
			}
			for _, element := range list.Elements() {
				if element.IsNull() {
					return cty.NilVal, function.NewArgErrorf(0, "no list may hold null")
				}
				keysOf[element.AsString()] = append(keysOf[element.AsString()], key.AsString())
			}
		}
		if len(keysOf) == 0 {
			return cty.MapValEmpty(mapOfLists.ElementType()), nil
		}
		swapped := map[string]cty.Value{}
		for element, keys := range keysOf {
			swapped[element] = stringList(keys)
		}
		return cty.MapVal(swapped), nil
	},
)
