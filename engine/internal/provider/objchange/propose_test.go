package objchange

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

func TestProposedNew(t *testing.T) {
	for name, c := range map[string]struct{ prior, config, want string }{
		"a create proposes the configuration": {`null`, `"name":"a","list":[{"key":"k"}]`, `"name":"a","list":[{"key":"k"}]`},
		"a destroy proposes nothing":          {`"name":"a"`, `null`, `null`},
		"unset computed values are kept":      {`"name":"a","arn":"x","size":1`, `"name":"b"`, `"name":"b","arn":"x","size":1`},
		"a configured value wins":             {`"size":1`, `"size":2`, `"size":2`},
		"an unknown value wins":               {`"size":1`, `"size":"?"`, `"size":"?"`},
		"an optional value is removed":        {`"name":"a"`, ``, ``},
		"a single block":                      {`"single":{"key":"a","id":"1"}`, `"single":{"key":"b"}`, `"single":{"key":"b","id":"1"}`},
		"a single block is added":             {``, `"single":{"key":"b"}`, `"single":{"key":"b"}`},
		"a single block is removed":           {`"single":{"id":"1"}`, ``, ``},
		"a group":                             {`"group":{"id":"1"}`, ``, `"group":{"id":"1"}`},
		"a list by index": {
			`"list":[{"key":"a","id":"1"}]`, `"list":[{"key":"b"},{"key":"a"}]`, `"list":[{"key":"b","id":"1"},{"key":"a"}]`,
		},
		"a list shrinks":   {`"list":[{"id":"1"},{"id":"2"}]`, `"list":[{}]`, `"list":[{"id":"1"}]`},
		"an unknown block": {`"list":[{"id":"1"}]`, `"list":"?"`, `"list":"?"`},
		"an unknown element": {
			`"objects":[{"id":"1"},{"id":"2"}]`, `"objects":["?",{}]`, `"objects":["?",{"id":"2"}]`,
		},
		"a map by key": {
			`"map":{"a":{"id":"1"},"b":{"id":"2"}}`, `"map":{"b":{},"c":{}}`, `"map":{"b":{"id":"2"},"c":{}}`,
		},
		"a set by what was configured": {
			`"set":[{"key":"a","id":"1"},{"key":"b","id":"2"}]`, `"set":[{"key":"b"},{"key":"c"}]`, `"set":[{"key":"b","id":"2"},{"key":"c"}]`,
		},
		"a set element that sets another value is new": {
			`"set":[{"key":"a","id":"1","mode":"x"}]`, `"set":[{"key":"a","mode":"y"}]`, `"set":[{"key":"a","mode":"y"}]`,
		},
		"a prior set element serves once": {
			`"set":[{"key":"a","id":"1","mode":"x"}]`, `"set":[{"key":"a","mode":"x"},{"key":"a"}]`, `"set":[{"key":"a","id":"1","mode":"x"},{"key":"a"}]`,
		},
		"a set element with an unknown is new":                  {`"members":[{"key":"a","id":"1"}]`, `"members":[{"key":"?"}]`, `"members":[{"key":"?"}]`},
		"a nested attribute":                                    {`"object":{"id":"1"}`, `"object":{"key":"a"}`, `"object":{"key":"a","id":"1"}`},
		"a nested attribute that the provider computed is kept": {`"object":{"id":"1"}`, ``, `"object":{"id":"1"}`},
		"a nested attribute that was configured is removed":     {`"object":{"key":"a","id":"1"}`, ``, ``},
		"a nested list is removed":                              {`"objects":[{"id":"1"}]`, ``, ``},
	} {
		t.Run(name, func(t *testing.T) {
			wantValue(t, ProposedNew(thing, value(t, c.prior), value(t, c.config)), value(t, c.want))
		})
	}
}

func TestBlocksWithDynamicAttributesMayDifferInType(t *testing.T) {
	block := &schema.Block{Blocks: map[string]*schema.Nested{"list": {Nesting: schema.List, Block: &schema.Block{
		Attributes: map[string]*schema.Attribute{"v": {Type: cty.DynamicPseudoType, Optional: true, Computed: true}},
	}}}}
	of := func(a, b cty.Value) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{"list": cty.TupleVal([]cty.Value{
			cty.ObjectVal(map[string]cty.Value{"v": a}), cty.ObjectVal(map[string]cty.Value{"v": b}),
		})})
	}
	prior, config := of(cty.True, cty.Zero), of(cty.StringVal("a"), cty.NullVal(cty.DynamicPseudoType))
	proposed := ProposedNew(block, prior, config)
	wantValue(t, proposed, of(cty.StringVal("a"), cty.Zero))
	wantProblems(t, CheckPlanned(block, prior, config, proposed), "")
	wantProblems(t, CheckCompatible(block, UnknownComputed(block, config), proposed), "")
	wantProblems(t, CheckCompatible(block, proposed, prior), "list[0].v: has another type than in the plan")
}

func TestUnknownComputed(t *testing.T) {
	got := UnknownComputed(thing, value(t, `"size":1,"list":[{"mode":"x"}],"objects":[{}]`))
	wantValue(t, got, value(t, `"size":1,"id":"?","arn":"?","object":"?","group":{"id":"?","mode":"?"},
		"list":[{"mode":"x","id":"?"}],"objects":[{"id":"?","mode":"?"}]`))
}

func TestNormalizeMakesNullBlocksAbsentAtEveryDepth(t *testing.T) {
	wantValue(t, Normalize(thing, decode(t, []byte(`{}`), thing.ImpliedType())), thing.EmptyValue())

	outer := &schema.Block{Blocks: map[string]*schema.Nested{"things": {Nesting: schema.List, Block: thing}}}
	got := Normalize(outer, decode(t, []byte(`{"things":[{}]}`), outer.ImpliedType()))
	wantValue(t, got.GetAttr("things"), cty.ListVal([]cty.Value{thing.EmptyValue()}))
}
