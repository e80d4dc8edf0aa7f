package cue

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
)

func recipeOf(n *lang.Node) *recipe { return n.Recipe.(*recipe) }

func (*recipe) Language() string { return "cue" }

// recipe is what Eval needs of a node.
type recipe struct {
	body     outline.Value
	importID *outline.Value
	// path leads to the node, or to the field that an assertion is about.
	path []outline.Label
	// lists holds the long lists of reads that the formulas refer to.
	lists []*readList
	// given holds what must be read from Graph.Given.
	given    []outline.Read
	block    *schema.Block
	function *schema.Function
}

func required(t cty.Type) *schema.Attribute { return &schema.Attribute{Type: t, Required: true} }
func optional(t cty.Type) *schema.Attribute { return &schema.Attribute{Type: t, Optional: true} }

type attributes = map[string]*schema.Attribute

var stateBlock = &schema.Nested{
	Nesting: schema.Single,
	Block:   &schema.Block{Attributes: attributes{"path": required(cty.String)}},
}

// ownBlocks describes the nodes whose fields no provider defines.
var ownBlocks = map[lang.Kind]*schema.Block{
	lang.Call: {Attributes: attributes{"args": optional(cty.DynamicPseudoType)}},
	lang.Output: {Attributes: attributes{
		"value":       optional(cty.DynamicPseudoType),
		"description": optional(cty.String),
		"sensitive":   optional(cty.Bool),
	}},
	lang.Env:           {Attributes: attributes{"name": required(cty.String), "default": optional(cty.String)}},
	lang.SecretEnv:     {Attributes: attributes{"name": required(cty.String)}},
	lang.Assertion:     {},
	lang.RemoteOutputs: {Attributes: attributes{"state": {Nested: stateBlock, Required: true}}},
}

var (
	envType    = cty.Object(map[string]cty.Type{"value": cty.String})
	remoteType = cty.Object(map[string]cty.Type{"outputs": cty.DynamicPseudoType})
)

// catalog checks outlines against the schemas of their providers.
type catalog struct {
	packages map[string]lang.Package
	schemas  map[string]*schema.Provider
	lists    []*readList
	// groups holds, by address, the nodes that stand for some of the lists.
	groups sync.Map
}

func newCatalog(providers []lang.Package) (*catalog, error) {
	c := &catalog{packages: map[string]lang.Package{}, schemas: map[string]*schema.Provider{}}
	for _, p := range providers {
		types, err := p.Schema() // It is decoded once, and each type only when it is asked for.
		if err != nil {
			return nil, err
		}
		c.packages[p.Source] = p
		c.schemas[p.Source] = types
	}
	return c, nil
}

// block returns the schema of a node's configuration, or nil if its provider has no such type.
func (c *catalog) block(id outline.Identity) *schema.Block {
	p := c.schemas[id.Source]
	switch kind := id.Kind; {
	case kind == lang.Provider:
		return p.Config
	case kind == lang.Call && p.Functions[id.Type] == nil:
		return nil
	case ownBlocks[kind] != nil:
		return ownBlocks[kind]
	}
	if t := p.Type(schema.Kind(id.Kind), id.Type); t != nil {
		return t.Block
	}
	return nil
}

// stranger returns what a reader can count on before anything is known of a node.
func (c *catalog) stranger(id outline.Identity) cty.Value {
	t := cty.DynamicPseudoType
	switch kind, block := id.Kind, c.block(id); {
	case block == nil:
	case kind == lang.Call:
		t = cty.Object(map[string]cty.Type{"result": c.schemas[id.Source].Functions[id.Type].Result})
	case kind == lang.Env || kind == lang.SecretEnv:
		t = envType
	case kind == lang.RemoteOutputs:
		t = remoteType
	default:
		t = block.ImpliedType()
	}
	if id.Kind == lang.Ephemeral || id.Kind == lang.SecretEnv {
		return cty.UnknownVal(t).Mark(values.Ephemeral)
	}
	return cty.UnknownVal(t)
}

// misread says why the node that is read cannot have the path, or returns "".
func (c *catalog) misread(read outline.Read) string {
	t := c.stranger(read.Node).Type()
	for i, step := range read.Path {
		next, ok := typeAt(t, step)
		if ok {
			t = next
			continue
		}
		name := addr.Addr("").Append(step)
		hint := ""
		switch {
		case t.IsObjectType():
			hint = lang.DidYouMean(step.Label, slices.Collect(maps.Keys(t.AttributeTypes())))
		case t.IsListType() || t.IsSetType():
			hint = "; it is a list, so select an element first, as in [0]"
		}
		return string(read.Node.Addr.Append(read.Path[:i]...)) + " has no attribute " + string(name) + hint
	}
	return ""
}

// diagnoseAt returns a diagnostic whose message starts with the address, unless that is the root.
func diagnoseAt(pos fault.Position, a addr.Addr, message string) fault.Diagnostic {
	if a == "" {
		return lang.Diagnose(pos, a, "%s", message)
	}
	return lang.Diagnose(pos, a, "%s: %s", a, message)
}

// typeAt returns the type of what a step leads to within a type.
func typeAt(t cty.Type, step addr.Step) (cty.Type, bool) {
	switch {
	case t == cty.DynamicPseudoType:
		return t, true
	case !step.IsIndex && t.IsObjectType() && t.HasAttribute(step.Label):
		return t.AttributeType(step.Label), true
	case !step.IsIndex && t.IsMapType(), step.IsIndex && (t.IsListType() || t.IsSetType()):
		return t.ElementType(), true
	case step.IsIndex && t.IsTupleType() && step.Index < t.Length():
		return t.TupleElementType(step.Index), true
	}
	return cty.DynamicPseudoType, false
}

// checked is a node, and what is wrong with it.
type checked struct {
	node     *lang.Node
	problems []fault.Diagnostic
}

// nodes checks those of a delta. It does so on all processors, while it decodes the rest.
func (c *catalog) nodes(delta *outline.Delta) (map[addr.Addr]*checked, error) {
	all := make(map[addr.Addr]*checked, delta.Work.Nodes)
	var checking errgroup.Group
	checking.SetLimit(runtime.GOMAXPROCS(0))
	stream := bytes.NewReader(delta.Nodes)
	for decoder := gob.NewDecoder(stream); stream.Len() > 0; {
		var outlines []*outline.Node
		if err := decoder.Decode(&outlines); err != nil {
			return nil, errors.Join(err, checking.Wait())
		}
		results := make([]checked, len(outlines))
		for i, o := range outlines {
			all[o.Addr] = &results[i]
		}
		check := func() error {
			for i, o := range outlines {
				results[i].node, results[i].problems = c.node(o)
			}
			return nil
		}
		checking.Go(func() error { return fault.Contain(check) })
	}
	for _, a := range delta.Removed {
		delete(all, a)
	}
	return all, checking.Wait()
}

// node returns the Node of an outline, and what is wrong with it whatever it reads turns out to be.
func (c *catalog) node(o *outline.Node) (*lang.Node, []fault.Diagnostic) {
	n := &lang.Node{
		Addr: o.Addr, Kind: o.Kind, Pos: o.Pos, Type: o.Type, Source: o.Source, Instance: o.Instance,
		From: o.From, Reordered: o.Reordered,
		Files: o.Files, Fingerprint: o.Fingerprint + c.packages[o.Source].SchemaHash,
		Recipe: &recipe{path: o.Path, lists: c.lists, given: o.Given, block: c.block(o.Identity)},
	}
	if recipeOf(n).block == nil {
		return n, []fault.Diagnostic{c.unknownType(n)}
	}
	if n.Kind == lang.Call {
		recipeOf(n).function = c.schemas[n.Source].Functions[n.Type]
	}
	problems := c.takeMeta(n, o)
	recipeOf(n).body = o.Body
	c.wire(n, o)
	problems = append(problems, c.checkBody(o)...)
	if len(problems) > 0 {
		return n, problems
	}
	trial := evaluation{stranger: c.stranger}
	return n, trial.config(n).Diagnostics
}

// typeNames lists a provider's types of one kind, or its functions.
func (c *catalog) typeNames(kind lang.Kind, source string) []string {
	if kind == lang.Call {
		return slices.Collect(maps.Keys(c.schemas[source].Functions))
	}
	return c.schemas[source].Names(schema.Kind(kind))
}

func (c *catalog) unknownType(n *lang.Node) fault.Diagnostic {
	what := string(n.Kind) + " type"
	if n.Kind == lang.Call {
		what = "function"
	}
	hint := cmp.Or(lang.DidYouMean(n.Type, c.typeNames(n.Kind, n.Source)), "; the schema tool lists those it has")
	return lang.Diagnose(n.Pos, n.Addr, "%s: provider %s has no %s %s%s", n.Addr, n.Source, what, n.Type, hint)
}
