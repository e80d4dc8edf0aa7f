package cue

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/values"
)

const templates = `package lib

import (
	"strings"
	"pravo.dev/providers/acme/test"
)

#App: {
	#cloud: test.#Provider
	#db:    _
	name:   string
	conf: #cloud.#Resource.file & {content: strings.ToUpper("\(name) \(#db.id)")}
}
#Plain: {$cloud: test.#Provider, db: _, conf: $cloud.#Resource.file & {content: db.id}}
#Hidden: {_cloud: _, conf: _cloud.#Resource.file}
#Sized: {_size: *1 | int, #cloud: _, conf: #cloud.#Resource.file & {size: _size}}
`

func withTemplates(text string) lang.Input {
	return files{"main.cue": `$west: test.#Provider & {token: "t"}, p: #P, q: #P, ` + text, "lib/lib.cue": templates}.input()
}

func TestATemplateOfAnotherPackageTakesAProviderAndAResource(t *testing.T) {
	for text, want := range map[string]string{
		`app: lib.#App & {#cloud: $west, #db: p, name: "a"}`: `{content:"A 5"}`,
		`app: lib.#Plain & {$cloud: $west, db: p}`:           `{content:"5"}`,
	} {
		g := mustLoad(t, withTemplates(text))
		conf := nodeAt(t, g, "app.conf")
		if got := show(evalWith(t, g, "app.conf", applied)); got != want || addr.Join(conf.Deps) != "$west, p" {
			t.Errorf("%s gave %s, which depends on %v", text, got, conf.Deps)
		}
		if got := addr.Join(addresses(g)); got != "app.conf, p, q" || show(evalWith(t, g, "app.conf", planned)) != "{content:?}" {
			t.Errorf("%s declares %s", text, got)
		}
	}
}

// The tracer does not follow the references of a library's instance that is given only constants.
func TestALibraryOfPlainDataHidesNoReadAndNoEdit(t *testing.T) {
	const data = `package lib
		#T: {n: _, part: {m: *"m" | string, o: ["\(n)\(m)"]}, each: {for k in ["a", "b"] {(k): [k + "\(n)"]}}}`
	root := func(text string) *lang.Graph {
		return mustLoad(t, files{"main.cue": "p: #P, " + text, "lib/lib.cue": data}.input())
	}
	for text, want := range map[string]string{
		`t: lib.#T & {n: 1}, w: #F & {lines: t.part.o}`:                              `{lines:["1m"]} {lines:["1m"]}`,
		`t: lib.#T & {n: p.id}, w: #F & {lines: t.part.o}`:                           `{lines:[?]} {lines:["5m"]}`,
		`t: lib.#T & {n: 1}, t: part: m: p.id, w: #F & {lines: t.part.o}`:            `{lines:[?]} {lines:["15"]}`,
		`t: lib.#T & {n: 1}, w: #F & {lines: (t.part & {m: p.id}).o}`:                `{lines:[?]} {lines:["15"]}`,
		`t: lib.#T & {n: 1}, u: t.part & {m: p.id}, w: #F & {lines: u.o}`:            `{lines:[?]} {lines:["15"]}`,
		`t: lib.#T & {n: 1, part: m: p.id + t.each.a[0]}, w: #F & {lines: t.each.b}`: `{lines:["b1"]} {lines:["b1"]}`,
	} {
		g := root(text)
		if got := show(evalWith(t, g, "w", planned)) + " " + show(evalWith(t, g, "w", applied)); got != want {
			t.Errorf("%s gave %s before and after apply, want %s", text, got, want)
		}
	}
	fingerprints := map[string]bool{}
	for _, text := range []string{`t: lib.#T & {n: 1}, _l: t.each.a`, `t: lib.#T & {n: 2}, _l: t.each.a`, `t: lib.#T & {n: 1}, _l: t.each.b`} {
		fingerprints[nodeAt(t, root(text+`, w: #F & {content: strings.Join(_l, p.id)}`), "w").Fingerprint] = true
	}
	if len(fingerprints) != 3 {
		t.Errorf("three meanings have %d fingerprints", len(fingerprints))
	}
}

func TestAHiddenFieldThatCannotReachATemplateIsNamed(t *testing.T) {
	if err := refusal(t, withTemplates(`app: lib.#Hidden & {_cloud: $west}`)); !strings.Contains(err.Message, "declare the parameter as #cloud") {
		t.Errorf("got %v", err)
	}
	g := mustLoad(t, withTemplates(`app: lib.#Sized & {#cloud: $west, _size: 3}`))
	if got := g.WarningTexts(); len(got) != 1 || !strings.Contains(got[0], "app._size does not reach the template") {
		t.Errorf("the warnings are %q", got)
	}
}

func TestAGroupOrAClosedInstanceTakesFromAndDependsOn(t *testing.T) {
	const instance = `app: lib.#App & {#cloud: $west, #db: p, name: "a"`
	for _, text := range []string{
		instance + `, $from: "old", $depends_on: [q]}`,
		instance + `}, app: $from: "old", app: $depends_on: [q]`,
		`app: {$from: "old", $depends_on: [q], conf: $west.#Resource.file & {content: "A \(p.id)"}}`,
	} {
		g := mustLoad(t, withTemplates(text+`, w: #F & {content: app.conf.id + ""}`))
		if conf := nodeAt(t, g, "app.conf"); conf.From != "old.conf" || addr.Join(conf.Deps) != "$west, p, q" {
			t.Errorf("%s moves from %q and depends on %v", text, conf.From, conf.Deps)
		}
		if got := show(evalWith(t, g, "app.conf", applied)) + show(evalWith(t, g, "w", applied)); got != `{content:"A 5"}{content:"5"}` {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestAReaderSeesTheRecordAndNotTheSource(t *testing.T) {
	const template = `#A: {n: #P & {min: 7, max: up.result}, w: #F & {size: n.min + n.max, content: json.Marshal(n)}}, up: #P, `
	for text, a := range map[string]addr.Addr{
		template + `a: #A`:                       "a.w",
		template + `for k in ["x"] {a: (k): #A}`: "a.x.w",
		template + `a: [#A]`:                     "a[0].w",
	} {
		g := load(t, text)
		config := evalWith(t, g, a, applied)
		if got := show(config); !strings.Contains(got, `\"min\":1,`) || !strings.HasSuffix(got, "size:10}") || strings.Contains(got, "$") {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestEveryWayToSelectAnAttributeSeesTheRecord(t *testing.T) {
	for _, selection := range []string{`n["min"]`, `n[_k]`, `n."min"`, `[n][0].min`, `[if n[_k] == 1 {1}, 7][0]`} {
		g := load(t, `#A: {_k: "min", n: #P & {min: 7}, w: #F & {size: `+selection+` + 0}}, a: #A`)
		if got := show(evalWith(t, g, "a.w", applied)); got != `{size:1}` {
			t.Errorf("%s gave %s", selection, got)
		}
	}
}

// The worker evaluates no node in the same build as its reader, and feeds a wide struct through a table.
func TestManyNodesOfOneLoopAreEvaluatedInOneCall(t *testing.T) {
	g := load(t, lines(0, 120, "_sizes: s%[1]d: %[1]d\n")+`up: #P
		for k, n in _sizes {svc: (k): {p: #P & {min: up.result + n}, f: #F & {size: p.result + p.min + n}}}`)
	nodes := addresses(g)
	configs, err := shared.Eval(t.Context(), g, nodes, func(addr.Addr) cty.Value { return applied })
	if err != nil {
		t.Fatal(err)
	}
	got := map[addr.Addr]string{}
	for i, a := range nodes {
		got[a] = show(configs[i])
	}
	for n := range 120 {
		at := addr.Addr(fmt.Sprint("svc.s", n))
		want := fmt.Sprintf("{min:%d}{size:%d}", 5+n, 6+n)
		if both := got[at.Field("p")] + got[at.Field("f")]; both != want {
			t.Errorf("%s is %s, want %s", at, both, want)
		}
	}
}

func TestAGuardInALibraryLeavesTheOtherAttributesKnown(t *testing.T) {
	const guarded = `package lib
		#T: {n: _, o: {name: "n", if n > 1 {size: 2}}}`
	g := mustLoad(t, files{"main.cue": `p: #P, w: #F & (lib.#T & {n: p.result}).o`, "lib/lib.cue": guarded}.input())
	got := show(evalWith(t, g, "w", planned)) + show(evalWith(t, g, "w", applied))
	if want := `{name:"n" size:?}{name:"n" size:2}`; got != want {
		t.Errorf("w is %s before and after apply, want %s", got, want)
	}
}

func TestAnUnknownInOneInstanceHidesNoMistakeInAnother(t *testing.T) {
	const template = `p: #P, #M: {c: _, f: #F & {name: "n", if c.n > 1 {size: 2}}}, a: #M & {c: n: p.result}, `
	if got := show(evalWith(t, load(t, template+`b: #M & {c: n: 2}`), "b.f", cty.NilVal)); got != `{name:"n" size:2}` {
		t.Errorf("b.f is %s", got)
	}
	_ = refusal(t, files{"main.cue": template + `b: #M & {c: m: 2}`}.input())
}

func TestWhatTheLoaderRefusesIsRefusedWithItsPlace(t *testing.T) {
	const embeds = "@extern(embed)\npackage estate\n"
	for want, estate := range map[string]files{
		"extra.cue:1:": {"extra.cue": "@if(env == \"prod\")\npackage estate\nw: #F"},
		"a.json:2:":    {"main.cue": embeds + `_a: _ @embed(file=a.json)`, "a.json": "{\n\"a\": }"},
		"main.cue:3:":  {"main.cue": embeds + `_a: _ @embed(file=a.yaml)`, "a.yaml": "a: 1\rb:\r  - c\r d: ["},
	} {
		if err := refusal(t, estate.input()); !strings.Contains(err.Message, want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnyEvaluatorEvaluatesAnyGraph(t *testing.T) {
	first := load(t, `p: #P, w: #F & {size: p.result + 1}`)
	load(t, `p: #P, w: #F & {size: p.result + 2}`)
	other := NewEvaluator(lang.Limits{})
	defer other.Close()
	for _, e := range []*Evaluator{shared, other} {
		configs, err := e.Eval(t.Context(), first, []addr.Addr{"w"}, func(addr.Addr) cty.Value { return applied })
		if err != nil || show(configs[0]) != "{size:6}" {
			t.Errorf("got %v, %v", configs, err)
		}
	}
}

// Copying the group for each reader would use up the tracer's budget, and with it the precision of later nodes.
func TestManyReadersMayWaitForALargeGroup(t *testing.T) {
	const size = 400
	const group = `#A: {_after: _, f: #F & {$depends_on: [_after]}}, g: {}, _all: list.Range(0, 400, 1)
		for i in _all {g: "p\(i)": #P}
		`
	for _, readers := range []string{
		`for i in _all {r: "\(i)": f: #F & {$depends_on: [g]}}`,
		`for i in _all {r: "\(i)": #A & {_after: g}}`,
	} {
		g := load(t, group+readers)
		if count := g.Count(lang.Resource); count != 2*size || len(g.Shapes) > 0 {
			t.Fatalf("%s gave %d resources and %d shapes", readers, count, len(g.Shapes))
		}
		if deps := g.Ungrouped(nodeAt(t, g, `r."399".f`).Deps); len(deps) != size+1 || edges(g) > 4*size {
			t.Errorf("%s: a reader waits for %d nodes, and the graph has %d edges", readers, len(deps), edges(g))
		}
	}
}

func edges(g *lang.Graph) (count int) {
	for _, node := range g.Nodes.Under("") {
		count += len(node.Deps)
	}
	return count
}

func TestTheReadersOfAGroupShareItsList(t *testing.T) {
	const size = 200
	g := load(t, lines(0, size, "g: p%d: #P\n")+`_ids: strings.Join([for p in g {p.id}], "")`+"\n"+
		lines(0, size, "a%[1]d: #F & {content: _ids}\nb%[1]d: #F & {$depends_on: [g]}\n"))
	for _, prefix := range []string{"a", "b"} {
		for i := range size {
			if deps := g.Ungrouped(nodeAt(t, g, addr.Addr(lines(i, i+1, prefix+"%d"))).Deps); len(deps) != size+1 {
				t.Fatalf("a reader depends on %d nodes", len(deps))
			}
		}
	}
	if count := edges(g); count > 7*size {
		t.Errorf("the graph has %d edges", count)
	}
	if !g.IsRead("g.p3", "id") || g.IsRead("g.p3", "length") {
		t.Error("of a member, only the id is read")
	}
	secret := applied.Mark(values.Sensitive)
	if got := show(evalWith(t, g, "a7", secret)); !strings.HasPrefix(got, `{content:!"5`) {
		t.Errorf("a7 is %s for secret members", got)
	}
	if got := show(evalWith(t, g, "a7", applied)); got != `{content:"`+strings.Repeat("5", size)+`"}` {
		t.Errorf("a7 is %s", got)
	}
}

func TestAGroupGoesWithItsLastReaderAndIsNamedInNoCycle(t *testing.T) {
	members := lines(0, 40, "g: p%d: #P\n")
	if g := load(t, members+"a: #F & {$depends_on: [g]}"); g.Count(lang.Value) != 1 {
		t.Errorf("there are %d groups, want one", g.Count(lang.Value))
	}
	if g := load(t, members+"a: #F"); g.Count(lang.Value) != 0 {
		t.Error("a group has outlived its reader")
	}
	cycle := files{"main.cue": members + "a: #F & {$depends_on: [g]}\ng: p1: $depends_on: [a]"}
	if message := refusal(t, cycle.input()).Message; !strings.Contains(message, "a -> g.p1 -> a") {
		t.Errorf("the cycle is reported as %s", message)
	}
}
