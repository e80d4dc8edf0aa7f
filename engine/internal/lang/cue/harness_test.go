package cue

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// shared is the evaluator of most tests, so that each also checks that it forgets the one before.
var shared *Evaluator

func TestMain(m *testing.M) {
	Language{}.ServeWorker()
	shared = NewEvaluator(lang.Limits{})
	code := m.Run()
	_ = shared.Close()
	os.Exit(code)
}

func computed(t cty.Type) *schema.Attribute { return &schema.Attribute{Type: t, Computed: true} }

var testSchema = sync.OnceValues(func() (*schema.Provider, error) {
	rule := &schema.Block{Attributes: attributes{"port": required(cty.Number), "note": optional(cty.String)}}
	data, err := (&schema.Definition{
		Config: &schema.Block{Attributes: attributes{"token": optional(cty.String)}},
		Types: map[schema.Kind]map[string]*schema.Type{
			schema.Resource: {
				"port": {Block: &schema.Block{Attributes: attributes{
					"min": optional(cty.Number), "max": optional(cty.Number), "seed": optional(cty.String),
					"id": computed(cty.String), "result": computed(cty.Number), "list": computed(cty.List(cty.String)), "map": computed(cty.Map(cty.String)),
				}}},
				"file": {Block: &schema.Block{
					Attributes: attributes{
						"content": optional(cty.String), "name": optional(cty.String), "size": optional(cty.Number), "id": computed(cty.String),
						"keepers": optional(cty.Map(cty.String)), "lines": optional(cty.List(cty.String)), "any": optional(cty.DynamicPseudoType),
						"members":  optional(cty.Set(cty.String)),
						"password": {Type: cty.String, Optional: true, Sensitive: true}, "key_wo": {Type: cty.String, Optional: true, WriteOnly: true},
					},
					Blocks: map[string]*schema.Nested{"rule": {Nesting: schema.List, Block: rule, MaxItems: 2}, "owner": {Nesting: schema.Single, Block: rule}},
				}},
				"strict": {Block: &schema.Block{
					Attributes: attributes{"length": required(cty.Number)},
					Blocks:     map[string]*schema.Nested{"rule": {Nesting: schema.Set, Block: rule, MinItems: 1}},
				}},
			},
			schema.Data:      {"lookup": {Block: &schema.Block{Attributes: attributes{"name": required(cty.String), "id": computed(cty.String)}}}},
			schema.Ephemeral: {"token": {Block: &schema.Block{Attributes: attributes{"seed": optional(cty.String), "id": computed(cty.String)}}}},
		},
		Functions: map[string]*schema.Function{"upper": {Parameters: []schema.Parameter{{Name: "text", Type: cty.String}}, Result: cty.String}},
	}).Encode()
	if err != nil {
		return nil, err
	}
	return schema.Decode(data)
})

const testSource = "acme/test"

// prelude declares the provider, and P and F as its two main types.
const prelude = `package estate

import "pravo.dev/providers/acme/test"

$test: test.#Provider
#P: $test.#Resource.port
#F: $test.#Resource.file
`

type files map[string]string

// header returns the start of a file, on one line, with the imports that its text needs.
func header(text string) string {
	head := "package estate"
	for _, path := range []string{"encoding/json", "encoding/yaml", "strings", "list", "struct", "pravo.dev/pravo", "pravo.dev/providers/acme/test", "example.com/m/lib"} {
		name := path[strings.LastIndex(path, "/")+1:]
		for _, rest := range strings.Split(text, name+".")[1:] {
			if c := rest[0]; c == '#' || c >= 'A' && c <= 'Z' {
				if !strings.Contains(text, "$"+name+"."+rest) {
					head += fmt.Sprintf(", import %q", path)
					break
				}
			}
		}
	}
	return head + "\n"
}

// input makes a root of files. Those at the top get a header, so that their own text starts on line 2.
func (f files) input() lang.Input {
	all := files{"0.cue": prelude, "cue.mod/module.cue": `module: "example.com/m@v0", language: version: "v0.17.0"`}
	for name, text := range f {
		if all[name] = text; strings.HasSuffix(name, ".cue") && !strings.Contains(text, "package ") {
			all[name] = header(text) + text + "\n"
		}
	}
	var list []snapshot.File
	for name, text := range all {
		sum := sha256.Sum256([]byte(text))
		list = append(list, snapshot.File{Path: name, Hash: hex.EncodeToString(sum[:]), Data: []byte(text)})
	}
	return lang.Input{Source: snapshot.New(".", list), Providers: []lang.Package{{Source: testSource, Version: "1.2.3", SchemaHash: "s", Schema: testSchema}}}
}

func mustLoad(t testing.TB, in lang.Input) *lang.Graph {
	t.Helper()
	g, err := shared.Load(t.Context(), in)
	if err != nil {
		t.Fatalf("Load: %v", err)
	}
	return g
}

func load(t testing.TB, text string) *lang.Graph {
	t.Helper()
	return mustLoad(t, files{"main.cue": text}.input())
}

func refusal(t *testing.T, in lang.Input) *fault.Error {
	t.Helper()
	_, err := shared.Load(t.Context(), in)
	if !fault.Is(err, fault.InvalidSpec) {
		t.Fatalf("Load gave %v, want invalid_spec", err)
	}
	return fault.From(err, "")
}

func nodeAt(t *testing.T, g *lang.Graph, a addr.Addr) *lang.Node {
	t.Helper()
	node, ok := g.Nodes.Get(a)
	if !ok {
		t.Fatalf("there is no node %s among %v", a, addresses(g))
	}
	return node
}

func addresses(g *lang.Graph) (addrs []addr.Addr) {
	for a, node := range g.Nodes.Under("") {
		if node.Kind != lang.Provider && node.Kind != lang.Assertion && !lang.IsGroup(a) {
			addrs = append(addrs, a)
		}
	}
	return addrs
}

// port returns the state of a port, with some attributes replaced.
func port(changes map[string]cty.Value) cty.Value {
	attrs := map[string]cty.Value{
		"min": cty.NumberIntVal(1), "max": cty.NumberIntVal(9), "seed": cty.NullVal(cty.String),
		"id": cty.StringVal("5"), "result": cty.NumberIntVal(5),
		"list": cty.ListVal([]cty.Value{cty.StringVal("x")}), "map": cty.MapVal(map[string]cty.Value{"k": cty.StringVal("v")}),
	}
	for name, value := range changes {
		attrs[name] = value
	}
	return cty.ObjectVal(attrs)
}

var (
	applied = port(nil)
	planned = port(map[string]cty.Value{
		"id": cty.UnknownVal(cty.String), "result": cty.UnknownVal(cty.Number),
		"list": cty.UnknownVal(cty.List(cty.String)), "map": cty.UnknownVal(cty.Map(cty.String)),
	})
	secret = port(map[string]cty.Value{"id": cty.StringVal("hunter2").Mark(values.Sensitive), "result": cty.NumberIntVal(5).Mark(values.Sensitive)})
)

// evalWith evaluates one node, giving it the same value for every node that it reads.
func evalWith(t testing.TB, g *lang.Graph, a addr.Addr, value cty.Value) lang.Config {
	t.Helper()
	configs, err := shared.Eval(t.Context(), g, []addr.Addr{a}, func(addr.Addr) cty.Value { return value })
	if err != nil {
		t.Fatalf("Eval: %v", err)
	}
	return configs[0]
}

// show spells what is set in a configuration: ? is unknown, and a leading ! a secret.
func show(c lang.Config) string {
	if len(c.Diagnostics) > 0 {
		return "error: " + c.Diagnostics[0].Message
	}
	return showValue(c.Value)
}

func showValue(v cty.Value) string {
	if v.IsMarked() {
		plain, _ := v.Unmark()
		return "!" + showValue(plain)
	}
	switch {
	case !v.IsKnown():
		return "?"
	case v.IsNull():
		return "null"
	case v.Type().IsPrimitiveType():
		data := toOutline(v)
		return string(data.AppendCUE(nil))
	}
	var parts []string
	for key, item := range v.Elements() {
		switch text := showValue(item); {
		case !lang.IsKeyed(v.Type()):
			parts = append(parts, text)
		case text != "null" && (text != "[]" || key.AsString() != "rule"):
			parts = append(parts, key.AsString()+":"+text)
		}
	}
	if lang.IsKeyed(v.Type()) {
		return "{" + strings.Join(parts, " ") + "}"
	}
	return "[" + strings.Join(parts, " ") + "]"
}
