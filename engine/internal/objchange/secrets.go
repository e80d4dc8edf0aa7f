package objchange

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/schema"
	"github.com/plangate/plangate/engine/internal/values"
)

// NullWriteOnly returns v with every write-only attribute null and unmarked. Other marks stay.
func NullWriteOnly(block *schema.Block, v cty.Value) cty.Value {
	return mapAttributes(block, v, func(a *schema.Attribute, v cty.Value) cty.Value {
		if a.WriteOnly {
			return cty.NullVal(a.ImpliedType())
		}
		return v
	})
}

// MarkSensitive marks the attributes that the schema calls sensitive and that are not null.
// A set that holds one is marked whole. Marks that v has already stay.
func MarkSensitive(block *schema.Block, v cty.Value) cty.Value {
	return mapAttributes(block, v, func(a *schema.Attribute, v cty.Value) cty.Value {
		if a.Sensitive && !v.IsNull() {
			return v.Mark(values.Sensitive)
		}
		return v
	})
}
