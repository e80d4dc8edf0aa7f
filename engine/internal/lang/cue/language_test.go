package cue

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

func TestEveryKindOfNode(t *testing.T) {
	g := load(t, `$settings: pravo.#Settings & {refresh: "1h", state: path: "../state"}
		$west: test.#Provider & {token: "t", $version: "~> 1.2", $path: "./bin"}
		home: pravo.#Env & {name: "HOME", default: "/"}
		key: pravo.#SecretEnv & {name: "KEY"}
		net: pravo.#RemoteOutputs & {state: path: "../net"}
		found: $west.#Data.lookup & {name: net.outputs.vpc}
		call: $test.#Function.upper & {args: [home.value]}
		out: url: pravo.#Output & {value: {host: call.result, from: home.name}}
		svc: "a-b": [$west.#Resource.port]
		_hidden: #P, #Definition: #P, optional?: #P`)
	input := cty.ObjectVal(map[string]cty.Value{
		"value": cty.StringVal("v"), "result": cty.StringVal("R"), "outputs": cty.ObjectVal(map[string]cty.Value{"vpc": cty.StringVal("vpc-1")}),
	})
	want := map[addr.Addr]string{
		"$test": `provider  {}`, "$west": `provider  {token:"t"}`,
		"home": `env  {default:"/" name:"HOME"}`, "key": `secret_env  {name:"KEY"}`, "net": `remote_outputs  {path:"../net"}`,
		"found": `data $west {name:"vpc-1"}`, "call": `call $test {args:["v"]}`, `svc."a-b"[0]`: `resource $west {}`,
		"out.url": `output  {description:"" sensitive:false value:{from:"HOME" host:"R"}}`,
	}
	got := map[addr.Addr]string{}
	for a, node := range g.Nodes.Under("") {
		got[a] = string(node.Kind) + " " + string(node.Instance) + " " + show(evalWith(t, g, a, input))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if g.Settings != (lang.Settings{Refresh: "1h", StatePath: "../state"}) || nodeAt(t, g, "$west").Path != "./bin" {
		t.Errorf("the settings are %+v, and the provider %+v", g.Settings, nodeAt(t, g, "$west"))
	}
	if g.Count(lang.Resource) != 1 || g.Count(lang.Provider) != 2 || len(slices.Collect(g.OfKind(lang.Output))) != 1 {
		t.Errorf("wrong counts among %v", addresses(g))
	}
	if got := g.Dependents("$west"); !slices.Equal(got, []addr.Addr{"found", `svc."a-b"[0]`}) {
		t.Errorf("the dependents of $west are %v", got)
	}
}

func TestATemplateTakesItsProviderAsAParameter(t *testing.T) {
	g := load(t, `$west: test.#Provider & {token: "t"}
		#Module: {$p: test.#Provider, f: $p.#Resource.file}
		own: #Module
		shared: #Module & {$p: $west}`)
	if own, shared := nodeAt(t, g, "own.f").Instance, nodeAt(t, g, "shared.f").Instance; own != "own.$p" || shared != "$west" || g.Count(lang.Provider) != 3 {
		t.Errorf("the instances are %s and %s, of %d providers", own, shared, g.Count(lang.Provider))
	}
}

func TestANodeSaysWhereItComesFrom(t *testing.T) {
	g := mustLoad(t, files{
		"a.cue": "_name: \"n\"\np: #P\nq: #P",
		"b.cue": "_unrelated: 1",
		"w.cue": `g: $from: "old"
g: w: #F & {
	name: _name
	content: "\(p.id)\(p.result)"
	$import: "id-\(p.id)"
	$depends_on: [q]
	$lifecycle: {create_before_destroy: true, prevent_destroy: false, ignore_changes: ["keepers.\"a-b\"", "rule[0].port"], refresh: "90m"}
}
g: v: #F & {$from: "elsewhere", $lifecycle: ignore_changes: "*"}`,
	}.input())
	want := &lang.Node{
		Addr: "g.w", Kind: lang.Resource, Pos: fault.Position{File: "w.cue", Line: 3, Column: 4}, Type: "file", Source: testSource, Instance: "$test",
		Deps: []addr.Addr{"$test", "p", "q"}, Reads: []addr.Addr{"p"}, From: "old.w", Files: []string{"0.cue", "a.cue", "w.cue"},
		Attributes: []lang.Attribute{
			{Name: "content", Pos: fault.Position{File: "w.cue", Line: 5, Column: 11}, Reads: []lang.Reference{{Addr: "p", Attribute: "id"}, {Addr: "p", Attribute: "result"}}},
			{Name: "name", Pos: fault.Position{File: "a.cue", Line: 2, Column: 8}},
		},
		Lifecycle: lang.Lifecycle{CreateBeforeDestroy: true, PreventDestroy: new(false), IgnoreChanges: []addr.Addr{`keepers."a-b"`, "rule[0].port"}, Refresh: "90m"},
	}
	if diff := cmp.Diff(want, nodeAt(t, g, "g.w"), cmpopts.IgnoreFields(lang.Node{}, "Recipe", "Fingerprint")); diff != "" {
		t.Error(diff)
	}
	if v := nodeAt(t, g, "g.v"); v.From != "elsewhere" || !v.Lifecycle.IgnoreAll || v.Lifecycle.PreventDestroy != nil {
		t.Errorf("g.v is %+v", v)
	}
	if id := evalWith(t, g, "g.w", applied).Import; id != "id-5" {
		t.Errorf("g.w imports %q", id)
	}
	if got := show(evalWith(t, g, "g.w", planned)); !strings.Contains(got, "$import: is not known until apply") {
		t.Errorf("with an unknown id, g.w is %s", got)
	}
}

func TestAFingerprintFollowsMeaningAlone(t *testing.T) {
	const base = `p: #P, _n: 1, _other: 1, w: #F & {size: 20999, content: json.Marshal({a: p.result + _n})}`
	fingerprint := func(text string) string { return nodeAt(t, load(t, text), "w").Fingerprint }
	for _, edit := range []struct {
		old, next string
		same      bool
	}{
		{"w: #F & {", "// note\nw:   #F & {\n\n", true}, {"20999", "20000 + 999", true}, {"_other: 1", "_other: 2", true},
		{"p: #P", "p: #P & {min: 3}", true}, {"{a: p", "{\n// why\n a:  p", true},
		{"20999", "21000", false}, {"_n: 1", "_n: 2", false}, {"p.result +", "p.result -", false}, {"p.result", "p.min", false},
		{"size:", `$import: "i", size:`, false},
	} {
		if same := fingerprint(base) == fingerprint(strings.Replace(base, edit.old, edit.next, 1)); same != edit.same {
			t.Errorf("after %q became %q, the fingerprint is the same: %v", edit.old, edit.next, same)
		}
	}
}

func TestTags(t *testing.T) {
	in := files{
		"main.cue": `env: *"dev" | string @tag(env,short=prod), n: *1 | int @tag(n,type=int), host: *"none" | string @tag(host,var=hostname)
			w: #F & {name: env + host, size: n}`,
		"extra.cue": "@if(debug && !quiet)\npackage estate\nw: content: \"debug\"",
	}.input()
	for _, test := range []struct {
		tags, system map[string]string
		want         string
	}{
		{nil, nil, `{name:"devnone" size:1}`},
		{map[string]string{"env": `"\(x)`, "n": "-3"}, nil, `{name:"\"\\(x)none" size:-3}`},
		{map[string]string{"prod": "", "debug": ""}, map[string]string{"hostname": "h"}, `{content:"debug" name:"prodh" size:1}`},
		{map[string]string{"debug": "", "quiet": ""}, nil, `{name:"devnone" size:1}`},
	} {
		in.Tags, in.System = test.tags, test.system
		if got := show(evalWith(t, mustLoad(t, in), "w", cty.NilVal)); got != test.want {
			t.Errorf("with %v, w is %s, want %s", test.tags, got, test.want)
		}
	}
	for want, tags := range map[string]map[string]string{`no field has the tag "evn"; did you mean env?`: {"evn": "x"}, `invalid number for injection tag "n"`: {"n": "1+1"}} {
		if in.Tags = tags; !strings.Contains(refusal(t, in).Message, want) {
			t.Errorf("%v gave %v, want %q", tags, refusal(t, in), want)
		}
	}
	if variables := (Language{}).SystemVariables(); variables["now"] == "" || variables["rand"] == (Language{}).SystemVariables()["rand"] {
		t.Errorf("the system variables are %v", variables)
	}
}

func TestEmbeddedFiles(t *testing.T) {
	estate := files{
		"main.cue": `@extern(embed)
			package estate
			_text: _ @embed(file=motd, type=text), _yaml: _ @embed(file="a.yaml"), _toml: _ @embed(file=a.toml), _all: _ @embed(glob=data/*.json)
			w: #F & {content: _text, size: _yaml.n + _toml.n, keepers: {for name, d in _all {(name): d.v}}}`,
		"motd": "hello\n", "a.yaml": "n: 1", "a.toml": "n = -3", "data/x.json": `{"v": "x"}`,
	}
	for _, text := range []string{"x", "y"} {
		estate["data/x.json"] = `{"v": "` + text + `"}`
		g := mustLoad(t, estate.input())
		if got, want := show(evalWith(t, g, "w", cty.NilVal)), `{content:"hello\n" keepers:{data/x.json:"`+text+`"} size:-2}`; got != want {
			t.Errorf("w is %s, want %s", got, want)
		}
		if names := nodeAt(t, g, "w").Files; !slices.Contains(names, "motd") || !slices.Contains(names, "data/x.json") {
			t.Errorf("w draws on %v", names)
		}
	}
	if delete(estate, "motd"); !strings.Contains(refusal(t, estate.input()).Message, "open motd: no such file") {
		t.Errorf("a missing file gave %v", refusal(t, estate.input()))
	}
}

func TestARootInsideAModule(t *testing.T) {
	in := files{"envs/prod/main.cue": `w: #F & {content: (lib.#T & {n: 1}).o}`, "lib/lib.cue": library}.input()
	in.Source = snapshot.New("envs/prod", in.Source.Files)
	w := nodeAt(t, mustLoad(t, in), "w")
	if w.Pos.File != "main.cue" || w.Attributes[0].Pos.File != "../../lib/lib.cue" || !slices.Contains(w.Files, "lib/lib.cue") {
		t.Errorf("w is %+v", w)
	}
}

func TestABrokenFileAboveTheRootIsNotLeftOut(t *testing.T) {
	in := files{"prod/main.cue": `w: #F`, "shared.cue": `v: #F & {`}.input()
	in.Source = snapshot.New("prod", in.Source.Files)
	if d := refusal(t, in).Details.Diagnostics[0]; d.File != "../shared.cue" {
		t.Errorf("got %+v", d)
	}
}

func TestLiteralsAreReadWithoutEvaluating(t *testing.T) {
	snapshot := files{
		"a.cue": `_v: "~> 1.0", $test: $version: _v, g: $b: test.#Provider & {$version: ">= 1.1", $path: "./bin"}, $settings: state: path: "../s"`,
		"b.cue": "broken: {",
	}.input().Source
	want := []lang.Requirement{{Source: testSource, Versions: []string{"~> 1.0", ">= 1.1"}, Path: "./bin"}}
	if diff := cmp.Diff(want, Language{}.Requirements(snapshot)); diff != "" {
		t.Error(diff)
	}
	got := Language{}.StatePath(snapshot)
	none := Language{}.StatePath(files{}.input().Source)
	if got != "../s" || none != "" {
		t.Errorf("the state's path is %q, and %q without settings", got, none)
	}
}

func TestGraphsOutliveEditsAndTheWorker(t *testing.T) {
	e := NewEvaluator(lang.Limits{Limits: worker.Limits{Memory: 256 << 20}})
	defer e.Close()
	version := func(text string) lang.Input {
		return files{"main.cue": `p: #P, w: #F & {size: p.result + ` + text + `}`}.input()
	}
	first, err := e.Load(t.Context(), version("1"))
	if again, _ := e.Load(t.Context(), version("1")); err != nil || again != first {
		t.Fatalf("the same input gave another graph, or %v", err)
	}
	if _, err := e.Load(t.Context(), version(`1, name: strings.Repeat(strings.Repeat("x", 900000), 900000)`)); !fault.Is(err, fault.LimitExceeded) {
		t.Fatalf("a huge string gave %v, want limit_exceeded", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := e.Load(cancelled, version("3")); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled load gave %v", err)
	}
	var callers sync.WaitGroup
	for text, want := range map[string]string{"1": "{size:6}", "2": "{size:7}", "3": "{size:8}"} {
		callers.Go(func() {
			g, err := e.Load(t.Context(), version(text))
			if err != nil {
				t.Error(err)
				return
			}
			configs, err := e.Eval(t.Context(), g, []addr.Addr{"w"}, func(addr.Addr) cty.Value { return applied })
			if err != nil || show(configs[0]) != want || len(g.Since(first)) != len(first.Since(g)) {
				t.Errorf("got %v, %v; want %s", configs, err, want)
			}
		})
	}
	callers.Wait()
}
