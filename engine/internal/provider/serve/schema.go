package serve

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

func (s server) capabilities() *tfprotov6.ServerCapabilities {
	return &tfprotov6.ServerCapabilities{
		PlanDestroy:               s.Capabilities.PlanDestroy,
		GetProviderSchemaOptional: s.Capabilities.GetSchemaOptional,
	}
}

func (s server) GetMetadata(context.Context, *tfprotov6.GetMetadataRequest) (*tfprotov6.GetMetadataResponse, error) {
	out := &tfprotov6.GetMetadataResponse{ServerCapabilities: s.capabilities()}
	for name := range s.Resources {
		out.Resources = append(out.Resources, tfprotov6.ResourceMetadata{TypeName: name})
	}
	for name := range s.Data {
		out.DataSources = append(out.DataSources, tfprotov6.DataSourceMetadata{TypeName: name})
	}
	for name := range s.Ephemerals {
		out.EphemeralResources = append(out.EphemeralResources, tfprotov6.EphemeralResourceMetadata{TypeName: name})
	}
	for name := range s.Functions {
		out.Functions = append(out.Functions, tfprotov6.FunctionMetadata{Name: name})
	}
	return out, nil
}

func (s server) GetProviderSchema(
	context.Context, *tfprotov6.GetProviderSchemaRequest,
) (*tfprotov6.GetProviderSchemaResponse, error) {
	return &tfprotov6.GetProviderSchemaResponse{
		ServerCapabilities: s.capabilities(),
		Provider:           &tfprotov6.Schema{Block: block(s.Config)},
		ResourceSchemas: mapValues(s.Resources, func(r *Resource) *tfprotov6.Schema {
			return &tfprotov6.Schema{Version: r.Schema.Version, Block: block(r.Schema.Block)}
		}),
		DataSourceSchemas: mapValues(s.Data, func(d *Data) *tfprotov6.Schema {
			return &tfprotov6.Schema{Block: block(d.Block)}
		}),
		EphemeralResourceSchemas: mapValues(s.Ephemerals, func(e *Ephemeral) *tfprotov6.Schema {
			return &tfprotov6.Schema{Block: block(e.Block)}
		}),
		Functions: mapValues(s.Functions, signature),
	}, nil
}

func (s server) GetFunctions(context.Context, *tfprotov6.GetFunctionsRequest) (*tfprotov6.GetFunctionsResponse, error) {
	return &tfprotov6.GetFunctionsResponse{Functions: mapValues(s.Functions, signature)}, nil
}

func (s server) GetResourceIdentitySchemas(
	context.Context, *tfprotov6.GetResourceIdentitySchemasRequest,
) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	schemas := map[string]*tfprotov6.ResourceIdentitySchema{}
	for name, resource := range s.Resources {
		identity := resource.Schema.Identity
		if identity == nil {
			continue
		}
		schemas[name] = &tfprotov6.ResourceIdentitySchema{Version: identity.Version}
		for attribute, t := range identity.Type.AttributeTypes() {
			schemas[name].IdentityAttributes = append(schemas[name].IdentityAttributes,
				&tfprotov6.ResourceIdentitySchemaAttribute{
					Name:              attribute,
					Type:              valueType(t),
					RequiredForImport: true,
				})
		}
	}
	return &tfprotov6.GetResourceIdentitySchemasResponse{IdentitySchemas: schemas}, nil
}

var (
	blockNestings = map[schema.Nesting]tfprotov6.SchemaNestedBlockNestingMode{
		schema.Single: tfprotov6.SchemaNestedBlockNestingModeSingle,
		schema.Group:  tfprotov6.SchemaNestedBlockNestingModeGroup,
		schema.List:   tfprotov6.SchemaNestedBlockNestingModeList,
		schema.Set:    tfprotov6.SchemaNestedBlockNestingModeSet,
		schema.Map:    tfprotov6.SchemaNestedBlockNestingModeMap,
	}
	objectNestings = map[schema.Nesting]tfprotov6.SchemaObjectNestingMode{
		schema.Single: tfprotov6.SchemaObjectNestingModeSingle, schema.List: tfprotov6.SchemaObjectNestingModeList,
		schema.Set: tfprotov6.SchemaObjectNestingModeSet, schema.Map: tfprotov6.SchemaObjectNestingModeMap,
	}
)

func block(in *schema.Block) *tfprotov6.SchemaBlock {
	out := &tfprotov6.SchemaBlock{Attributes: attributes(in), Description: in.Description, Deprecated: in.Deprecated}
	for _, name := range slices.Sorted(maps.Keys(in.Blocks)) {
		nested := in.Blocks[name]
		out.BlockTypes = append(out.BlockTypes, &tfprotov6.SchemaNestedBlock{
			TypeName: name, Block: block(nested.Block), Nesting: blockNestings[nested.Nesting],
			MinItems: int64(nested.MinItems), MaxItems: int64(nested.MaxItems),
		})
	}
	return out
}

func attributes(in *schema.Block) []*tfprotov6.SchemaAttribute {
	var out []*tfprotov6.SchemaAttribute
	for _, name := range slices.Sorted(maps.Keys(in.Attributes)) {
		a := in.Attributes[name]
		attribute := &tfprotov6.SchemaAttribute{
			Name: name, Description: a.Description, Required: a.Required, Optional: a.Optional, Computed: a.Computed,
			Sensitive: a.Sensitive, WriteOnly: a.WriteOnly, Deprecated: a.Deprecated,
		}
		if a.Nested != nil {
			attribute.NestedType = &tfprotov6.SchemaObject{
				Attributes: attributes(a.Nested.Block),
				Nesting:    objectNestings[a.Nested.Nesting],
			}
		} else {
			attribute.Type = valueType(a.Type)
		}
		out = append(out, attribute)
	}
	return out
}

func signature(in *Function) *tfprotov6.Function {
	parameter := func(p schema.Parameter) *tfprotov6.FunctionParameter {
		return &tfprotov6.FunctionParameter{
			Name:           p.Name,
			Type:           valueType(p.Type),
			AllowNullValue: p.AllowNull,
			Description:    p.Description,
		}
	}
	out := &tfprotov6.Function{
		Description: in.Signature.Description,
		Return:      &tfprotov6.FunctionReturn{Type: valueType(in.Signature.Result)},
	}
	for _, p := range in.Signature.Parameters {
		out.Parameters = append(out.Parameters, parameter(p))
	}
	if in.Signature.Variadic != nil {
		out.VariadicParameter = parameter(*in.Signature.Variadic)
	}
	return out
}

// valueType converts any type but a tuple, which schemas have no use for.
func valueType(t cty.Type) tftypes.Type {
	switch {
	case t == cty.String:
		return tftypes.String
	case t == cty.Number:
		return tftypes.Number
	case t == cty.Bool:
		return tftypes.Bool
	case t.IsListType():
		return tftypes.List{ElementType: valueType(t.ElementType())}
	case t.IsSetType():
		return tftypes.Set{ElementType: valueType(t.ElementType())}
	case t.IsMapType():
		return tftypes.Map{ElementType: valueType(t.ElementType())}
	case t.IsObjectType():
		return tftypes.Object{AttributeTypes: mapValues(t.AttributeTypes(), valueType)}
	default:
		return tftypes.DynamicPseudoType
	}
}

func mapValues[In, Out any](in map[string]In, convert func(In) Out) map[string]Out {
	out := make(map[string]Out, len(in))
	for key, value := range in {
		out[key] = convert(value)
	}
	return out
}
