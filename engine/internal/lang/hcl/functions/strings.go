package functions

import (
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func stringTest(test func(text, part string) bool) function.Function {
	return define(cty.Bool, stringParams("str", "part"), func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	})
}

// startsWith can answer for an unknown string whose beginning is known:
// startswith("arn:aws:${unknown}", "arn:") is true.
var startsWith = define(
	cty.Bool,
	[]function.Parameter{{Name: "str", Type: cty.String, AllowUnknown: true}, {Name: "prefix", Type: cty.String}},
	func(args []cty.Value) (cty.Value, error) {
		text, prefix := args[0], args[1].AsString()
		if text.IsKnown() {
			return cty.BoolVal(strings.HasPrefix(text.AsString(), prefix)), nil
		}
		beginning := text.Range().StringPrefix()
		if len(beginning) < len(prefix) {
			return cty.UnknownVal(cty.Bool), nil
		}
		return cty.BoolVal(strings.HasPrefix(beginning, prefix)), nil
	},
)

// replace takes a substring between slashes as a regular expression: replace("a1", "/[0-9]/", "") is "a".
var replace = define(cty.String, stringParams("str", "substr", "replace"), func(args []cty.Value) (cty.Value, error) {
	text, old, replacement := args[0].AsString(), args[1].AsString(), args[2].AsString()
	isPattern := len(old) > 1 && strings.HasPrefix(old, "/") && strings.HasSuffix(old, "/")
	if !isPattern {
		return cty.StringVal(strings.ReplaceAll(text, old, replacement)), nil
	}
	pattern, err := regexp.Compile(old[1 : len(old)-1])
	if err != nil {
		return cty.NilVal, function.NewArgErrorf(1, "what stands between the slashes is no regular expression")
	}
	return cty.StringVal(pattern.ReplaceAllString(text, replacement)), nil
})
