package values

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// FromJSON is cty's Unmarshal, made cheaper for an object. That starts a decoder for every attribute,
// though most are null or plain strings, and a cold plan reads every record that something refers to.
func FromJSON(data []byte, t cty.Type) (cty.Value, error) {
	if object, ok := objectFromJSON(data, t); ok {
		return object, nil
	}
	return ctyjson.Unmarshal(data, t)
}

// objectFromJSON reports false for anything but a well-formed object of the type.
func objectFromJSON(data []byte, t cty.Type) (cty.Value, bool) {
	var members map[string]json.RawMessage
	if !t.IsObjectType() || json.Unmarshal(data, &members) != nil || members == nil {
		return cty.NilVal, false
	}
	types := t.AttributeTypes()
	attributes := make(map[string]cty.Value, len(types))
	found := 0
	for name, attributeType := range types {
		member, present := members[name]
		if !present {
			attributes[name] = cty.NullVal(attributeType)
			continue
		}
		found++
		var err error
		attributes[name], err = memberFromJSON(member, attributeType)
		if err != nil {
			return cty.NilVal, false
		}
	}
	return cty.ObjectVal(attributes), found == len(members)
}

// memberFromJSON takes valid JSON.
func memberFromJSON(data []byte, t cty.Type) (cty.Value, error) {
	switch {
	case string(data) == "null":
		return cty.NullVal(t), nil
	case t == cty.String && data[0] == '"' && bytes.IndexByte(data, '\\') < 0 && utf8.Valid(data):
		return cty.StringVal(string(data[1 : len(data)-1])), nil
	default:
		return ctyjson.Unmarshal(data, t)
	}
}
