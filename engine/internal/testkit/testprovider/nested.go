package main

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
)

// nested keeps whatever computed members the client proposes, so a wrong proposal shows as a change.
func nested() *serve.Resource {
	block := &schema.Block{
		Attributes: attributes{"id": computedString, "anything": {Type: cty.DynamicPseudoType, Optional: true}},
		Blocks:     map[string]*schema.Nested{},
	}
	for _, nesting := range []schema.Nesting{schema.Single, schema.Group, schema.List, schema.Set, schema.Map} {
		member := &schema.Nested{Nesting: nesting, Block: &schema.Block{Attributes: attributes{
			"key": optionalString, "secret": optionalSecret, "weight": defaultsNumber, "uid": computedString,
		}}}
		if nesting != schema.Set {
			member.Block.Attributes["password"] = writeOnly
		}
		block.Blocks["block_"+string(nesting)] = member
		if nesting != schema.Group {
			block.Attributes["attr_"+string(nesting)] = &schema.Attribute{Nested: member, Optional: true}
		}
	}
	return &serve.Resource{Schema: &schema.Type{Block: block}, Read: unchanged, Plan: planNested, Apply: applyNested}
}

func unchanged(_ *serve.Call, current serve.Object) (serve.Object, error) { return current, nil }

func planNested(_ *serve.Call, change serve.Change) (serve.Object, error) {
	return eachMember(change.Next.Value, func(name string, v cty.Value) cty.Value {
		switch {
		case name == "password":
			return cty.NullVal(cty.String)
		case (name == "id" || name == "uid") && v.IsNull():
			return unknownString
		case name == "weight" && v.IsNull():
			return cty.NumberIntVal(1)
		}
		return v
	})
}

func applyNested(_ *serve.Call, change serve.Change) (serve.Object, error) {
	return eachMember(change.Next.Value, func(name string, v cty.Value) cty.Value {
		if (name == "id" || name == "uid") && !v.IsKnown() {
			return cty.StringVal(randomDigits())
		}
		return v
	})
}

// eachMember rewrites the attributes that the schema declares, at any depth.
func eachMember(object cty.Value, rewrite func(name string, v cty.Value) cty.Value) (serve.Object, error) {
	out, err := cty.Transform(object, func(path cty.Path, v cty.Value) (cty.Value, error) {
		if len(path) == 0 || path.HasPrefix(cty.GetAttrPath("anything")) {
			return v, nil
		}
		if step, ok := path[len(path)-1].(cty.GetAttrStep); ok {
			return rewrite(step.Name, v), nil
		}
		return v, nil
	})
	return serve.Object{Value: out}, err
}
