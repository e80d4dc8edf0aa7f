package builtin

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
)

var valueBlock = &schema.Block{
	Description: "A value kept in the state, so that changing it takes a plan like any other change.",
	Attributes: map[string]*schema.Attribute{
		"input":  {Type: cty.DynamicPseudoType, Optional: true, Description: "Any value. It is updated in place."},
		"output": {Type: cty.DynamicPseudoType, Computed: true, Description: "The same as input."},
		"id":     {Type: cty.String, Computed: true, Description: "A random id, drawn when the value is created."},
	},
}

func valueResource() *serve.Resource {
	return &serve.Resource{Schema: &schema.Type{Block: valueBlock}, Read: unchanged, Plan: planValue, Apply: applyValue}
}

func planValue(_ *serve.Call, change serve.Change) (serve.Object, error) {
	next := change.Next.Value
	if next.IsNull() {
		return change.Next, nil
	}
	computed := map[string]cty.Value{"output": next.GetAttr("input")}
	if change.Prior.IsNull() {
		computed["id"] = cty.UnknownVal(cty.String)
	}
	return serve.Object{Value: serve.With(next, computed)}, nil
}

func applyValue(_ *serve.Call, change serve.Change) (serve.Object, error) {
	next := change.Next.Value
	if next.IsNull() || next.GetAttr("id").IsKnown() {
		return change.Next, nil
	}
	return serve.Object{Value: serve.With(next, map[string]cty.Value{"id": randomHex(defaultIDBytes)})}, nil
}
