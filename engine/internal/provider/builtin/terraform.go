package builtin

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
)

// terraformProvider is the provider that OpenTofu has built in.
func terraformProvider() *serve.Provider {
	return &serve.Provider{
		Config: &schema.Block{Description: "What OpenTofu has built in. It has no configuration."},
		Resources: map[string]*serve.Resource{"terraform_data": {
			Schema: &schema.Type{Block: dataBlock},
			Read:   unchanged,
			Plan:   planData,
			Apply:  applyData,
			Import: func(_ *serve.Call, id string) (serve.Object, error) { return emptyData(id), nil },
			Move:   moveToData,
		}},
		Data: map[string]*serve.Data{
			"terraform_remote_state": {Block: remoteStateBlock, Read: readRemoteState},
		},
		Functions:    tfvarsFunctions(),
		Capabilities: schema.Capabilities{GetSchemaOptional: true},
	}
}

var dataBlock = &schema.Block{
	Description: "A value kept in the state, with the life of a resource.",
	Attributes: map[string]*schema.Attribute{
		"input":  {Type: cty.DynamicPseudoType, Optional: true, Description: "Any value. It is updated in place."},
		"output": {Type: cty.DynamicPseudoType, Computed: true, Description: "The same as input, once applied."},
		"id":     {Type: cty.String, Computed: true, Description: "A random id, drawn when the resource is created."},
		"triggers_replace": {
			Type: cty.DynamicPseudoType, Optional: true, Description: "Any value. Changing it replaces the resource.",
		},
	},
}

func emptyData(id string) serve.Object {
	return serve.Object{Value: serve.With(dataBlock.EmptyValue(), map[string]cty.Value{"id": cty.StringVal(id)})}
}

func planData(c *serve.Call, change serve.Change) (serve.Object, error) {
	next := change.Next.Value
	if next.IsNull() {
		return change.Next, nil
	}
	differs := func(name string) bool { return !next.GetAttr(name).RawEquals(change.Prior.GetAttr(name)) }
	input := next.GetAttr("input")
	computed := map[string]cty.Value{}
	switch {
	case change.Prior.IsNull() || differs("triggers_replace"):
		if !change.Prior.IsNull() {
			c.RequiresReplace = []string{"triggers_replace"}
		}
		computed["id"] = cty.UnknownVal(cty.String)
		computed["output"] = input
		if !input.IsNull() {
			computed["output"] = cty.UnknownVal(input.Type())
		}
	case differs("input"):
		computed["output"] = cty.UnknownVal(input.Type())
	}
	return serve.Object{Value: serve.With(next, computed)}, nil
}

func applyData(_ *serve.Call, change serve.Change) (serve.Object, error) {
	next := change.Next.Value
	if next.IsNull() {
		return change.Next, nil
	}
	computed := map[string]cty.Value{}
	if !next.GetAttr("output").IsKnown() {
		computed["output"] = next.GetAttr("input")
	}
	if !next.GetAttr("id").IsKnown() {
		computed["id"] = cty.StringVal(uuid.NewString())
	}
	return serve.Object{Value: serve.With(next, computed)}, nil
}

// moveToData takes over a null_resource, whose triggers become triggers_replace.
func moveToData(fromType string, stored []byte) (serve.Object, error) {
	if fromType != "null_resource" {
		return serve.Object{}, fmt.Errorf("only a null_resource can become a terraform_data, and not a %s", fromType)
	}
	var old struct {
		ID       string             `json:"id"`
		Triggers map[string]*string `json:"triggers"`
	}
	if err := json.Unmarshal(stored, &old); err != nil {
		return serve.Object{}, fmt.Errorf("reading the null_resource: %w", err)
	}
	moved := emptyData(old.ID)
	if old.Triggers == nil {
		return moved, nil
	}
	triggers := map[string]cty.Value{}
	for name, text := range old.Triggers {
		triggers[name] = cty.NullVal(cty.String)
		if text != nil {
			triggers[name] = cty.StringVal(*text)
		}
	}
	moved.Value = serve.With(moved.Value, map[string]cty.Value{"triggers_replace": cty.ObjectVal(triggers)})
	return moved, nil
}

var remoteStateBlock = &schema.Block{
	Description: "The outputs of another root, from its local state file or its plangate state.",
	Attributes: map[string]*schema.Attribute{
		"backend": {Type: cty.String, Required: true, Description: `Only "local" is supported.`},
		"config": {
			Type: cty.DynamicPseudoType, Optional: true,
			Description: "An object whose path names a state file, or the directory of a plangate root.",
		},
		"defaults":  {Type: cty.DynamicPseudoType, Optional: true, Description: "Values for missing outputs."},
		"workspace": {Type: cty.String, Optional: true, Description: "The workspace, if not the default one."},
		"outputs":   {Type: cty.DynamicPseudoType, Computed: true, Description: "An object of the root's outputs."},
	},
}

// readRemoteState refuses: opening a state takes keys that no provider is given, so the engine reads this type.
func readRemoteState(*serve.Call, cty.Value) (cty.Value, error) {
	return cty.NilVal, errors.New("terraform_remote_state is read by plangate itself")
}
