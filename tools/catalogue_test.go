package tools

import (
	"encoding/json"
	goflag "flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
)

var update = goflag.Bool("update", false, "rewrite the schemas' snapshot and the tool reference")

func wantFile(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); diff != "" {
		t.Errorf("%s is out of date; run: go test ./tools -update\n%s", path, diff)
	}
}

func parseSchema(t *testing.T, text json.RawMessage) *jsonschema.Schema {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	return &schema
}

func TestSchemasMatchTheirSnapshot(t *testing.T) {
	snapshot := map[string]map[string]json.RawMessage{}
	for _, tool := range Catalogue() {
		snapshot[tool.Name] = map[string]json.RawMessage{"input": tool.InputSchema(), "output": tool.OutputSchema()}
	}
	text, err := json.MarshalIndent(snapshot, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	wantFile(t, "testdata/schemas.json", string(text)+"\n")
}

func TestSchemasHavePlainObjectRoots(t *testing.T) {
	for _, tool := range Catalogue() {
		input := parseSchema(t, tool.InputSchema())
		output := parseSchema(t, tool.OutputSchema())
		if input.Type != "object" || output.Type != "object" {
			t.Errorf("%s: the roots are %q and %q", tool.Name, input.Type, output.Type)
		}
		for name, property := range input.Properties {
			// Several models' tool interfaces take only one type for an argument, apart from null.
			if len(typesOf(property)) != 1 || property.Description == "" {
				t.Errorf("%s: the argument %s needs one type and a description", tool.Name, name)
			}
		}
		if (input.Properties["cursor"] == nil) != (output.Properties["next_cursor"] == nil) {
			t.Errorf("%s has only one of cursor and next_cursor", tool.Name)
		}
	}
}

// typesOf lists the types that a schema allows, apart from null.
func typesOf(schema *jsonschema.Schema) []string {
	all := append([]string{schema.Type}, schema.Types...)
	return slices.DeleteFunc(all, func(name string) bool { return name == "" || name == "null" })
}

func TestAValidatingClientMayLeaveAnyOptionalArgumentUnset(t *testing.T) {
	for _, tool := range Catalogue() {
		input := parseSchema(t, tool.InputSchema())
		for _, p := range parameters(tool.input) {
			argument, err := input.Properties[p.name].Resolve(nil)
			if err != nil {
				t.Fatal(err)
			}
			if err := argument.Validate(nil); (err == nil) == p.required {
				t.Errorf("%s: null for %s gives %v", tool.Name, p.name, err)
			}
			if err := argument.Validate(""); err != nil && typesOf(argument.Schema())[0] == "string" {
				t.Errorf("%s: an empty %s gives %v", tool.Name, p.name, err)
			}
			if p.name == "only" && argument.Validate([]any{}) == nil {
				t.Errorf("%s: an empty only is valid", tool.Name)
			}
		}
	}
}

func TestTheShortSchemasLeaveRoomInTheToolList(t *testing.T) {
	// What a protocol adds to each tool: the names of these members, and the annotations.
	const wrapping = 190
	total := 0
	for _, tool := range Catalogue() {
		total += wrapping + size(tool.Name+tool.Title+tool.Description)
		total += len(tool.InputSchema()) + len(tool.ShortOutputSchema())
		short := parseSchema(t, tool.ShortOutputSchema())
		if got, want := memberList(short), memberList(parseSchema(t, tool.OutputSchema())); got != want {
			t.Errorf("%s: the short schema has %s, want %s", tool.Name, got, want)
		}
	}
	t.Logf("the list takes about %d bytes", total)
	if total > 32<<10 {
		t.Errorf("the list takes about %d bytes", total)
	}
}

func TestTheReferenceIsCurrent(t *testing.T) {
	const path, marker = "../docs/tools.md", "<!-- The rest is generated from the catalogue: go test ./tools " +
		"-update -->\n"
	current, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(strings.ReplaceAll(string(current), "\r\n", "\n"), marker)
	page := introduction + marker
	for _, tool := range Catalogue() {
		page += reference(t, tool)
	}
	wantFile(t, path, page)
}

func reference(t *testing.T, tool Tool) string {
	var page strings.Builder
	fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| Argument | Type | Meaning |\n|---|---|---|\n", tool.Name, tool.Description)
	input := parseSchema(t, tool.InputSchema())
	output := parseSchema(t, tool.OutputSchema())
	for _, p := range parameters(tool.input) {
		property := input.Properties[p.name]
		kind := typesOf(property)[0]
		choices := slices.DeleteFunc(property.Enum, func(choice any) bool { return choice == nil || choice == "" })
		if len(choices) > 0 {
			kind = strings.ReplaceAll(strings.Trim(fmt.Sprint(choices), "[]"), " ", ", ")
		}
		if p.required {
			kind += ", required"
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", p.name, kind, property.Description)
	}
	fmt.Fprintf(&page, "\nResult: %s.\n", memberList(output))
	for _, name := range slices.Sorted(maps.Keys(output.Properties)) {
		if items := output.Properties[name].Items; items != nil && items.Properties != nil && tool.Name != "show-plan" {
			fmt.Fprintf(&page, "\nEach of `%s`: %s.\n", name, memberList(items))
		}
	}
	var hints []string
	for hint, holds := range map[string]bool{
		"read-only": tool.ReadOnly, "destructive": tool.Destructive, "idempotent": tool.Idempotent,
		"reaches providers": tool.OpenWorld,
	} {
		if holds {
			hints = append(hints, hint)
		}
	}
	slices.Sort(hints)
	if len(hints) > 0 {
		fmt.Fprintf(&page, "\nAnnotations: %s.\n", strings.Join(hints, ", "))
	}
	return page.String()
}

// memberList names an object's members, the optional ones last and with a question mark.
func memberList(schema *jsonschema.Schema) string {
	names := slices.Clone(schema.Required)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if !slices.Contains(schema.Required, name) {
			names = append(names, name+"?")
		}
	}
	return "`" + strings.Join(names, "` `") + "`"
}
