package cuegen

import (
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

func testProvider(t *testing.T) *schema.Provider {
	t.Helper()
	rule := &schema.Block{Attributes: map[string]*schema.Attribute{"port": {Type: cty.Number, Required: true}}}
	data, err := (&schema.Definition{
		Types: map[schema.Kind]map[string]*schema.Type{schema.Resource: {"thing": {Block: &schema.Block{
			Description: "Two lines\nx: 1 & 2\r\x00",
			Attributes: map[string]*schema.Attribute{
				"name": {Type: cty.String, Required: true}, "id": {Type: cty.String, Computed: true},
				"number": {Type: cty.Bool, Optional: true}, "count": {Type: cty.Number, Optional: true},
				"if":    {Type: cty.Map(cty.Object(map[string]cty.Type{"string": cty.Set(cty.String)})), Optional: true},
				"ports": {Nested: &schema.Nested{Nesting: schema.Map, Block: rule}, Optional: true},
			},
			Blocks: map[string]*schema.Nested{"rule": {Nesting: schema.List, Block: rule, MinItems: 1}},
		}}}},
		Functions: map[string]*schema.Function{"upper": {Parameters: []schema.Parameter{{Name: "text", Type: cty.String}}, Result: cty.String}},
	}).Encode()
	if err != nil {
		t.Fatal(err)
	}
	p, err := schema.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAGeneratedPackageChecksDeclarations(t *testing.T) {
	generated := string(Provider("acme/test", testProvider(t)))
	for text, want := range map[string]string{
		`#Resource.thing & {name: "n", count: 1, "number": true, "if": a: "string": ["s"], ports: a: port: 1, rule: [{port: 2}]}`: "",
		`#Function.upper & {args: ["a"]}`:                    "",
		`#Resource.thing & {name: "n", nmae: "n"}`:           "not allowed",
		`#Resource.thing & {name: 1}`:                        "conflicting values",
		`#Resource.thing & {name: "n", rule: [{}]}`:          "required",
		`#Resource.thing & {name: "n", $lifecycle: typo: 1}`: "not allowed",
	} {
		err := cuecontext.New().CompileString(generated + "x: #Provider." + text).Validate(cue.Concrete(true))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
	if err := cuecontext.New().CompileBytes(Pravo()).Validate(); err != nil {
		t.Error(err)
	}
}

func TestSkeletons(t *testing.T) {
	p := testProvider(t)
	want := "example: $test.#Resource.thing & {\n\tname: string\n\trule: [{\n\t\tport: number\n\t}]\n}\n"
	if got := Skeleton("acme/test", p, schema.Resource, "thing", true); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	declared := string(Provider("acme/test", p)) + "$test: #Provider\n"
	for _, skeleton := range []string{Skeleton("acme/test", p, schema.Resource, "thing", false), Skeleton("acme/test", p, "function", "upper", false)} {
		if err := cuecontext.New().CompileString(declared + skeleton).Validate(); err != nil || skeleton == "" || strings.Contains(skeleton, "id?") {
			t.Errorf("%v in:\n%s", err, skeleton)
		}
	}
}

func TestPackageNames(t *testing.T) {
	for source, want := range map[string]string{"hashicorp/random": "random", "hashicorp/null": "null_", "a.io/b/google-beta": "google_beta", "x/1password": "p1password"} {
		if got := PackageName(source); got != want {
			t.Errorf("PackageName(%q) = %q, want %q", source, got, want)
		}
	}
}
