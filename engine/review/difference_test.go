package review

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine/internal/model/report"
)

func rowsOf(t *testing.T, before, after any, detail report.Detail) string {
	t.Helper()
	side := func(v any) report.Attributes {
		raw, err := json.Marshal(v)
		if err != nil {
			t.Fatal(err)
		}
		return report.Attributes{"v": raw}
	}
	c := report.Change{
		Action: report.Update, Before: side(before), After: side(after), Changed: []string{"v"}, Detail: detail,
	}
	var out strings.Builder
	for _, row := range Describe(c, Essentials).Rows {
		fmt.Fprintf(&out, "\n%-1s%s%s", row.Glyph, strings.Repeat("  ", row.Depth), row)
	}
	return out.String()
}

func TestDifferences(t *testing.T) {
	type object = map[string]any
	padding := strings.Repeat("p", 80)
	masked := object{"$sensitive": true}
	rule := func(port int, from string) object {
		return object{"port": port, "from": from, "protocol": "tcp", "note": padding}
	}
	for _, c := range []struct {
		name          string
		before, after any
		detail        report.Detail
		want          string
	}{{
		name:   "a member of JSON, with its path",
		before: `{"Id":"` + padding + `","Statement":[{"Effect":"Deny"},{"Effect":"Allow","Action":["s3:Get"]}]}`,
		after:  `{"Id":"` + padding + `","Statement":[{"Effect":"Deny"},{"Effect":"Allow","Action":["s3:*"]}]}`,
		want: `
~  v: json({
~    Statement: [
       (1 unchanged element)
~      {
         Effect: "Allow"
~        Action: [
-          "s3:Get" # v.Statement[1].Action[0]
+          "s3:*" # v.Statement[1].Action[0]
         ]
       }
     ]
     (1 unchanged field)
   })`,
	}, {
		name:   "the order of keys, beside another edit",
		before: `{"a":{"x":1,"y":2},"b":1.0,"c":"` + padding + `"}`,
		after:  `{"a":{"y":2,"x":1},"b":1,"c":"` + padding + `"}`,
		want: `
~  v: json({
~    b: 1.0 -> 1 # v.b
     (2 unchanged fields)
~    order of keys in v.a: x, y -> y, x
   })`,
	}, {
		name:   "another spelling of a string, and a null",
		before: `{"a":"A","c":"` + padding + `"}`,
		after:  `{"a":"\u0041","b":null,"c":"` + padding + `"}`,
		want: `
~  v: json({
~    a: "A" -> "\u0041" # v.a
+    b: null # v.b
     (1 unchanged field)
   })`,
	}, {
		name:   "only white space",
		before: `{"a":1,"c":"` + padding + padding + `"}`,
		after:  `{"a": 1,"c":"` + padding + padding + `"}`,
		want: `
~  v: "{\"a\":1,\"c\":\"pppppppppppppppppppppp…(141 unchanged characters)…" -> ` +
			`"{\"a\": 1,\"c\":\"pppppppppppppppppppppp…(141 unchanged characters)…"`,
	}, {
		name:   "quotes in YAML",
		before: "a: 1\nb:\n  debug: \"no\"\nc: 3\n",
		after:  "a: 1\nb:\n  debug: no\nc: 3\n",
		want: `
~  v: yaml({
~    b: {
~      debug: "no" -> no # v.b.debug
     }
     (2 unchanged fields)
   })`,
	}, {
		name:   "an anchor in YAML",
		before: "a: &x 1\nb: 2\nc: *x\n",
		after:  "a: 1\nb: &x 2\nc: *x\n",
		want: `
~  v: """
-    a: &x 1
-    b: 2
+    a: 1
+    b: &x 2
     c: *x
     
   """`,
	}, {
		name:   "a member of a set that moves as it changes",
		before: []any{rule(22, "10.0.0.0/8"), rule(80, "a"), rule(443, "b")},
		after:  []any{rule(80, "a"), rule(443, "b"), rule(22, "0.0.0.0/0")},
		detail: report.Detail{Sets: []string{"v"}},
		want: `
~  v: [
~    {
~      from:     "10.0.0.0/8" -> "0.0.0.0/0"
       port:     22
       protocol: "tcp"
       (1 unchanged field)
     }
     (2 unchanged members)
   ]`,
	}, {
		name:   "an element of a list that only moves",
		before: []any{"first", padding, padding + "q"},
		after:  []any{padding, padding + "q", "first"},
		want: `
~  v: [
-    "first"
     (2 unchanged elements)
+    "first"
   ]`,
	}, {
		name:   "a secret beside another edit",
		before: object{"key": masked, "old": masked, "n": 1},
		after:  object{"key": masked, "old": masked, "n": 2},
		detail: report.Detail{ChangedSecrets: []string{"v.key"}},
		want: `
~  v: {
~    key: (sensitive value) -> (sensitive value)
~    n:   1 -> 2
     (1 unchanged field)
   }`,
	}} {
		t.Run(c.name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, rowsOf(t, c.before, c.after, c.detail)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestManyScatteredEditsAreEachShownAlone(t *testing.T) {
	before := make([]string, 6000)
	for i := range before {
		before[i] = fmt.Sprint("line ", i)
	}
	after := slices.Clone(before)
	for i := 7; i < len(after); i += 20 {
		after[i] += " edited"
	}
	got := rowsOf(t, strings.Join(before, "\n"), strings.Join(after, "\n"), report.Detail{})
	if added := strings.Count(got, "\n+"); added != 300 || strings.Count(got, " edited") != 300 {
		t.Errorf("%d lines are shown as added for 300 edits", added)
	}
}

func TestNamesLeaveNoneOut(t *testing.T) {
	got := Names([]string{"w10", "w8", "db", "w9", "w11", "w13", "n[01].a", "n[02].a", "n[03].a", "n[04].a", "w012"})
	want := []string{"w{8..11}", "w012", "w13", "db", "n[{01..04}].a"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
