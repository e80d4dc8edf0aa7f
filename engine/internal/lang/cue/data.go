package cue

import (
	"math/big"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// toOutline converts a value to data, leaving out whatever is marked.
func toOutline(v cty.Value) outline.Value {
	switch t := v.Type(); {
	case v.IsMarked():
		return outline.Value{Kind: outline.Secret}
	case t == cty.NilType || !v.IsKnown() || t.IsSetType() && !v.IsWhollyKnown():
		return outline.Value{Kind: outline.Unknown}
	case v.IsNull():
		return outline.Value{}
	case t == cty.String:
		return outline.Value{Kind: outline.String, Text: v.AsString()}
	case t == cty.Bool:
		return outline.Value{Kind: outline.Bool, Text: strconv.FormatBool(v.True())}
	case t == cty.Number:
		return outline.Value{Kind: outline.Number, Text: decimal(v.AsBigFloat())}
	}
	out := outline.Value{Kind: outline.List}
	if lang.IsKeyed(v.Type()) {
		out.Kind = outline.Struct
	}
	for key, item := range v.Elements() {
		out.Items = append(out.Items, toOutline(item))
		if out.Kind == outline.Struct {
			out.Keys = append(out.Keys, key.AsString())
		}
	}
	return out
}

func decimal(f *big.Float) string {
	if f.IsInt() {
		whole, _ := f.Int(nil)
		return whole.String()
	}
	return f.Text('f', -1)
}

// scalar converts a null, bool, number or string.
func scalar(v *outline.Value) cty.Value {
	switch v.Kind {
	case outline.Bool:
		return cty.BoolVal(v.Text == "true")
	case outline.String:
		return cty.StringVal(v.Text)
	case outline.Number:
		if small, err := strconv.ParseInt(v.Text, 10, 64); err == nil {
			return cty.NumberIntVal(small)
		}
		// Each digit takes less than four bits, and cty itself parses with 512.
		number, _, _ := big.ParseFloat(v.Text, 10, uint(max(512, 4*len(v.Text))), big.ToNearestEven)
		return cty.NumberVal(number)
	default:
		return cty.NullVal(cty.DynamicPseudoType)
	}
}
