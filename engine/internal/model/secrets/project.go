package secrets

import (
	"encoding/json"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/values"
)

const (
	sensitiveJSON = `{"$sensitive":true}`
	unknownJSON   = `{"$unknown":true}`
)

// Projection turns values into the JSON that callers see. The zero Projection masks.
type Projection struct {
	// ShowSensitive is for the local CLI alone. Ephemeral values stay masked.
	ShowSensitive bool
}

// Attributes projects an object, and gives nil for a null one.
func (p Projection) Attributes(object cty.Value) report.Attributes {
	if object == cty.NilVal || object.IsNull() {
		return nil
	}
	object, marks := object.Unmark()
	out := make(report.Attributes, len(object.Type().AttributeTypes()))
	for name := range object.Type().AttributeTypes() {
		out[name] = p.appendJSON(nil, object.GetAttr(name).WithMarks(marks))
	}
	return out
}

// Stored projects a record's attributes. When t does not fit them, as after a provider
// has gone, it masks the whole of each attribute that holds a secret.
func (p Projection) Stored(attributes json.RawMessage, t cty.Type, sensitive []values.Path) report.Attributes {
	if t != cty.NilType {
		if object, err := ctyjson.Unmarshal(attributes, t); err == nil {
			return p.Attributes(values.MarkSensitive(object, sensitive))
		}
	}
	var out report.Attributes
	if json.Unmarshal(attributes, &out) != nil || p.ShowSensitive {
		return out
	}
	for name := range out {
		for _, path := range sensitive {
			if len(path) == 0 || path[0] == name {
				out[name] = json.RawMessage(sensitiveJSON)
			}
		}
	}
	return out
}

// OfStored marks a record's attributes by their JSON alone, for when no schema fits them.
func OfStored(attributes json.RawMessage, sensitive []values.Path) cty.Value {
	var object ctyjson.SimpleJSONValue
	if json.Unmarshal(attributes, &object) != nil {
		return cty.NilVal
	}
	return values.MarkSensitive(object.Value, sensitive)
}

// Output projects the plain JSON of a recorded output.
func (p Projection) Output(value json.RawMessage, sensitive bool) json.RawMessage {
	if sensitive && !p.ShowSensitive {
		return json.RawMessage(sensitiveJSON)
	}
	return value
}

// ID returns an object's id for a progress line, or "" if it has none.
func ID(object cty.Value) string {
	if object == cty.NilVal || object.IsNull() || !object.Type().IsObjectType() || !object.Type().HasAttribute("id") {
		return ""
	}
	switch id := object.GetAttr("id"); {
	case id.IsMarked():
		return Placeholder
	case id.IsKnown() && !id.IsNull() && id.Type() == cty.String:
		return id.AsString()
	default:
		return ""
	}
}

func (p Projection) appendJSON(out []byte, v cty.Value) []byte {
	hidden := v.IsMarked() && (!p.ShowSensitive || v.HasMark(values.Ephemeral))
	v, _ = v.Unmark()
	t := v.Type()
	switch {
	case !v.IsKnown():
		return append(out, unknownJSON...)
	case hidden:
		return append(out, sensitiveJSON...)
	case v.IsNull():
		return append(out, "null"...)
	case t == cty.String:
		return appendString(out, v.AsString())
	case t == cty.Bool:
		return strconv.AppendBool(out, v.True())
	case t == cty.Number && v.AsBigFloat().IsInf():
		return appendString(out, v.AsBigFloat().String())
	case t == cty.Number:
		return v.AsBigFloat().Append(out, 'f', -1)
	}
	keyed := t.IsObjectType() || t.IsMapType()
	brackets := "[]"
	if keyed {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	start := len(out)
	for key, element := range v.Elements() {
		if len(out) > start {
			out = append(out, ',')
		}
		if keyed {
			out = append(appendString(out, key.AsString()), ':')
		}
		out = p.appendJSON(out, element)
	}
	return append(out, brackets[1])
}

func appendString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // A string always marshals.
	return append(out, quoted...)
}
