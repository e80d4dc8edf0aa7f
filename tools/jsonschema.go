package tools

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/plangate/plangate/engine"
)

// typeSchemas describes the types whose JSON form their Go form does not show.
func typeSchemas() map[reflect.Type]*jsonschema.Schema {
	list := func(least *int) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}, MinItems: least}
	}
	return map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[addresses]():         list(nil),
		reflect.TypeFor[selection]():         list(new(1)),
		reflect.TypeFor[edits]():             {Type: "array", Items: textEdit()},
		reflect.TypeFor[count]():             {Type: "integer", Minimum: new(1.0)},
		reflect.TypeFor[duration]():          {Type: "string"},
		reflect.TypeFor[cursor]():            {Type: "string"},
		reflect.TypeFor[refreshMode]():       enumeration(engine.RefreshModes()),
		reflect.TypeFor[planStatus]():        enumeration(planStatuses),
		reflect.TypeFor[time.Time]():         {Type: "string"},
		reflect.TypeFor[engine.Attributes](): {Types: []string{"object", "null"}},
	}
}

func textEdit() *jsonschema.Schema {
	edit := &jsonschema.Schema{
		Type: "object", Required: []string{"path", "old", "new"}, Properties: map[string]*jsonschema.Schema{},
	}
	for _, name := range edit.Required {
		edit.Properties[name] = &jsonschema.Schema{Type: "string"}
	}
	return edit
}

func enumeration(choices []string) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, choice)
	}
	return schema
}

func inputSchema(input reflect.Type) json.RawMessage {
	schema := infer(input)
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{} // Some clients refuse an object without the member.
	}
	for name, property := range schema.Properties {
		if !slices.Contains(schema.Required, name) {
			allowUnset(property)
		}
	}
	return mustEncode(schema)
}

// allowUnset admits what strict clients send for an argument that they leave out: null, and "" for a choice.
func allowUnset(argument *jsonschema.Schema) {
	if argument.Type != "" {
		argument.Types = []string{argument.Type, "null"}
		argument.Type = ""
	}
	if argument.Enum != nil {
		argument.Enum = slices.Concat(argument.Enum, []any{"", nil})
	}
}

func outputSchema(output reflect.Type) *jsonschema.Schema {
	schema := infer(output)
	open(schema)
	return schema
}

// foldOptional leaves undescribed the objects that are not in every result, at any depth.
func foldOptional(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	for name, property := range schema.Properties {
		if slices.Contains(schema.Required, name) {
			foldOptional(property)
		} else {
			fold(property)
		}
	}
	foldOptional(schema.Items)
}

// fold keeps only the type of an object, or of the objects in a list.
func fold(schema *jsonschema.Schema) {
	for ; schema != nil; schema = schema.Items {
		schema.Properties = nil
		schema.PropertyOrder = nil
		schema.Required = nil
	}
}

// open lets a result gain members without breaking a client that kept its schema.
func open(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	for _, property := range schema.Properties {
		open(property)
	}
	open(schema.Items)
}

func infer(t reflect.Type) *jsonschema.Schema {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: typeSchemas()})
	if err != nil {
		panic(err) // The catalogue's types are fixed, and a test infers each.
	}
	return schema
}
