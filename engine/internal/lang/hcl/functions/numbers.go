package functions

import (
	"math/big"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"github.com/zclconf/go-cty/cty/gocty"
)

// wholeNumber reads the argument at that position.
func wholeNumber(args []cty.Value, position int) (*big.Int, error) {
	var number *big.Int
	if err := gocty.FromCtyValue(args[position], &number); err != nil {
		return nil, function.NewArgError(position, err)
	}
	return number, nil
}

// signum takes only a whole number, as OpenTofu's does.
var signum = define(
	cty.Number,
	[]function.Parameter{{Name: "num", Type: cty.Number}},
	func(args []cty.Value) (cty.Value, error) {
		number, err := wholeNumber(args, 0)
		if err != nil {
			return cty.NilVal, err
		}
		return cty.NumberIntVal(int64(number.Sign())), nil
	},
)

var sum = define(
	cty.Number,
	[]function.Parameter{{Name: "list", Type: cty.DynamicPseudoType}},
	func(args []cty.Value) (cty.Value, error) {
		list := args[0]
		if !isSequence(list.Type()) || list.LengthInt() == 0 {
			return cty.NilVal, function.NewArgErrorf(0, "this must be a list, set or tuple with at least one number")
		}
		if !list.IsWhollyKnown() {
			return cty.UnknownVal(cty.Number), nil
		}
		total := cty.Zero
		for _, element := range list.Elements() {
			number, err := convert.Convert(element, cty.Number)
			if err != nil || number.IsNull() {
				return cty.NilVal, function.NewArgErrorf(0, "every element must be a number")
			}
			total, err = stdlib.Add(total, number)
			if err != nil {
				return cty.NilVal, err
			}
		}
		return total, nil
	},
)
