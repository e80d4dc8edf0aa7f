package serve

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

func (c *Call) decode(in *tfprotov6.DynamicValue, t cty.Type) cty.Value {
	if in == nil {
		return cty.NullVal(t)
	}
	decode := msgpack.Unmarshal
	data := in.MsgPack
	if len(data) == 0 {
		decode = ctyjson.Unmarshal
		data = in.JSON
	}
	v, err := decode(data, t)
	c.check(err)
	return v
}

func (c *Call) encode(v cty.Value, t cty.Type) *tfprotov6.DynamicValue {
	if v == cty.NilVal {
		v = cty.NullVal(t)
	}
	data, err := msgpack.Marshal(v, t)
	c.check(err)
	return &tfprotov6.DynamicValue{MsgPack: data}
}

func (c *Call) decodeIdentity(in *tfprotov6.ResourceIdentityData, of *schema.Type) cty.Value {
	if in == nil || of.Identity == nil {
		return cty.NilVal
	}
	return c.decode(in.IdentityData, of.Identity.Type)
}

func (c *Call) encodeIdentity(v cty.Value, of *schema.Type) *tfprotov6.ResourceIdentityData {
	if v == cty.NilVal || of.Identity == nil {
		return nil
	}
	return &tfprotov6.ResourceIdentityData{IdentityData: c.encode(v, of.Identity.Type)}
}

func unknownType(name string) error { return fmt.Errorf("the provider has no type named %s", name) }
