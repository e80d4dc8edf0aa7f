package policy_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Each fragment has a %s for the fragment, or the name, that it builds on.
var (
	// routes pass a value along without looking at it.
	routes = []string{
		`%s`, `(%s)`, `{v: %s}.v`, `{"v": %s}["v"]`, `[%s][0]`, `[0, %s][1]`, `(%s & _)`, `(*%s | null)`, `(#Box & {in: %s}).out`,
		`[for x in [%s] {x}][0]`, `{for k, x in {v: %s} {(k): x}}.v`, `{let l = %s, v: l}.v`, `{v: w, w: %s}.v`, `{V=u: %s, v: V}.v`,
		`list.Reverse([%s, 0])[1]`, `list.Concat([[0], [%s]])[1]`, `[0, %s][1:][0]`, `{v: %s}[strings.ToLower("V")]`, `and([%s])`,
		`{[string]: %s, v: _}.v`, `{if strings.ToLower("A") == "a" {v: %s}}.v`, `{{v: %s}}.v`, `{(strings.ToLower("V")): %s}.v`,
		`json.Unmarshal(json.Marshal(%s))`, `{for x in w {v: x}, if true {w: [%s]}, w: [...]}.v`, `{_h: %s, v: _h}.v`,
	}
	tests = []string{
		`%s == "0777"`, `%s != "0644"`, `!(%s =~ "4$")`, `(%s & "0777") != _|_`, `(%s & "0644") == _|_`, `list.Contains([%s], "0777")`,
		`"\(%s)" == "0777"`, `{"0777": true}[%s] != _|_`, `strings.Count(%s, "7") > 0`, `[%s] == ["0777"]`, `(*(%s == "0777") | false)`,
	}
	rules = []string{
		`changes: _, for c in changes if %s {error("no")}`,
		`changes: _, for c in changes {if %s {require_approval: a: "b"}}`,
		`changes: [...{after: _, let c = {"after": after}, if %s {error("no")}}]`,
		`changes: _, _bad: [for c in changes if %s {c}], if len(_bad) > 0 {error("no")}`,
		`changes: _, for c in changes {_ok: false & (%s)}`,
	}
)

// Whatever way a policy takes to a value, it must not pass the unknown one if it would stop a value that this could become.
func TestUnknownValueIsNeverPassedWhereAKnownOneIsStopped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	wrap := func(fragments []string, inner string) string {
		return strings.Replace(fragments[random.IntN(len(fragments))], "%s", inner, 1)
	}
	document := func(perm string) string {
		return fmt.Sprintf(`{"changes": [{"addr": "f", "after": {"id": "1", "perm": %s}}]}`, perm)
	}
	const trials = 100
	telling := 0
	for range trials {
		value := wrap(routes, wrap(routes, wrap(routes, "c")+".after")+".perm")
		text := imports + "#Box: {in: _, out: in}\n" + wrap(rules, wrap(tests, value))
		if outcome(text, document(`"0644"`)) != "pass" || outcome(text, document(`"0777"`)) == "pass" {
			continue
		}
		telling++
		if got := outcome(text, document(`{"$unknown": true}`)); got == "pass" {
			t.Errorf("%s\ngives %s", text, got)
		}
	}
	if telling < trials*3/4 {
		t.Errorf("only %d of %d policies told a good value from a bad one", telling, trials)
	}
}
