package tools

import (
	"encoding/json"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/plangate/plangate/engine"
)

// typeSchemas describes the types whose JSON form their Go form does not show, or that are left undescribed.
func typeSchemas() map[reflect.Type]*jsonschema.Schema {
	list := func(least *int) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{Type: "string"}, MinItems: least}
	}
	return map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[addresses]():         list(nil),
		reflect.TypeFor[selection]():         list(new(1)),
		reflect.TypeFor[count]():             {Type: "integer", Minimum: new(1.0)},
		reflect.TypeFor[duration]():          {Type: "string"},
		reflect.TypeFor[cursor]():            {Type: "string"},
		reflect.TypeFor[refreshMode]():       enumeration(engine.RefreshModes()),
		reflect.TypeFor[planStatus]():        enumeration(planStatuses),
		reflect.TypeFor[time.Time]():         {Type: "string"},
		reflect.TypeFor[engine.Attributes](): {Types: []string{"object", "null"}},

		// A client gives the whole list of tools to its model, so the list stays under 32 KiB.
		// The members of these rarer parts of a plan are named in the manual instead.
		reflect.TypeFor[difference]():          {Type: "object"},
		reflect.TypeFor[unusualChange]():       {Type: "object"},
		reflect.TypeFor[engine.SourceChange](): {Type: "object"},
		reflect.TypeFor[engine.ChangedTags]():  {Type: "object"},
	}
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
	return mustEncode(schema)
}

func outputSchema(output reflect.Type) json.RawMessage {
	schema := infer(output)
	open(schema)
	return mustEncode(schema)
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
