package functions

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// No error that is worded here quotes an argument. cty takes the marks off before a function sees its arguments,
// so the function cannot tell whether it would be quoting a secret.

// define returns a function whose result has one type and is never null. Its body sees only known,
// unmarked arguments that are not null, although a collection may have elements that are unknown or null.
func define(result cty.Type, params []function.Parameter, body func([]cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params:       params,
		Type:         function.StaticReturnType(result),
		RefineResult: notNull,
		Impl:         func(args []cty.Value, _ cty.Type) (cty.Value, error) { return body(args) },
	})
}

// notNull says of an unknown result that it is not null, so that md5(unknown) != null is known to be true.
func notNull(b *cty.RefinementBuilder) *cty.RefinementBuilder { return b.NotNull() }

// neverNull adds that refinement to a library's function.
func neverNull(f function.Function) function.Function {
	return function.New(&function.Spec{
		Params:       f.Params(),
		VarParam:     f.VarParam(),
		Type:         f.ReturnTypeForValues,
		RefineResult: notNull,
		Impl:         func(args []cty.Value, _ cty.Type) (cty.Value, error) { return f.Call(args) },
	})
}

// stringParams returns parameters of those names that take strings.
func stringParams(names ...string) []function.Parameter {
	params := make([]function.Parameter, len(names))
	for i, name := range names {
		params[i] = function.Parameter{Name: name, Type: cty.String}
	}
	return params
}

// anyValue is a parameter that takes whatever it is given, and leaves the marks on it.
func anyValue(name string) function.Parameter {
	return function.Parameter{
		Name: name, Type: cty.DynamicPseudoType,
		AllowNull: true, AllowUnknown: true, AllowMarked: true, AllowDynamicType: true,
	}
}

// ofString makes a function from a string to a string.
func ofString(f func(string) (string, error)) function.Function {
	return define(cty.String, stringParams("str"), func(args []cty.Value) (cty.Value, error) {
		result, err := f(args[0].AsString())
		return cty.StringVal(result), err
	})
}

// ofBytes makes a function from a string to a string that cannot fail.
func ofBytes(f func([]byte) string) function.Function {
	return ofString(func(text string) (string, error) { return f([]byte(text)), nil })
}

// ofTwoStrings makes a function from two strings to a string.
func ofTwoStrings(f func(a, b string) (string, error)) function.Function {
	return define(cty.String, stringParams("first", "second"), func(args []cty.Value) (cty.Value, error) {
		result, err := f(args[0].AsString(), args[1].AsString())
		return cty.StringVal(result), err
	})
}

// stringList returns a list of strings, which has that type even when it is empty.
func stringList(texts []string) cty.Value {
	if len(texts) == 0 {
		return cty.ListValEmpty(cty.String)
	}
	elements := make([]cty.Value, len(texts))
	for i, text := range texts {
		elements[i] = cty.StringVal(text)
	}
	return cty.ListVal(elements)
}
