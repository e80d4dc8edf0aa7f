package objchange

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// NullWriteOnly returns v with every write-only attribute null and unmarked. Other marks stay.
func NullWriteOnly(block *schema.Block, v cty.Value) cty.Value {
	if _, writeOnly := block.Secrets(); !writeOnly {
		return v
	}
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
	if !maySetSensitive(block, v) {
		return v
	}
	return mapAttributes(block, v, func(a *schema.Attribute, v cty.Value) cty.Value {
		if a.Sensitive && !v.IsNull() {
			return v.Mark(values.Sensitive)
		}
		return v
	})
}

// maySetSensitive spares most objects from being rebuilt.
func maySetSensitive(block *schema.Block, v cty.Value) bool {
	v, _ = v.Unmark()
	if sensitive, _ := block.Secrets(); !sensitive || !present(v) {
		return false
	}
	for name, a := range block.Attributes {
		if a.Nested != nil || (a.Sensitive && !v.GetAttr(name).IsNull()) {
			return true
		}
	}
	return len(block.Blocks) > 0
}
