package releasedtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/plangate/plangate/tools"
)

func TestReleasedToolsRemain(t *testing.T) {
	facts := Facts{}
	for _, tool := range tools.Catalogue() {
		walkSchema(tool.Name+" arguments", parseSchema(t, tool.InputSchema()), func(name string, s *jsonschema.Schema) {
			describeValue(facts, name, s)
			// An argument that also takes null still takes all that it did.
			for _, accepted := range s.Types {
				facts.Add(name, accepted)
			}
			if s.Type == "object" || slices.Contains(s.Types, "object") {
				// One more required argument would break every call that lacks it.
				facts.Add(name, fmt.Sprint("requires ", slices.Sorted(slices.Values(s.Required))))
			}
		})
		walkSchema(tool.Name+" result", parseSchema(t, tool.OutputSchema()), func(name string, s *jsonschema.Schema) {
			describeValue(facts, name, s)
			for _, member := range s.Required {
				facts.Add(name+"."+member, "always there")
			}
		})
	}
	Check(t, "testdata/tools.txt", func(func(string) bool) Facts { return facts })
}

func parseSchema(t *testing.T, text json.RawMessage) *jsonschema.Schema {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	return &schema
}

func walkSchema(name string, schema *jsonschema.Schema, visit func(name string, schema *jsonschema.Schema)) {
	if schema == nil {
		return
	}
	visit(name, schema)
	for member, inner := range schema.Properties {
		walkSchema(name+"."+member, inner, visit)
	}
	walkSchema(name+"[]", schema.Items, visit)
	if len(schema.Properties) == 0 {
		walkSchema(name+".*", schema.AdditionalProperties, visit)
	}
}

func describeValue(facts Facts, name string, schema *jsonschema.Schema) {
	facts.Add(name, cmp.Or(schema.Type, strings.Join(schema.Types, " or "), "any"))
	for _, value := range schema.Enum {
		facts.Add(name, fmt.Sprint("may be ", value))
	}
}
