package objchange

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestCheckPlanned(t *testing.T) {
	const (
		neither = ": was planned as neither its configured nor its prior value"
		unset   = ": is neither configured nor computed, but was planned with a value"
	)
	for name, c := range map[string]struct{ prior, config, planned, want string }{
		"as configured":               {`null`, `"name":"a","tags":{"k":"?"}`, `"name":"a","tags":{"k":"?"},"arn":"?","size":3`, ""},
		"as before":                   {`"name":"A"`, `"name":"a"`, `"name":"A"`, ""},
		"a destroy":                   {`"name":"a"`, `null`, `null`, ""},
		"a write-only value left out": {`null`, `"once":"x","list":[{"once":"y"}]`, `"list":[{}]`, ""},
		"computed parts of nested objects": {
			`null`, `"objects":[{"key":"a"}],"set":[{"key":"a"}],"map":{"a":{}}`,
			`"objects":[{"key":"a","id":"?"}],"set":[{"key":"a","id":"?"}],"map":{"a":{"id":"1"}}`, "",
		},
		"an unknown block stays so":   {`null`, `"list":"?"`, `"list":"?"`, ""},
		"another value":               {`"name":"a"`, `"name":"b"`, `"name":"c"`, "name" + neither},
		"a configured computed value": {`null`, `"size":1`, `"size":"?"`, "size" + neither},
		"a configured value dropped":  {`null`, `"name":"a"`, ``, "name" + neither},
		"an unknown made known":       {`null`, `"name":"?"`, `"name":"a"`, "name" + neither},
		"a value from nowhere":        {`null`, ``, `"name":"a"`, "name" + unset},
		"a removed value kept":        {`"name":"a"`, ``, `"name":"a"`, "name" + unset},
		"no object":                   {`null`, ``, `null`, "is configured, but was planned as null"},
		"an object instead of none":   {``, `null`, ``, "is not configured, but was planned"},
		"a write-only value kept": {
			`null`, `"once":"x","list":[{"once":"y"}]`, `"once":"x","list":[{"once":"y"}]`,
			"list[0].once: is write-only, but was planned with a value\nonce: is write-only, but was planned with a value",
		},
		"a block from nowhere":      {`null`, ``, `"single":{}`, "single: is not configured, but was planned"},
		"a block dropped":           {`null`, `"single":{}`, ``, "single: is configured, but was planned as null"},
		"a block made unknown":      {`null`, `"list":[{}]`, `"list":"?"`, "list: is known in the configuration, but was planned as unknown"},
		"an unknown block made up":  {`null`, `"list":"?"`, `"list":[{}]`, "list: is unknown in the configuration, but was planned as known"},
		"a longer list":             {`null`, `"list":[{}]`, `"list":[{},{}]`, "list: " + wrongCount},
		"a longer set":              {`null`, `"set":[{}]`, `"set":[{"id":"1"},{"id":"2"}]`, "set: " + wrongCount},
		"an emptied set":            {`null`, `"members":[{}]`, `"members":[]`, "members: " + wrongCount},
		"an unknown set element":    {`null`, `"set":[{}]`, `"set":["?"]`, "set: was planned with an element that is unknown as a whole"},
		"another key":               {`null`, `"map":{"a-b":{}}`, `"map":{"c":{}}`, `map."a-b": is configured, but was planned as null`},
		"another value in a list":   {`null`, `"objects":[{"key":"a"}]`, `"objects":[{"key":"b"}]`, "objects[0].key" + neither},
		"a prior value in a list":   {`"list":[{"key":"A"}]`, `"list":[{"key":"a"}]`, `"list":[{"key":"A"}]`, ""},
		"every problem is reported": {`null`, `"size":1`, `"name":"a","size":2`, "name" + unset + "\nsize" + neither},
	} {
		t.Run(name, func(t *testing.T) {
			wantProblems(t, CheckPlanned(thing, value(t, c.prior), value(t, c.config), value(t, c.planned)), c.want)
		})
	}
}

func TestCheckCompatible(t *testing.T) {
	const (
		changed  = ": has another value than in the plan"
		elements = ": has other elements than in the plan"
	)
	for name, c := range map[string]struct{ planned, actual, want string }{
		"the same":                     {`"name":"a","ports":["1"]`, `"name":"a","ports":["1"]`, ""},
		"unknowns become anything":     {`"name":"?","tags":"?","list":"?","arn":"?"`, `"name":"a","list":[{}],"arn":"?"`, ""},
		"gone as planned":              {`null`, `null`, ""},
		"a value changes":              {`"name":"a"`, `"name":"b"`, "name" + changed},
		"the last digit changes":       {`"size":7227701560655103597`, `"size":7227701560655103598`, "size" + changed},
		"a value appears":              {``, `"name":""`, "name: was null in the plan, but now has a value"},
		"a value goes":                 {`"name":"a"`, ``, "name: had a value in the plan, but is now null"},
		"the object goes":              {``, `null`, "had a value in the plan, but is now null"},
		"a value becomes unknown":      {`"name":"a"`, `"name":"?"`, "name: was known in the plan, but is now unknown"},
		"a value beside an unknown":    {`"zones":["?","a"]`, `"zones":["x","b"]`, "zones[1]" + changed},
		"a list grows":                 {`"zones":["?"]`, `"zones":["a","b"]`, "zones: has another number of elements than in the plan"},
		"a key changes":                {`"tags":{"a":"?"}`, `"tags":{"b":"x"}`, "tags: has other keys than in the plan"},
		"a nested value changes":       {`"map":{"a":{"key":"x"}}`, `"map":{"a":{"key":"y"}}`, "map.a.key" + changed},
		"a secret's keys are not told": {`"secrets":{"k":"a","l":"a"}`, `"secrets":{"k":"b","l":"b"}`, "secrets" + changed},
		"unknown set elements merge":   {`"ports":["a","?","?"]`, `"ports":["a"]`, ""},
		"set elements are completed":   {`"set":[{"key":"a","id":"?"},{"key":"b","id":"?"}]`, `"set":[{"key":"b","id":"1"},{"key":"a","id":"2"}]`, ""},
		"a known set changes":          {`"ports":["a"]`, `"ports":["b"]`, "ports" + elements},
		"a set loses a known element":  {`"ports":["a","?"]`, `"ports":["b"]`, "ports" + elements},
		"a set grows":                  {`"ports":["?"]`, `"ports":["a","b"]`, "ports" + elements},
		"a set gains a stranger": {
			`"set":[{"key":"a","id":"?"},{"key":"a","mode":"?"}]`, `"set":[{"key":"a"},{"key":"b"}]`, "set" + elements,
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantProblems(t, CheckCompatible(thing, value(t, c.planned), value(t, c.actual)), c.want)
		})
	}
}

func TestAnUnknownKeepsItsRefinements(t *testing.T) {
	const outside = "is outside what the plan said it could be"
	planned := cty.UnknownVal(cty.String).Refine().NotNull().StringPrefixFull("arn:").NewValue()
	wantProblems(t, CheckCompatible(thing, planned, cty.StringVal("arn:1")), "")
	wantProblems(t, CheckCompatible(thing, planned, cty.StringVal("urn:1")), outside)
	wantProblems(t, CheckCompatible(thing, planned, cty.NullVal(cty.String)), outside)
	wantProblems(t, CheckCompatible(thing, planned, cty.True), outside)
}

func TestEquivalent(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{``, `"name":"","tags":{},"zones":[],"ports":[]`, true},
		{`"set":[{"key":""},{"key":"a"}]`, `"set":[{"key":"a","mode":""},{}]`, true},
		{`"size":1.0`, `"size":1`, true},
		{``, `"size":0`, false},
		{``, `"single":{}`, false},
		{``, `"zones":[""]`, false},
		{`"name":"a"`, `"name":"?"`, false},
		{`"tags":{"a":""}`, `"tags":{"b":""}`, false},
		{`"zones":["a","b"]`, `"zones":["b","a"]`, false},
		{`"ports":["a"]`, `"ports":["b"]`, false},
	} {
		a, b := value(t, c.a), value(t, c.b)
		if Equivalent(a, b) != c.want || Equivalent(b, a) != c.want {
			t.Errorf("Equivalent({%s}, {%s}) is not %v both ways", c.a, c.b, c.want)
		}
	}
}
