package objchange

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

var inner = &schema.Block{Attributes: map[string]*schema.Attribute{
	"key":    {Type: cty.String, Optional: true},
	"id":     {Type: cty.String, Computed: true},
	"mode":   {Type: cty.String, Optional: true, Computed: true},
	"secret": {Type: cty.String, Optional: true, Sensitive: true},
	"once":   {Type: cty.String, Optional: true, WriteOnly: true},
}}

// thing has every kind of attribute and nesting.
var thing = &schema.Block{
	Attributes: map[string]*schema.Attribute{
		"name":    {Type: cty.String, Optional: true},
		"id":      {Type: cty.String, Optional: true, Computed: true},
		"arn":     {Type: cty.String, Computed: true},
		"size":    {Type: cty.Number, Optional: true, Computed: true},
		"tags":    {Type: cty.Map(cty.String), Optional: true},
		"zones":   {Type: cty.List(cty.String), Optional: true},
		"ports":   {Type: cty.Set(cty.String), Optional: true},
		"secrets": {Type: cty.Map(cty.String), Optional: true, Sensitive: true},
		"once":    {Type: cty.String, Optional: true, WriteOnly: true},
		"object":  {Nested: &schema.Nested{Nesting: schema.Single, Block: inner}, Optional: true, Computed: true},
		"objects": {Nested: &schema.Nested{Nesting: schema.List, Block: inner}, Optional: true},
		"members": {Nested: &schema.Nested{Nesting: schema.Set, Block: inner}, Optional: true},
	},
	Blocks: map[string]*schema.Nested{
		"single": {Nesting: schema.Single, Block: inner},
		"group":  {Nesting: schema.Group, Block: inner},
		"list":   {Nesting: schema.List, Block: inner},
		"set":    {Nesting: schema.Set, Block: inner},
		"map":    {Nesting: schema.Map, Block: inner},
	},
}

// value reads a thing from JSON members. What is left out is unset, "?" is unknown, and "null" is no thing at all.
func value(t *testing.T, members string) cty.Value {
	t.Helper()
	if members == "null" {
		return cty.NullVal(thing.ImpliedType())
	}
	return Normalize(thing, decode(t, json.RawMessage("{"+members+"}"), thing.ImpliedType()))
}

func decode(t *testing.T, text json.RawMessage, want cty.Type) cty.Value {
	t.Helper()
	var object map[string]json.RawMessage
	var array []json.RawMessage
	switch {
	case string(text) == `"?"`:
		return cty.UnknownVal(want)
	case text == nil:
		return cty.NullVal(want)
	case json.Unmarshal(text, &object) == nil && object != nil && want.IsObjectType():
		attrs := map[string]cty.Value{}
		for name, attrType := range want.AttributeTypes() {
			attrs[name] = decode(t, object[name], attrType)
			delete(object, name)
		}
		if len(object) > 0 {
			t.Fatalf("no such attributes: %v", sortedKeys(object))
		}
		return cty.ObjectVal(attrs)
	case len(object) > 0:
		elements := map[string]cty.Value{}
		for key, element := range object {
			elements[key] = decode(t, element, want.ElementType())
		}
		return cty.MapVal(elements)
	case json.Unmarshal(text, &array) == nil && len(array) > 0:
		var elements []cty.Value
		for _, element := range array {
			elements = append(elements, decode(t, element, want.ElementType()))
		}
		return sequenceLike(cty.NullVal(want), elements)
	}
	v, err := ctyjson.Unmarshal(text, want)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func wantValue(t *testing.T, got, want cty.Value) {
	t.Helper()
	if !got.RawEquals(want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

// wantProblems compares the problems, one a line.
func wantProblems(t *testing.T, problems []Problem, want string) {
	t.Helper()
	got := ""
	for i, problem := range problems {
		if i > 0 {
			got += "\n"
		}
		got += problem.String()
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
