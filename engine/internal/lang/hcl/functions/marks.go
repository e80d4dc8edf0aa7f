package functions

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/engine/internal/model/values"
)

// keepingType makes a function of any one value, whose result has that value's type.
func keepingType(f func(cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{anyValue("value")},
		Type:   func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return f(args[0]) },
	})
}

var sensitive = keepingType(func(v cty.Value) (cty.Value, error) { return v.Mark(values.Sensitive), nil })

// nonSensitive lifts the mark of the value itself, not those of its elements. An ephemeral value stays a secret.
var nonSensitive = keepingType(func(v cty.Value) (cty.Value, error) {
	if v.HasMark(values.Ephemeral) {
		return v, nil
	}
	plain, marks := v.Unmark()
	delete(marks, values.Sensitive)
	return plain.WithMarks(marks), nil
})

var ephemeralAsNull = keepingType(func(v cty.Value) (cty.Value, error) {
	return cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if part.HasMark(values.Ephemeral) {
			return cty.NullVal(part.Type()), nil
		}
		return part, nil
	})
})

// isSensitive is unknown for an unknown value, which may yet turn out to be a secret.
var isSensitive = function.New(&function.Spec{
	Params: []function.Parameter{anyValue("value")},
	Type:   function.StaticReturnType(cty.Bool),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if !args[0].IsKnown() {
			return cty.UnknownVal(cty.Bool), nil
		}
		return cty.BoolVal(args[0].HasMark(values.Sensitive)), nil
	},
})

// discreet wraps a function whose errors quote its arguments, as jsondecode's do.
// When an argument holds a secret, the error says only which argument is at fault.
func discreet(f function.Function) function.Function {
	params := f.Params()
	for i := range params {
		params[i].AllowMarked = true
		params[i].AllowUnknown = true
		params[i].AllowDynamicType = true
	}
	rest := f.VarParam()
	if rest != nil {
		rest.AllowMarked = true
		rest.AllowUnknown = true
		rest.AllowDynamicType = true
	}
	return function.New(&function.Spec{
		Params:   params,
		VarParam: rest,
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			result, err := f.Call(args)
			if err == nil || !slices.ContainsFunc(args, cty.Value.ContainsMarked) {
				return result, err
			}
			if mistake, ok := errors.AsType[*TemplateError](err); ok {
				return cty.NilVal, &TemplateError{errAboutSecret, mistake.Place}
			}
			if at, ok := errors.AsType[function.ArgError](err); ok {
				return cty.NilVal, function.NewArgError(at.Index, errAboutSecret)
			}
			return cty.NilVal, errAboutSecret
		},
	})
}

var errAboutSecret = errors.New("it is not valid here. The reason is not shown, since it could quote a sensitive value")

// convertTo makes tolist and its like. Unlike the library's, they leave each mark where it is:
// in tolist([secret, "b"]) only the first element is a secret.
func convertTo(want cty.Type) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{anyValue("v")},
		Type:   function.StaticReturnType(want),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			converted, err := convert.Convert(args[0], want)
			if err != nil {
				return cty.NilVal, function.NewArgErrorf(0, "this %s cannot be converted to %s",
					args[0].Type().FriendlyName(), want.FriendlyNameForConstraint())
			}
			if !converted.IsKnown() {
				// OpenTofu forgets here what it knew of an unknown value, such as that it is not null.
				return cty.UnknownVal(converted.Type()).WithSameMarks(converted), nil
			}
			return converted, nil
		},
	})
}
