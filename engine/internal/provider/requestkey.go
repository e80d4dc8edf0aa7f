package provider

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

// requestKeys derives what a recording finds the answers of one configured provider by.
//
// A key leaves out the secrets that no answer holds: write-only attributes, and the sensitive ones in
// the configuration of a provider or an ephemeral resource. So a replay needs no credentials,
// and the name of a file cannot confirm a guess at one.
type requestKeys struct {
	launch Launch
	config *wire.DynamicValue
}

func (k requestKeys) of(c call, request proto.Message) ([]byte, error) {
	config, err := withoutSecrets(k.config, k.launch.Schema.Config, true)
	if err != nil {
		return nil, err
	}
	message := proto.Clone(request).ProtoReflect()
	block, sensitiveToo := k.block(c)
	for _, name := range []protoreflect.Name{"config", "proposed_new_state"} {
		field := message.Descriptor().Fields().ByName(name)
		if field == nil {
			continue
		}
		value, _ := message.Get(field).Message().Interface().(*wire.DynamicValue)
		value.Msgpack, err = withoutSecrets(value, block, sensitiveToo)
		if err != nil {
			return nil, err
		}
	}
	prefix := protowire.AppendBytes(nil, config)
	return proto.MarshalOptions{Deterministic: true}.MarshalAppend(prefix, message.Interface())
}

// block returns the schema of the configuration in a call, if it has one,
// and whether its sensitive attributes are to be left out.
func (k requestKeys) block(c call) (block *schema.Block, sensitiveToo bool) {
	switch c.method {
	case validateResource, planResource, applyResource:
		return k.launch.Schema.Type(schema.Resource, c.subject).Block, false
	case validateData, readData:
		return k.launch.Schema.Type(schema.Data, c.subject).Block, false
	case validateEphemeral, openEphemeral:
		return k.launch.Schema.Type(schema.Ephemeral, c.subject).Block, true
	default:
		return k.launch.Schema.Config, true
	}
}

func withoutSecrets(encoded *wire.DynamicValue, block *schema.Block, sensitiveToo bool) ([]byte, error) {
	v, err := unmarshal(encoded, block.ImpliedType())
	if err != nil {
		return nil, err
	}
	v = objchange.NullWriteOnly(block, v)
	if sensitiveToo {
		v, err = cty.Transform(objchange.MarkSensitive(block, v), func(_ cty.Path, part cty.Value) (cty.Value, error) {
			if part.IsMarked() {
				return cty.NullVal(part.Type()), nil
			}
			return part, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return msgpack.Marshal(v, block.ImpliedType())
}
