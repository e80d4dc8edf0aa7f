package fake

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

const (
	// File is the one file of a specification.
	File = "main.fake"
	// Instance is the address of the provider node, which every specification has.
	Instance addr.Addr = "fake"
)

// Thing declares one node. Its Name and Value are literal text, or read another node, as "=a.id" does.
type Thing struct {
	Addr addr.Addr
	// Kind is Resource when empty. It may be Data, which finds an object by Name, or Output, which gives Value.
	Kind lang.Kind
	// Name is Addr when empty. Changing it replaces the object.
	Name string
	// Value changes in place.
	Value string

	From      addr.Addr
	Import    string
	Lifecycle lang.Lifecycle
}

// Language makes a Thing the recipe of its node.
func (Thing) Language() string { return "fake" }

// Source returns the specification that declares the things.
func Source(things ...Thing) *snapshot.Snapshot {
	return snapshot.New(".", []snapshot.File{{Path: File, Data: encode(things)}})
}

func encode(things []Thing) []byte {
	data, _ := json.Marshal(things) // Text and flags always marshal.
	return data
}

// Evaluator evaluates what Source returns.
type Evaluator struct{}

// Load returns the graph of the things, and of their provider.
func (Evaluator) Load(_ context.Context, input lang.Input) (*lang.Graph, error) {
	file, _ := input.Source.File(File)
	var things []Thing
	if err := json.Unmarshal(file.Data, &things); err != nil {
		return nil, fault.New(fault.InvalidSpec, "Make the source with fake.Source.", "%s: %v", File, err)
	}
	nodes := []*lang.Node{{Addr: Instance, Kind: lang.Provider, Source: ProviderSource, Recipe: Thing{}}}
	for i, thing := range things {
		nodes = append(nodes, thing.node(fault.Position{File: File, Line: i + 1}))
	}
	graph := new(lang.Graph).Edit(nodes, nil)
	graph.Given = input.Given
	graph.FindOutsideInput = func(_, _ *lang.Graph) string { return "" }
	return graph, nil
}

func (t Thing) node(pos fault.Position) *lang.Node {
	t.Name = cmp.Or(t.Name, string(t.Addr))
	node := &lang.Node{
		Addr:        t.Addr,
		Kind:        cmp.Or(t.Kind, lang.Resource),
		Pos:         pos,
		From:        t.From,
		Lifecycle:   t.Lifecycle,
		Fingerprint: snapshot.Hash(encode([]Thing{t})),
		Files:       []string{File},
		Recipe:      t,
	}
	for _, set := range []struct{ name, text string }{{"name", t.Name}, {"value", t.Value}} {
		attribute := lang.Attribute{Name: set.name, Pos: pos}
		if read, ok := reference(set.text); ok {
			attribute.Reads = []lang.Reference{read}
			node.Reads = append(node.Reads, read.Addr)
		}
		node.Attributes = append(node.Attributes, attribute)
	}
	node.Reads = addr.Sorted(node.Reads)
	node.Deps = slices.Clone(node.Reads)
	if node.Kind != lang.Output {
		node.Type = Type
		node.Source = ProviderSource
		node.Instance = Instance
		node.Deps = addr.Sorted(append(node.Deps, Instance))
	}
	return node
}

// reference reads text such as "=a.id".
func reference(text string) (lang.Reference, bool) {
	path, ok := strings.CutPrefix(text, "=")
	dot := strings.LastIndex(path, ".")
	if !ok || dot < 0 {
		return lang.Reference{}, false
	}
	return lang.Reference{Addr: addr.Addr(path[:dot]), Attribute: path[dot+1:]}, true
}

// Eval returns the configuration of each node.
func (Evaluator) Eval(
	_ context.Context, graph *lang.Graph, nodes []addr.Addr, valueOf func(addr.Addr) cty.Value,
) ([]lang.Config, error) {
	evaluate := func(text string) cty.Value {
		if read, ok := reference(text); ok {
			return valueOf(read.Addr).GetAttr(read.Attribute)
		}
		return cty.StringVal(text)
	}
	configs := make([]lang.Config, len(nodes))
	for i, a := range nodes {
		node, _ := graph.Nodes.Get(a)
		thing := node.Recipe.(Thing)
		switch node.Kind {
		case lang.Provider:
			configs[i].Value = cty.EmptyObjectVal
		case lang.Output:
			configs[i].Value = cty.ObjectVal(map[string]cty.Value{
				"value":       evaluate(thing.Value),
				"description": cty.NullVal(cty.String),
				"sensitive":   cty.False,
			})
		default:
			configs[i].Value = object(cty.NullVal(cty.String), evaluate(thing.Name), evaluate(thing.Value))
			configs[i].Import = thing.Import
		}
	}
	return configs, nil
}
