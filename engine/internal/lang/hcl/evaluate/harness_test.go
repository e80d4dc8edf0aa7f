package evaluate

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/model/values"
)

func TestMain(m *testing.M) {
	ServeWorker()
	os.Exit(m.Run())
}

// testSchema is that of the provider hashicorp/t, whose resource, data source and ephemeral are all called t_x.
var testSchema = sync.OnceValues(func() (*schema.Provider, error) {
	optional := func(t cty.Type) *schema.Attribute { return &schema.Attribute{Type: t, Optional: true} }
	port := &schema.Block{Attributes: map[string]*schema.Attribute{
		"port": {Type: cty.Number, Required: true}, "note": optional(cty.String),
	}}
	x := &schema.Type{
		Identity: &schema.Identity{Type: cty.Object(map[string]cty.Type{"name": cty.String, "zone": cty.String})},
		Block: &schema.Block{
			Attributes: map[string]*schema.Attribute{
				"id":      {Type: cty.String, Computed: true},
				"secret":  {Type: cty.String, Computed: true, Sensitive: true},
				"name":    optional(cty.String),
				"size":    optional(cty.Number),
				"any":     optional(cty.DynamicPseudoType),
				"tags":    optional(cty.Map(cty.String)),
				"ingress": optional(cty.Set(port.ImpliedType())),
				"token":   {Type: cty.String, Optional: true, WriteOnly: true},
				"nested":  {Nested: &schema.Nested{Nesting: schema.List, Block: port}, Optional: true},
			},
			Blocks: map[string]*schema.Nested{
				"rule":  {Nesting: schema.List, Block: port, MaxItems: 3},
				"one":   {Nesting: schema.Single, Block: port},
				"keyed": {Nesting: schema.Map, Block: port},
			},
		},
	}
	types := map[string]*schema.Type{"t_x": x}
	definition := schema.Definition{
		Config: &schema.Block{Attributes: map[string]*schema.Attribute{"region": optional(cty.String)}},
		Types: map[schema.Kind]map[string]*schema.Type{
			schema.Resource: types, schema.Data: types, schema.Ephemeral: types,
		},
		Functions: map[string]*schema.Function{
			"shout": {Parameters: []schema.Parameter{{Name: "text", Type: cty.String}}, Result: cty.String},
		},
	}
	data, err := definition.Encode()
	if err != nil {
		return nil, err
	}
	return schema.Decode(data)
})

// inputOf reads files from a text in which a line "-- NAME" starts each. What comes before the first is main.tf.
func inputOf(text string) lang.Input {
	var files []snapshot.File
	for _, part := range strings.Split("main.tf\n"+text, "\n-- ") {
		name, content, _ := strings.Cut(part, "\n")
		files = append(files, snapshot.File{Path: name, Data: []byte(content + "\n")})
	}
	providers := []lang.Package{{Source: "hashicorp/t", Version: "1.2.0", SchemaHash: "1", Schema: testSchema}}
	return lang.Input{Source: snapshot.New(".", files), Providers: providers}
}

func newEvaluator(t testing.TB, limits lang.Limits) *Evaluator {
	e := NewEvaluator(limits)
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func mustLoad(t testing.TB, e *Evaluator, in lang.Input) *lang.Graph {
	t.Helper()
	graph, err := e.Load(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

// walk gives nodes their values as a provider would: an object's id is "id-" and its name.
// A managed resource gets those only if applied is set.
type walk struct {
	ctx       context.Context
	evaluator *Evaluator
	applied   bool

	graph   *lang.Graph
	configs map[addr.Addr]lang.Config
}

// run loads a root until its shapes are settled, and evaluates every node.
func (w *walk) run(in lang.Input) (err error) {
	for {
		if w.graph, err = w.evaluator.Load(w.ctx, in); err != nil {
			return err
		}
		w.configs = map[addr.Addr]lang.Config{}
		for a := range w.graph.Nodes.Under("") {
			if err := w.visit(a); err != nil {
				return err
			}
		}
		given := map[addr.Addr]cty.Value{}
		for _, shape := range w.graph.Shapes {
			for _, read := range shape.Reads {
				given[read.Addr] = w.value(read.Addr)
			}
		}
		if maps.EqualFunc(given, in.Given, cty.Value.RawEquals) {
			break
		}
		in.Given = given
	}
	for _, shape := range w.graph.Shapes {
		if len(shape.Open) > 0 {
			return lang.Invalid(shape.Open)
		}
	}
	return nil
}

func (w *walk) visit(a addr.Addr) error {
	if _, visited := w.configs[a]; visited {
		return nil
	}
	node, declared := w.graph.Nodes.Get(a)
	if !declared {
		return fmt.Errorf("a node depends on %s, which is not in the graph", a)
	}
	for _, dep := range node.Deps {
		if err := w.visit(dep); err != nil {
			return err
		}
	}
	configs, err := w.evaluator.Eval(w.ctx, w.graph, []addr.Addr{a}, func(read addr.Addr) cty.Value {
		if !slices.Contains(node.Reads, read) {
			return cty.NilVal
		}
		return w.value(read)
	})
	if err != nil {
		return err
	}
	if len(configs[0].Diagnostics) > 0 {
		return lang.Invalid(configs[0].Diagnostics)
	}
	w.configs[a] = configs[0]
	return nil
}

func (w *walk) value(a addr.Addr) cty.Value {
	node, _ := w.graph.Nodes.Get(a)
	config := w.configs[a].Value
	if node.Type == "" {
		return config
	}
	attributes := config.AsValueMap()
	id := cty.UnknownVal(cty.String)
	if name := values.Plain(attributes["name"]); name.IsKnown() && (w.applied || node.Kind != lang.Resource) {
		id = cty.StringVal("id-" + strings.Trim(show(name), `"`))
	}
	attributes["id"] = id
	attributes["secret"] = cty.StringVal("hunter2").Mark(values.Sensitive)
	if node.Kind == lang.Ephemeral {
		return cty.ObjectVal(attributes).Mark(values.Ephemeral).Mark(values.Sensitive)
	}
	return cty.ObjectVal(attributes)
}

// lines describes the resources, data sources and outputs, one a line.
func (w *walk) lines() string {
	var lines []string
	for a, node := range w.graph.Nodes.Under("") {
		switch config := w.configs[a].Value; node.Kind {
		case lang.Resource, lang.Data:
			lines = append(lines, string(a)+" "+show(config))
		case lang.Output:
			lines = append(lines, string(a)+" "+show(config.GetAttr("value")))
		}
	}
	return strings.Join(lines, "\n")
}

// show spells a value briefly: ? is unknown, ! marks a secret, and an object leaves out what is null or empty.
func show(v cty.Value) string {
	if v.IsMarked() {
		v, _ = v.Unmark()
		return "!" + show(v)
	}
	switch {
	case !v.IsKnown():
		return "?"
	case v.IsNull():
		return "null"
	case v.Type().IsPrimitiveType():
		text, _ := ctyjson.Marshal(v, v.Type())
		return string(text)
	}
	var parts []string
	for key, element := range v.Elements() {
		text := show(element)
		if !lang.IsKeyed(v.Type()) {
			parts = append(parts, text)
		} else if text != "null" && text != "[]" && text != "{}" {
			parts = append(parts, key.AsString()+"="+text)
		}
	}
	if lang.IsKeyed(v.Type()) {
		return "{" + strings.Join(parts, " ") + "}"
	}
	return "[" + strings.Join(parts, " ") + "]"
}

func dedent(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\t", ""))
}
