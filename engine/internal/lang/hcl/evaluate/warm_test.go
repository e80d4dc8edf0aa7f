package evaluate

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/testkit/estatetest"
	"github.com/plangate/plangate/engine/internal/testkit/tofutest"
)

// generatedSchema has as much of the test provider as generated roots use.
func generatedSchema() (*schema.Provider, error) {
	typeWith := func(types map[string]cty.Type) *schema.Type {
		block := &schema.Block{Attributes: map[string]*schema.Attribute{}}
		for name, t := range types {
			block.Attributes[name] = &schema.Attribute{Type: t, Optional: true, Computed: true}
		}
		return &schema.Type{Block: block}
	}
	text := cty.String
	item := typeWith(map[string]cty.Type{"key": text}).Block
	thing := typeWith(map[string]cty.Type{"id": text, "name": text, "key": text, "value": text, "upper": text})
	nested := typeWith(map[string]cty.Type{"anything": cty.DynamicPseudoType, "attr_map": cty.Map(item.ImpliedType())})
	nested.Block.Blocks = map[string]*schema.Nested{"block_list": {Nesting: schema.List, Block: item}}
	definition := schema.Definition{
		Types: map[schema.Kind]map[string]*schema.Type{
			schema.Resource: {
				"test_thing":  thing,
				"test_nested": nested,
			},
			schema.Data: {"test_lookup": typeWith(map[string]cty.Type{"name": text, "ids": cty.List(text)})},
		},
		Functions: map[string]*schema.Function{"join": {Variadic: &schema.Parameter{Type: text}, Result: text}},
	}
	data, err := definition.Encode()
	if err != nil {
		return nil, err
	}
	return schema.Decode(data)
}

// describeLoad spells all that a load gave.
func describeLoad(t *testing.T, e *Evaluator, in lang.Input) []string {
	graph, err := e.Load(t.Context(), in)
	if err != nil {
		return []string{err.Error()}
	}
	described := []string{fmt.Sprintf("%+v", graph.Shapes), fmt.Sprintf("%+v", graph.Refactoring)}
	for _, node := range graph.Nodes.Under("") {
		text, err := json.Marshal(node)
		if err != nil {
			t.Fatal(err)
		}
		described = append(described, fmt.Sprintf("%s %v %q", text, recipeOf(node).inputs, recipeOf(node).constant))
	}
	return described
}

func TestAWarmLoadEqualsAColdOne(t *testing.T) { compareWarmLoads(t, 4, 25) }

func TestAPartEvaluatesAsTheWholeRootDoes(t *testing.T) {
	providers := []lang.Package{{Source: estatetest.TestProviderSource, Schema: generatedSchema}}
	whole, partial := newEvaluator(t, lang.Limits{}), newEvaluator(t, lang.Limits{})
	valueOf := func(a addr.Addr) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal(string(a))})
	}
	inPart := 0
	for seed := range uint64(3) {
		var files []snapshot.File
		for name, text := range tofutest.New(seed, 14).Files() {
			files = append(files, snapshot.File{Path: name, Data: []byte(text)})
		}
		graph := mustLoad(t, whole, lang.Input{Source: snapshot.New(".", files), Providers: providers})
		for a := range graph.Nodes.Under("") {
			describe := func(e *Evaluator) string {
				configs, err := e.Eval(t.Context(), graph, []addr.Addr{a}, valueOf)
				if err != nil {
					t.Fatal(err)
				}
				return fmt.Sprintf("%#v %v", configs[0].Value, configs[0].Diagnostics)
			}
			if got, want := describe(partial), describe(whole); got != want {
				t.Errorf("seed %d: %s is %s, not %s", seed, a, got, want)
			}
			if partial.mirror.isWhole {
				partial.mirror = mirror{}
			} else if len(partial.mirror.part) > 0 {
				inPart++
			}
		}
	}
	if inPart < 20 {
		t.Errorf("only %d nodes were evaluated in a part", inPart)
	}
}

// These versions differ in what generated roots leave alone. Each is loaded after each other.
func TestAWarmLoadEqualsAColdOneAfterAnyOtherVersion(t *testing.T) {
	const (
		module = "\n-- m/main.tf\nresource \"t_x\" \"in\" {}\nlocals { unread = t_x.in.id }"
		call   = `module "m" { source = "./m" }`
	)
	requiring := func(source string) string {
		return lines("terraform {", `required_providers { t = { source = "`+source+`" } }`, "}")
	}
	importing := func(to, id string) string { return lines("import {", "to = "+to, "id = "+id, "}") }
	others := []string{
		"",
		importing("t_x.a", `"one"`),
		importing("t_x.a", `"two"`),
		lines(importing("module.m.t_x.in", "local.first"), call),
		call,
		`locals { second = local.first }`,
		`locals { second = local.second }`,
		`output "o" { value = local.first }`,
		`provider "t" { region = "north" }`,
		requiring("hashicorp/t"),
		requiring("hashicorp/absent"),
		`resource "t_x" "a" {}`,
		"\n-- override.tf\n" + `resource "t_x" "a" { count = 2 }`,
	}
	const base = `resource "t_x" "a" {}` + "\nlocals { first = t_x.a.id }\n-- other.tf\n"
	var inputs []lang.Input
	var want [][]string
	cold := newEvaluator(t, lang.Limits{})
	for i, other := range others {
		in := inputOf(base + other + module)
		inputs = append(inputs, in)
		in.System = map[string]string{"version": fmt.Sprint(i)}
		want = append(want, describeLoad(t, cold, in))
	}
	warm := newEvaluator(t, lang.Limits{})
	for before := range inputs {
		for after := range inputs {
			for _, i := range []int{before, after} {
				in := inputs[i]
				// An unused variable of the environment keeps the load from being remembered.
				in.Settings = []snapshot.Setting{{From: snapshot.FromEnv, Name: fmt.Sprint("unused", before, after)}}
				if diff := cmp.Diff(want[i], describeLoad(t, warm, in)); diff != "" {
					t.Fatalf("from version %d to %d (-cold +warm):\n%s", before, after, diff)
				}
			}
		}
	}
}

func compareWarmLoads(t *testing.T, roots uint64, edits int) {
	providers := []lang.Package{{Source: estatetest.TestProviderSource, Schema: generatedSchema}}
	warm, cold := newEvaluator(t, lang.Limits{}), newEvaluator(t, lang.Limits{})
	valid := 0
	for seed := range roots {
		root := tofutest.New(seed, 14)
		for step := range edits {
			edit := root.Edit()
			var files []snapshot.File
			for name, text := range root.Files() {
				files = append(files, snapshot.File{Path: name, Data: []byte(text)})
			}
			in := lang.Input{Source: snapshot.New(".", files), Providers: providers}
			got := describeLoad(t, warm, in)
			// Other surroundings make a worker start afresh.
			in.System = map[string]string{"step": fmt.Sprint(seed, step)}
			if diff := cmp.Diff(describeLoad(t, cold, in), got); diff != "" {
				t.Fatalf("seed %d, step %d, %s (-cold +warm):\n%s\n%s", seed, step, edit, diff, root)
			}
			if len(got) == 1 {
				root.Undo()
			} else {
				valid++
			}
		}
	}
	if valid < int(roots)*edits/2 {
		t.Errorf("only %d of the roots were valid", valid)
	}
}

// In each root, something that decides t_x.a is written in another file.
func TestAPartIsRightWhereverItsSourceIsWritten(t *testing.T) {
	others := map[string]string{
		"an import":   lines(resource(), "-- b.tf", "import {", "to = t_x.a", `id = "x"`, "}"),
		"an override": lines(resource("size = 1"), "-- override.tf", resource("size = 2")),
		"a count from a local": lines(resource("size = length(t_x.b)"),
			"-- b.tf", `resource "t_x" "b" { count = local.n }`, "-- c.tf", "locals { n = 2 }"),
		"a block with no instance": lines(resource("size = try(t_x.b[0].size, 3)"),
			"-- b.tf", `resource "t_x" "b" { count = 0 }`),
	}
	valueOf := func(addr.Addr) cty.Value { return cty.EmptyObjectVal }
	whole := newEvaluator(t, lang.Limits{})
	for name, text := range others {
		graph := mustLoad(t, whole, inputOf(text))
		describe := func(e *Evaluator) string {
			configs, err := e.Eval(t.Context(), graph, []addr.Addr{"t_x.a"}, valueOf)
			if err != nil {
				t.Fatalf("with %s: %v", name, err)
			}
			return fmt.Sprintf("%#v %q %v", configs[0].Value, configs[0].Import, configs[0].Diagnostics)
		}
		if got, want := describe(newEvaluator(t, lang.Limits{})), describe(whole); got != want {
			t.Errorf("with %s, the part is %s, not %s", name, got, want)
		}
	}
}
