package objchange

import (
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/values"
)

func addrs(list string) []addr.Addr {
	var out []addr.Addr
	for text := range strings.FieldsSeq(list) {
		out = append(out, addr.Addr(text))
	}
	return out
}

func TestIgnoreChanges(t *testing.T) {
	for name, c := range map[string]struct{ ignore, prior, config, want string }{
		"nothing on a create":     {`name`, `null`, `"name":"a"`, `"name":"a"`},
		"only what is named":      {`name`, `"name":"a","size":1`, `"name":"b","size":2`, `"name":"a","size":2`},
		"an unknown":              {`name`, `"name":"a"`, `"name":"?"`, `"name":"a"`},
		"a new value":             {`name`, ``, `"name":"b"`, ``},
		"a removed value":         {`name`, `"name":"a"`, ``, `"name":"a"`},
		"a computed-only value":   {`arn`, `"arn":"x"`, ``, ``},
		"a write-only value":      {`once`, ``, `"once":"x"`, `"once":"x"`},
		"a changed key":           {`tags."a-b"`, `"tags":{"a-b":"1","c":"1"}`, `"tags":{"a-b":"2","c":"2"}`, `"tags":{"a-b":"1","c":"2"}`},
		"a new key":               {`tags.a`, `"tags":{"c":"1"}`, `"tags":{"a":"2","c":"1"}`, `"tags":{"c":"1"}`},
		"the only key is new":     {`tags.a`, ``, `"tags":{"a":"2"}`, ``},
		"a key of an unset map":   {`tags.a`, `"tags":{"a":"1","c":"1"}`, ``, `"tags":{"a":"1"}`},
		"a key that nobody has":   {`tags.a`, `"tags":{}`, ``, ``},
		"a key of an unknown map": {`tags.a`, `"tags":{"a":"1"}`, `"tags":"?"`, `"tags":"?"`},
		"within a list":           {`list[1].key`, `"list":[{},{"key":"a"}]`, `"list":[{"key":"b"},{"key":"b"}]`, `"list":[{"key":"b"},{"key":"a"}]`},
		"beyond a list":           {`list[1].key`, `"list":[{}]`, `"list":[{},{"key":"b"}]`, `"list":[{},{"key":"b"}]`},
		"a whole block":           {`set`, `"set":[{"key":"a","id":"1"}]`, ``, `"set":[{"key":"a"}]`},
		"paths that lead nowhere": {`nope name.x zones.x tags[0] ports[0]`, `"name":"a","zones":["a"],"ports":["a"]`, `"name":"b","zones":["b"],"ports":["b"]`, `"name":"b","zones":["b"],"ports":["b"]`},
		"everything":              {`*`, `"name":"a","id":"1","arn":"x","size":1`, `"name":"b","once":"x","list":[{}]`, `"name":"a","size":1,"once":"x"`},
	} {
		t.Run(name, func(t *testing.T) {
			got := IgnoreChanges(thing, value(t, c.prior), value(t, c.config), addrs(strings.Trim(c.ignore, "*")), c.ignore == "*")
			wantValue(t, got, value(t, c.want))
		})
	}
}

func TestReplacePaths(t *testing.T) {
	for name, c := range map[string]struct{ paths, prior, planned, want string }{
		"none on a create":  {`name`, `null`, `"name":"a"`, ``},
		"only what changes": {`size name tags`, `"name":"a","size":1`, `"name":"b","size":1`, `name`},
		"sorted, once each": {`size name size`, ``, `"name":"b","size":1`, `name size`},
		"unknown":           {`name tags.a`, `"name":"a"`, `"name":"?","tags":"?"`, `name tags.a`},
		"write-only":        {`once list[0].once`, `"list":[{}]`, `"list":[{}]`, `list[0].once once`},
		"on one side only":  {`list[1].key tags.a`, `"tags":{"a":"1"}`, `"list":[{},{"key":"a"}]`, `list[1].key tags.a`},
		"on neither side":   {`list[3].key nope`, ``, `"list":[{}]`, ``},
		"within a set":      {`set[0].key ports[0]`, `"set":[{"key":"a"}],"ports":["1"]`, `"set":[{"key":"b"}],"ports":["1"]`, `set[0].key`},
		"null is not empty": {`tags`, ``, `"tags":{}`, `tags`},
	} {
		t.Run(name, func(t *testing.T) {
			var paths []cty.Path
			for _, a := range addrs(c.paths) {
				paths = append(paths, ctyPath(a))
			}
			var got []string
			for _, path := range ReplacePaths(thing, value(t, c.prior), value(t, c.planned), paths) {
				got = append(got, PathString(path))
			}
			if !slices.Equal(got, strings.Fields(c.want)) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestPathStringEndsAtASetElement(t *testing.T) {
	path := cty.GetAttrPath("set").Index(value(t, `"group":{"secret":"hunter2"}`).GetAttr("group")).GetAttr("key")
	if got := PathString(path); got != "set" {
		t.Errorf("got %q", got)
	}
}

func TestNullWriteOnlyDropsOnlyThoseValuesAndMarks(t *testing.T) {
	marked := values.MarkSensitive(value(t, `"name":"a","once":"x","list":[{"key":"k","once":"?"}],"objects":[{"once":"z"}]`),
		[]values.Path{{"name"}, {"once"}, {"list", "0", "once"}, {"objects"}})
	want := values.MarkSensitive(value(t, `"name":"a","list":[{"key":"k"}],"objects":[{}]`), []values.Path{{"name"}, {"objects"}})
	wantValue(t, NullWriteOnly(thing, marked), want)
}

func TestMarkSensitive(t *testing.T) {
	plain := value(t, `"name":"a","secrets":"?","single":{},"map":{"k":{"secret":"x"}},"set":[{"secret":"y"}],"members":[{"key":"k"}]`)
	got := MarkSensitive(thing, values.MarkSensitive(plain, []values.Path{{"name"}}))
	wantValue(t, got, values.MarkSensitive(plain, []values.Path{{"name"}, {"secrets"}, {"map", "k", "secret"}, {"set"}}))
}
