package functions

import (
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func timeVal(t time.Time) cty.Value { return cty.StringVal(t.UTC().Format(time.RFC3339)) }

var timestamp = define(cty.String, nil, func([]cty.Value) (cty.Value, error) { return timeVal(time.Now()), nil })

func planTimestamp(planned time.Time) function.Function {
	return define(cty.String, nil, func([]cty.Value) (cty.Value, error) {
		if planned.IsZero() {
			return cty.UnknownVal(cty.String), nil
		}
		return timeVal(planned), nil
	})
}

var timeCompare = define(cty.Number, stringParams("a", "b"), func(args []cty.Value) (cty.Value, error) {
	var times []time.Time
	for i, arg := range args {
		parsed, err := time.Parse(time.RFC3339, arg.AsString())
		if err != nil {
			return cty.NilVal, function.NewArgErrorf(i,
				"this is not an RFC 3339 timestamp, such as 2024-05-01T12:00:00Z")
		}
		times = append(times, parsed)
	}
	return cty.NumberIntVal(int64(times[0].Compare(times[1]))), nil
})
