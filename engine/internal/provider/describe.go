package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

// Describe starts a provider, asks for its schemas and stops it. An empty binary is the built-in provider.
func Describe(ctx context.Context, options Options, source, version, binary string) (*schema.Definition, error) {
	if options.Replay != "" {
		return replayDefinition(options, source, version)
	}
	p, err := startProcess(ctx, options, source, binary)
	if err != nil {
		return nil, err
	}
	defer p.close()
	definition, err := p.describe(ctx)
	if err == nil && options.Record != "" {
		_, err = createRecording(options, source, version, definition)
	}
	return definition, err
}

func (p *process) describe(ctx context.Context) (*schema.Definition, error) {
	var schemas wire.GetProviderSchema_Response
	if _, err := exchange(ctx, p, call{method: getSchema}, &wire.GetProviderSchema_Request{}, &schemas); err != nil {
		return nil, err
	}
	var identities wire.GetResourceIdentitySchemas_Response
	request := &wire.GetResourceIdentitySchemas_Request{}
	_, err := exchange(ctx, p, call{method: getIdentitySchemas}, request, &identities)
	if _, old := errors.AsType[unimplementedError](err); err != nil && !old {
		return nil, err
	}
	reader := schemaReader{protocol: p.protocol, types: map[string]cty.Type{}}
	definition := reader.definition(&schemas, identities.GetIdentitySchemas())
	if reader.err != nil {
		return nil, failure(nextReportBug, "provider %s has an invalid schema: %w", p.source, reader.err)
	}
	return definition, nil
}

// schemaReader converts a provider's schemas, and remembers the first fault in them.
type schemaReader struct {
	protocol int
	types    map[string]cty.Type // by their JSON: a large provider repeats a few of them endlessly
	err      error
}

func (r *schemaReader) definition(
	in *wire.GetProviderSchema_Response, identities map[string]*wire.ResourceIdentitySchema,
) *schema.Definition {
	out := &schema.Definition{
		Config: r.block(in.GetProvider().GetBlock()),
		Types: map[schema.Kind]map[string]*schema.Type{
			schema.Resource:  r.family(in.GetResourceSchemas()),
			schema.Data:      r.family(in.GetDataSourceSchemas()),
			schema.Ephemeral: r.family(in.GetEphemeralResourceSchemas()),
		},
		Functions: map[string]*schema.Function{},
		Capabilities: schema.Capabilities{
			PlanDestroy:       in.GetServerCapabilities().GetPlanDestroy(),
			GetSchemaOptional: in.GetServerCapabilities().GetGetProviderSchemaOptional(),
		},
	}
	out.Config.RequireNoAttribute()
	if meta := in.GetProviderMeta().GetBlock(); meta != nil {
		out.Meta = r.block(meta)
	}
	for name, function := range in.GetFunctions() {
		out.Functions[name] = r.function(function)
	}
	for name, identity := range identities {
		if resource := out.Types[schema.Resource][name]; resource != nil {
			resource.Identity = r.identity(identity)
		}
	}
	return out
}

func (r *schemaReader) family(in map[string]*wire.Schema) map[string]*schema.Type {
	out := make(map[string]*schema.Type, len(in))
	for name, s := range in {
		out[name] = &schema.Type{Version: s.GetVersion(), Block: r.block(s.GetBlock())}
	}
	return out
}

var (
	blockNestings = map[wire.Schema_NestedBlock_NestingMode]schema.Nesting{
		wire.Schema_NestedBlock_SINGLE: schema.Single,
		wire.Schema_NestedBlock_GROUP:  schema.Group,
		wire.Schema_NestedBlock_LIST:   schema.List,
		wire.Schema_NestedBlock_SET:    schema.Set,
		wire.Schema_NestedBlock_MAP:    schema.Map,
	}
	objectNestings = map[wire.Schema_Object_NestingMode]schema.Nesting{
		wire.Schema_Object_SINGLE: schema.Single,
		wire.Schema_Object_LIST:   schema.List,
		wire.Schema_Object_SET:    schema.Set,
		wire.Schema_Object_MAP:    schema.Map,
	}
)

func (r *schemaReader) block(in *wire.Schema_Block) *schema.Block {
	out := &schema.Block{
		Attributes: r.attributes(in.GetAttributes()), Blocks: map[string]*schema.Nested{},
		Description: in.GetDescription(), Deprecated: in.GetDeprecated(),
	}
	for _, nested := range in.GetBlockTypes() {
		out.Blocks[nested.GetTypeName()] = &schema.Nested{
			Nesting:  r.nesting(nested.GetTypeName(), blockNestings[nested.GetNesting()]),
			Block:    r.block(nested.GetBlock()),
			MinItems: int(nested.GetMinItems()), MaxItems: int(nested.GetMaxItems()),
		}
	}
	return out
}

func (r *schemaReader) attributes(in []*wire.Schema_Attribute) map[string]*schema.Attribute {
	out := make(map[string]*schema.Attribute, len(in))
	for _, a := range in {
		attribute := &schema.Attribute{
			Description: a.GetDescription(),
			Required:    a.GetRequired(),
			Optional:    a.GetOptional(),
			Computed:    a.GetComputed(),
			Sensitive:   a.GetSensitive(),
			WriteOnly:   r.writeOnly(a),
			Deprecated:  a.GetDeprecated(),
		}
		if object := a.GetNestedType(); object != nil {
			attribute.Nested = &schema.Nested{
				Nesting: r.nesting(a.GetName(), objectNestings[object.GetNesting()]),
				Block:   &schema.Block{Attributes: r.attributes(object.GetAttributes())},
			}
		} else {
			attribute.Type = r.valueType(a.GetName(), a.GetType())
		}
		out[a.GetName()] = attribute
	}
	return out
}

// writeOnly reads the one field that the protocols number differently. Version 5 has it where
// version 6 has a message, so it is decoded as an unknown field.
func (r *schemaReader) writeOnly(a *wire.Schema_Attribute) bool {
	const fieldInVersion5 = 10
	if r.protocol != 5 {
		return a.GetWriteOnly()
	}
	for rest := []byte(a.ProtoReflect().GetUnknown()); len(rest) > 0; {
		number, kind, length := protowire.ConsumeField(rest)
		if length < 0 {
			break
		}
		if number == fieldInVersion5 && kind == protowire.VarintType {
			value, _ := protowire.ConsumeVarint(rest[protowire.SizeTag(number):])
			return value != 0
		}
		rest = rest[length:]
	}
	return false
}

func (r *schemaReader) function(in *wire.Function) *schema.Function {
	out := &schema.Function{
		Result:      r.valueType("a function's result", in.GetReturn().GetType()),
		Description: in.GetDescription(),
	}
	if out.Description == "" {
		out.Description = in.GetSummary()
	}
	for _, parameter := range in.GetParameters() {
		out.Parameters = append(out.Parameters, r.parameter(parameter))
	}
	if variadic := in.GetVariadicParameter(); variadic != nil {
		out.Variadic = new(r.parameter(variadic))
	}
	return out
}

func (r *schemaReader) parameter(in *wire.Function_Parameter) schema.Parameter {
	return schema.Parameter{
		Name: in.GetName(), Type: r.valueType(in.GetName(), in.GetType()),
		AllowNull: in.GetAllowNullValue(), Description: in.GetDescription(),
	}
}

func (r *schemaReader) identity(in *wire.ResourceIdentitySchema) *schema.Identity {
	types := map[string]cty.Type{}
	for _, attribute := range in.GetIdentityAttributes() {
		types[attribute.GetName()] = r.valueType(attribute.GetName(), attribute.GetType())
	}
	return &schema.Identity{Version: in.GetVersion(), Type: cty.Object(types)}
}

func (r *schemaReader) valueType(name string, encoded []byte) cty.Type {
	if known, ok := r.types[string(encoded)]; ok {
		return known
	}
	t, err := ctyjson.UnmarshalType(encoded)
	if err != nil {
		r.fail(fmt.Errorf("the type of %s: %w", name, err))
		return cty.DynamicPseudoType
	}
	r.types[string(encoded)] = t
	return t
}

func (r *schemaReader) nesting(name string, nesting schema.Nesting) schema.Nesting {
	if nesting == "" {
		r.fail(fmt.Errorf("%s has no nesting mode", name))
	}
	return nesting
}

func (r *schemaReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}
