package provider

import (
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

// null is the encoding of a null of any type.
var null = &wire.DynamicValue{Msgpack: []byte{0xc0}}

// codec converts the values of one call. It remembers its first failure in err.
type codec struct {
	call
	source string
	schema *schema.Type
	err    error
}

func (c *codec) encode(v cty.Value) *wire.DynamicValue {
	if c.err != nil {
		return nil
	}
	return c.encodeAs(v, c.schema.Block.ImpliedType())
}

func (c *codec) encodeAs(v cty.Value, t cty.Type) *wire.DynamicValue {
	if v == cty.NilVal {
		return null
	}
	data, err := msgpack.Marshal(v, t)
	if err != nil && c.err == nil {
		c.err = failure(nextInit, "%s: a value does not fit the schema of provider %s: %w", c.call, c.source, err)
	}
	return &wire.DynamicValue{Msgpack: data}
}

func (c *codec) encodeIdentity(identity json.RawMessage) *wire.ResourceIdentityData {
	if c.err != nil || len(identity) == 0 || c.schema.Identity == nil {
		return nil
	}
	v, err := ctyjson.Unmarshal(identity, c.schema.Identity.Type)
	if err != nil {
		c.err = failure(nextInit, "%s: the recorded identity does not fit the schema of provider %s: %w",
			c.call, c.source, err)
		return nil
	}
	if v.IsNull() {
		return nil
	}
	return &wire.ResourceIdentityData{IdentityData: c.encodeAs(v, c.schema.Identity.Type)}
}

func (c *codec) decode(in *wire.DynamicValue) cty.Value {
	return c.decodeAs(in, c.schema.Block.ImpliedType())
}

func (c *codec) decodeAs(in *wire.DynamicValue, t cty.Type) cty.Value {
	v, err := unmarshal(in, t)
	if err != nil {
		c.badAnswer(err)
		return cty.NullVal(t)
	}
	return v
}

// decodeIdentity returns the identity in an answer, or else the one that the object had.
func (c *codec) decodeIdentity(in *wire.ResourceIdentityData, had json.RawMessage) json.RawMessage {
	if c.schema.Identity == nil {
		return nil
	}
	// The identity of an object that is yet to be created may be unknown.
	v := cty.UnknownAsNull(c.decodeAs(in.GetIdentityData(), c.schema.Identity.Type))
	if v.IsNull() {
		return had
	}
	identity, err := ctyjson.Marshal(v, c.schema.Identity.Type)
	if err != nil {
		c.badAnswer(err)
	}
	return identity
}

func (c *codec) badAnswer(cause error) {
	if c.err == nil {
		c.err = failure(nextReportBug, "provider %s answered %s with a value that does not fit its schema: %w",
			c.source, c.call, cause)
	}
}

// unmarshal reads either encoding; no value at all is null.
func unmarshal(in *wire.DynamicValue, t cty.Type) (v cty.Value, err error) {
	defer func() {
		// cty panics on a collection whose elements differ in type, and on contradictory refinements.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	switch {
	case len(in.GetMsgpack()) > 0:
		return msgpack.Unmarshal(in.GetMsgpack(), t)
	case len(in.GetJson()) > 0:
		return ctyjson.Unmarshal(in.GetJson(), t)
	default:
		return cty.NullVal(t), nil
	}
}

// known fails the call if its answer holds an unknown value.
func (c *codec) known(v cty.Value) cty.Value {
	if c.err == nil && !v.IsWhollyKnown() {
		c.err = failure(nextReportBug, "provider %s answered %s with an unknown value", c.source, c.call)
	}
	return v
}

// present fails the call if its answer is null.
func (c *codec) present(v cty.Value) cty.Value {
	if c.err == nil && v.IsNull() {
		c.err = failure(nextReportBug, "provider %s answered %s with no value", c.source, c.call)
	}
	return v
}
