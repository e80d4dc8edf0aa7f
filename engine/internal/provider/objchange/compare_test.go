package objchange

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

var taggedBlock = &schema.Block{
	Attributes: map[string]*schema.Attribute{
		"tags":     {Type: cty.Map(cty.String), Optional: true},
		"tags_all": {Type: cty.Map(cty.String), Optional: true, Computed: true},
		"size":     {Type: cty.Number, Computed: true},
	},
	Blocks: map[string]*schema.Nested{"rule": {Nesting: schema.List, Block: &schema.Block{
		Attributes: map[string]*schema.Attribute{
			"port": {Type: cty.Number, Optional: true},
			"hits": {Type: cty.Number, Computed: true},
		},
	}}},
}

func tagged(t *testing.T, text string) cty.Value {
	t.Helper()
	v, err := ctyjson.Unmarshal([]byte("{"+text+"}"), taggedBlock.ImpliedType())
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestCompare(t *testing.T) {
	type names = []string
	tests := []struct {
		before, after string
		ignore        addr.Addr
		want          Differences
	}{
		{``, `"tags": {}`, "", Differences{}},
		{`"size": 1`, `"size": 2`, "", Differences{Computed: names{"size"}}},
		{`"rule": [{"hits": 1}]`, `"rule": [{"hits": 2}]`, "", Differences{Computed: names{"rule"}}},
		{`"rule": [{"port": 1}]`, `"rule": [{"port": 2}]`, "", Differences{Settable: names{"rule"}}},
		{`"rule": [{"port": 1}]`, `"rule": [{"port": 2}]`, "rule[0].port", Differences{Ignored: names{"rule"}}},
		{`"rule": [{"port": 1}]`, `"rule": []`, "rule[0].port", Differences{Settable: names{"rule"}}},
		{``, `"tags": {"a": "1"}, "tags_all": {"a": "1"}`, "tags.a", Differences{Ignored: names{"tags", "tags_all"}}},
		{`"tags": {"a": "1"}, "tags_all": {"a": "1"}`, ``, "tags", Differences{Ignored: names{"tags", "tags_all"}}},
		{``, `"tags": {"a": "1", "b": "1"}`, "tags.a", Differences{Settable: names{"tags"}}},
		{
			``, `"tags": {"a": "1"}, "tags_all": {"a": "1", "default": "1"}`, "tags.a",
			Differences{Settable: names{"tags_all"}, Ignored: names{"tags"}},
		},
		{``, `"tags": {"a": "1"}, "size": 1`, "*", Differences{Computed: names{"size"}, Ignored: names{"tags"}}},
	}
	for _, test := range tests {
		var paths []addr.Addr
		if test.ignore != "" && test.ignore != "*" {
			paths = append(paths, test.ignore)
		}
		got := Compare(taggedBlock, tagged(t, test.before), tagged(t, test.after), paths, test.ignore == "*")
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("{%s} to {%s}, ignoring %q (-want +got):\n%s", test.before, test.after, test.ignore, diff)
		}
	}
}

func TestRebase(t *testing.T) {
	for _, test := range []struct{ base, planned, now, want string }{
		{`"size": 1`, `"size": 2`, `"size": 3`, `"size": 2`},
		{``, `"tags": {"a": "1"}`, `"tags": {"b": "1"}`, `"tags": {"a": "1", "b": "1"}`},
		{`"tags": {"a": "1", "b": "1"}`, `"tags": {"a": "2", "b": "1"}`, `"tags": {"a": "1"}`, `"tags": {"a": "2"}`},
		{`"tags": {"a": "1"}`, `"tags": {}`, `"tags": {"a": "1", "b": "1"}`, `"tags": {"b": "1"}`},
		{
			`"rule": [{"port": 1}]`, `"rule": [{"port": 2}]`,
			`"rule": [{"port": 1, "hits": 5}]`, `"rule": [{"port": 2, "hits": 5}]`,
		},
	} {
		got := Rebase(tagged(t, test.base), tagged(t, test.planned), tagged(t, test.now))
		if !got.RawEquals(tagged(t, test.want)) {
			t.Errorf("%+v gives %#v", test, got)
		}
	}
}
