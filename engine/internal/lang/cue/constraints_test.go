package cue

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

func refusesEach(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		t.Run(text, func(t *testing.T) {
			d := refusal(t, files{"main.cue": "p: #P & {min: 5}, " + text}.input()).Details.Diagnostics[0]
			if !strings.Contains(d.Message, want) || d.Line == 0 {
				t.Errorf("got %+v, want a position and %q", d, want)
			}
		})
	}
}

func acceptsEach(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		t.Run(text, func(t *testing.T) { load(t, "p: #P & {min: 5}, "+text) })
	}
}

func TestAClosedStructRefusesAFieldThatReadsANode(t *testing.T) {
	refusesEach(t, map[string]string{
		`#M: {replicas: *0 | int, for i in list.Range(0, replicas, 1) {r: "\(i)": #F}}, m: #M & {replica: p.result}`: "m.replica: field not allowed; did you mean replicas?",
		`#M: {pw: *"x" | string, r: #F & {content: pw}}, m: #M & {pww: "\(p.id)"}`:                                   "m.pww: field not allowed",
		`#M: {n: int, a: *1 | int, if n > 1 {b: 1}}, m: #M & {n: p.result, aa: 2}`:                                   "m.aa: field not allowed",
		`#M: {s: {a: *1 | int}, r: #F}, m: #M & {s: b: p.result}`:                                                    "m.s.b: field not allowed",
		`#M: {l: [...{a?: int}]}, m: #M & {l: [{b: p.result}]}`:                                                      "m.l[0].b: field not allowed",
		`#B: {a?: int}, #M: {#B, c?: int}, m: #M & {b: p.result}`:                                                    "m.b: field not allowed",
		`#M: {a?: int}, g: [string]: #M, g: m: b: p.result`:                                                          "g.m.b: field not allowed",
		`#M: {[=~"^a"]: int}, _m: #M & {b: p.result}`:                                                                "_m.b: field not allowed",
		`#M: {a?: int}, g: r: #F, _m: #M & {b: g}`:                                                                   "_m.b: field not allowed",
		`#M: {a: *1 | int}, #G: {m: #M & {b: p.result}}, g: #G`:                                                      "g.m.b: field not allowed",
		`#M: {a: *1 | int, r: #F}, #G: {n: int, m: #M & {b: n}}, g: #G & {n: p.result}`:                              "b: field not allowed",
		`#M: {a?: int, r: #F}, g: {#M & {b: p.result}, c: 1}`:                                                        "g.b: field not allowed",
		`#M: {k: "a", a?: int, r: #F} | {k: "b"}, g: #M & {k: "a", b: p.result}`:                                     "field not allowed",
		`m: close({a: *1 | int}) & {b: p.result}`:                                                                    "m.b: field not allowed",
		`#K: {a?: string}, w: #F & {keepers: #K & {b: p.id}}`:                                                        "w.keepers.b: field not allowed",
	})
	acceptsEach(t,
		`#M: {a?: int, ...}, m: #M & {b: p.result}`,
		`#M: {s: _, u: {...}}, m: #M & {s: b: p.result, u: c: d: p.id, _h: p.id}`,
		`#M: {[=~"^b"]: int}, m: #M & {b: p.result}`,
		`#M: {a?: int}, m: {#M, b: p.result}`,
		`#M: {a?: int}, m: {if true {#M}, b: p.result}`,
		`#M: {s: a?: int}, m: {#M, s: a: p.result}`,
		`#M: {n: int, if n > 1 {b?: int}}, m: #M & {n: p.result, b: p.result}`,
		`#M: {l: _, for x in l {(x): int}}, _m: #M & {l: p.list, x: p.result}`,
		`#M: {n: int} & ({a: int} | {b: int}), m: #M & {n: 1, b: p.result}`,
		`_b: {b: int}, #M: _b & {a?: int}, m: _b & #M & {b: p.result}`,
		`m: close({s: {a: 1}}) & {s: b: p.result}`,
		`#M: {s?: {a?: int}}, m: {if true {#M}, s: b: p.result}`,
		`#M: {a?: int, matchN(1, [{b: int}])}, m: #M & {b: p.result}`,
		`#M: {a?: int}, #G: {m: {#M, b: p.result}}, g: #G`,
		`#M: {a?: int}, #G: {m: #M}, g: {#G, m: b: p.result}`,
		`_c: {s: close({a: 1})}, m: {_c, s: b: p.result}`,
		`m: {close({a: 1}), b: p.result}`,
		`#M: {a?: int}, m: {#M & {}, b: p.result}`,
		`#M: {a?: int}, m: {#M & {}, ...} & {b: p.result}`,
		`#M: {s: a?: int}, #N: {#M & {}, s: b?: int}, m: #N & {s: b: p.result}`,
		`#M: {a?: int}, #N: {#M & {}, b?: int}, #O: {#N & {b: p.result}, c: 1}, m: #O`,
		`#M: {r: #F & {name: "a"}}, m: #M & {r: content: p.id}`,
	)
}

func TestConstraintsHoldWhereverAFieldIsUsed(t *testing.T) {
	const module = `#M: {env: "dev" | "prod", n: int & >1024, on: true | null, o: %}, `
	for _, use := range []string{`"\(env)-x"`, `env + "x"`, `env == "prod"`, `n + 1`, `-n`, `"\((n))"`, `strings.ToUpper(env)`,
		`{"5": 1, dev: 2}[env]`, `{(env): 1}`, `[if env == "prod" {1}, 2][0]`, `[if on {1}, 2][0]`, `{if on {a: 1}}`, `div(n, 2)`, `[for x in [n] {x + 1}]`} {
		for _, text := range []string{
			`m: #M & {env: p.id, n: p.result, on: p.result > 9}, w: #F & {any: m.o}`,
			`m: #M & {env: "\(p.id)", n: p.result + 0, on: p.result > 9}, w: #F & {any: m.o}`,
			`w: #F & {any: [for x in p.list {(#M & {env: x, n: len(x), on: x == ""}).o}]}`,
		} {
			text = "p: #P, " + strings.Replace(module, "%", use, 1) + text
			if got := show(evalWith(t, load(t, text), "w", applied)); !strings.HasPrefix(got, "error: ") {
				t.Errorf("%s gave %s, want an error", text, got)
			}
		}
	}
}

func TestAGuardOverAValueThatBreaksItsConstraintIsRefused(t *testing.T) {
	for _, text := range []string{
		`env: ("dev" | "prod") & p.id, if env == "prod" {r: #F}`,
		`#M: {n: int & >9, for i in list.Range(0, n, 1) {r: "\(i)": #F}}, m: #M & {n: p.result}`,
	} {
		in := files{"main.cue": "p: #P, " + text}.input()
		in.Given = map[addr.Addr]cty.Value{"p": applied}
		_ = refusal(t, in)
	}
}

func TestDecodedDataMustFitItsDefinition(t *testing.T) {
	g := load(t, `p: #P, #C: {port: *80 | int, name: string}, _c: #C & yaml.Unmarshal(p.id), w: #F & {content: "\(_c.port)"}`)
	for document, want := range map[string]string{"port: 1": `{content:"1"}`, "name: a": `{content:"80"}`, "prot: 1": "field not allowed"} {
		if got := show(evalWith(t, g, "w", port(map[string]cty.Value{"id": cty.StringVal(document)}))); !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %s", document, got, want)
		}
	}
}

func TestAssertionsOverWrittenAttributesRunWhileLoading(t *testing.T) {
	const twins = `r: {a: #F & {name: "a"}, b: #F & {name: "a"}}, `
	assertions := map[string]string{
		twins + `_u: list.UniqueItems() & [for x in r {x.name}]`:                   "_u: this constraint fails on the values that the source gives to r.a.name, r.b.name",
		twins + `_u: list.UniqueItems & [for x in r {x.name}]`:                     "_u: this constraint fails",
		twins + `_u: {for k, x in r {(x.name): k}}`:                                "_u: this constraint fails",
		twins + `for k, x in r {_u: (x.name): k}`:                                  "_u: this constraint fails",
		twins + `_u: true & list.UniqueItems([for x in r {x.name}])`:               "_u: this constraint fails",
		`_ok: true & (p.min > 100)`:                                                "_ok: this constraint fails",
		`n: p.min & >100`:                                                          "n: this constraint fails",
		`if p.min < 100 {_err: error("low")}`:                                      "_err: this constraint fails",
		`if p.min < 100 {error("low")}`:                                            "this constraint fails",
		`#M: {n: int & >100, r: #F}, m: #M & {n: p.min}`:                           "m.n: this constraint fails",
		`#M: {n: int, if n < 100 {_err: error("low")}, r: #F}, m: #M & {n: p.min}`: "m._err: this constraint fails",
		`#M: {n: int, if n < 100 {_|_}, r: #F}, m: #M & {n: p.min}`:                "m: this constraint fails",
	}
	refusesEach(t, assertions)
	for text := range assertions {
		acceptsEach(t, strings.NewReplacer("100", "1", `"a"}}`, `"b"}}`).Replace(text))
	}
}

func TestAnEditToAResourceRunsTheAssertionsOverItAgain(t *testing.T) {
	root := func(attributes string) lang.Input {
		return files{"a.cue": `a: #P & {` + attributes + `}`, "check.cue": `_ok: true & (a.min > 1)`}.input()
	}
	for _, sound := range []string{"", "min: 2"} {
		mustLoad(t, root(sound))
		mustLoad(t, root(sound+"\nmax: 9"))
		_ = refusal(t, root("min: 1"))
	}
}

func TestComputedLabelsAreComparedAgainAfterEachEdit(t *testing.T) {
	root := func(blank, name string) lang.Input {
		return files{"a.cue": blank + `_u: {for k, x in r {(x.name): k}}`, "r.cue": `r: a: #F & {name: "a"}, r: b: #F & {name: "` + name + `"}`}.input()
	}
	mustLoad(t, root("", "b"))
	mustLoad(t, root("\n", "c"))
	_ = refusal(t, root("\n", "a"))
}

func TestValidatorsApplyToWhatHoldsResources(t *testing.T) {
	const sized = `#M: {env: string, n: int, id: string, r: #F & {size: n}} & matchIf({env: "prod", ...}, {n: >10, ...}, _), `
	const oneOf = `w: #F & matchN(1, [{content!: _, ...}, {name!: _, ...}]) & `
	refusesEach(t, map[string]string{
		`pool: list.MaxItems(1) & [#F, #F]`:                   "pool: does not satisfy list.MaxItems(1)",
		`pool: list.MaxItems(1) & [#F & {content: p.id}, #F]`: "list.MaxItems(1)",
		`g: struct.MinFields(2) & {a: #F & {content: p.id}}`:  "struct.MinFields(2)",
		sized + `m: #M & {env: "prod", n: 1, id: p.id}`:       "out of bound >10",
		oneOf + `{name: "a", content: "b"}`:                   "w: does not satisfy matchN: 2 matched",
	})
	acceptsEach(t,
		`pool: list.MaxItems(2) & [#F & {content: p.id}, #F]`,
		sized+`m: #M & {env: "prod", n: 11, id: p.id}`,
		sized+`m: #M & {env: "dev", n: 1, id: "a"}`,
		oneOf+`{name: "a", size: p.result}`,
	)
}

func TestAGuardNeedsNoValueWhereTheStructureAnswersIt(t *testing.T) {
	for text, decided := range map[string]bool{
		`#M: {v?: string, if v != _|_ {r: #F & {content: v}}}, a: #M, m: #M & {v: p.id}`:                      true,
		`#M: {tls?: cn: string, if tls != _|_ {r: #F & {content: tls.cn}}}, m: #M & {tls: cn: p.id}`:          true,
		`#M: {ids: [...string], if len(ids) > 0 {r: #F & {content: ids[0]}}}, m: #M & {ids: [p.id]}`:          true,
		`#M: {ids: *[] | [...string], for x in ids {r: #F & {name: x}}}, m: #M & {ids: [p.id]}`:               true,
		`#M: {_ids: *[] | [...string], for x in _ids {r: #F}}, g: a: #P, m: #M & {_ids: [for v in g {v.id}]}`: true,
		`#M: {t: *{} | {[string]: string}, for k, x in t {(k): #F, r?: _}}, m: #M & {t: r: p.id}`:             true,
		`#M: {db: *null | {h: string}, if db != null {r: #F}}, m: #M & {db: h: p.id}`:                         true,
		`#M: {_db: *null | #P, if _db != null {r: #F}}, m: #M & {_db: p}`:                                     true,
		`#O: {by: string, sub: *null | {[string]: #O}, if by != "" {note: by}}
		 _o: #O & {by: "a", sub: r: by: p.id}, for k, _ in _o.sub {m: (k): #F}`: true,
		`if len([p.id]) > 0 {m: r: #F}`:                                                           true,
		`g: a: #P, if len(g) > 0 if g.a != _|_ {m: r: #F}`:                                        true,
		`#M: {ids: *["a"] | [...string], for x in ids {r: #F}}, m: #M & {ids: [p.id]}`:            true,
		`#M: {v: *null | string, if v != null {r: #F}}, m: #M & {v: p.id}`:                        false,
		`#M: {v?: string, if v != _|_ {r: #F}}, m: #M & {v: p.map.k}`:                             false,
		`#M: {v?: string, if v != _|_ {r: #F}}, m: #M & {if p.result > 1 {v: "a"}}`:               false,
		`#M: {ids: [...string], if len(ids) > 0 {r: #F}}, m: #M & {ids: p.list}`:                  false,
		`#M: {ids: [...string], if len(ids) > 0 {r: #F}}, m: #M & {ids: [if p.result > 1 {"a"}]}`: false,
	} {
		g := load(t, "p: #P, "+text)
		if _, there := g.Nodes.Get("m.r"); there != decided || (len(g.Shapes) == 0) != decided {
			t.Errorf("%s has the nodes %v and the shapes %+v", text, addresses(g), g.Shapes)
		}
	}
}

func TestWhatIsOnlyIncompleteAndDecidesNothingIsAccepted(t *testing.T) {
	acceptsEach(t,
		`base: tags: struct.MinFields(1) & {[string]: string}, w: #F & {keepers: (base & {tags: a: "b"}).tags}`,
		`w: #F & {name: *"\(p.list)" | "x"}`,
	)
}
