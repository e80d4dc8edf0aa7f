package rpc

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

// document is an OpenRPC description of the server.
type document struct {
	OpenRPC string            `json:"openrpc"`
	Info    map[string]string `json:"info"`
	Methods []method          `json:"methods"`
}

type method struct {
	Name           string       `json:"name"`
	Summary        string       `json:"summary"`
	Description    string       `json:"description,omitempty"`
	ParamStructure string       `json:"paramStructure"`
	Params         []descriptor `json:"params"`
	Result         descriptor   `json:"result"`
}

type descriptor struct {
	Name     string          `json:"name"`
	Required bool            `json:"required,omitempty"`
	Schema   json.RawMessage `json:"schema"`
}

func discover() (document, error) {
	doc := document{OpenRPC: "1.3.2", Info: map[string]string{
		"title": "plangate", "version": engine.Version(),
		"description": "Every tool also has a method " + wholePrefix + "NAME, whose result is not paged or cut. " +
			"With _meta.progressToken in its params, a call sends " + notifyProgress + " notifications.",
	}}
	var errs []error
	add := func(name, summary, description string, input, output json.RawMessage) {
		params, err := describeParams(input)
		errs = append(errs, err)
		doc.Methods = append(doc.Methods, method{
			Name:           name,
			Summary:        summary,
			Description:    description,
			ParamStructure: "by-name",
			Params:         params,
			Result:         descriptor{Name: "result", Schema: output},
		})
	}
	for _, tool := range tools.Catalogue() {
		add(tool.Name, tool.Title, tool.Description, tool.InputSchema(), tool.OutputSchema())
	}
	for _, m := range []struct {
		name, summary  string
		params, result any
	}{
		{methodReview, "Get a whole plan as an approver must see it", reviewParams{}, engine.Review{}},
		{methodApprove, "Record a signed approval", engine.Ruling{}, engine.PlanListing{}},
		{methodReject, "Record a signed rejection", engine.Ruling{}, engine.PlanListing{}},
		{methodTofuJSON, "Get a plan as tofu show -json prints it", reviewParams{}, map[string]any{}},
		{methodIdentify, "Say who the actor is; as a socket's first call, act as USER/NAME", identity{}, identity{}},
		{
			methodSubscribe,
			"Get a " + notifyPlanStatus + " notification when a plan appears or changes status",
			struct{}{},
			subscribed{},
		},
		{methodUnsubscribe, "End the subscription", struct{}{}, subscribed{}},
		{methodCancel, "Cancel the request with this id", cancelParams{}, struct{}{}},
	} {
		input, inputErr := schemaOf(m.params)
		output, outputErr := schemaOf(m.result)
		errs = append(errs, inputErr, outputErr)
		add(m.name, m.summary, "", input, output)
	}
	return doc, errors.Join(errs...)
}

// describeParams lists the properties of an object's schema, the required ones first as OpenRPC asks.
func describeParams(input json.RawMessage) ([]descriptor, error) {
	var schema struct {
		Properties map[string]json.RawMessage `json:"properties"`
		Required   []string                   `json:"required"`
	}
	if err := json.Unmarshal(input, &schema); err != nil {
		return nil, err
	}
	params := []descriptor{}
	for _, name := range schema.Required {
		params = append(params, descriptor{name, true, schema.Properties[name]})
		delete(schema.Properties, name)
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		params = append(params, descriptor{name, false, schema.Properties[name]})
	}
	return params, nil
}

func schemaOf(value any) (json.RawMessage, error) {
	schema, err := jsonschema.ForType(reflect.TypeOf(value), &jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[json.RawMessage]():   {},
			reflect.TypeFor[engine.Attributes](): {Types: []string{"object", "null"}},
		},
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(schema)
}
