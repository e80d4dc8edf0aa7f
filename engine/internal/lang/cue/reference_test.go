package cue

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	cueload "cuelang.org/go/cue/load"
	"cuelang.org/go/tools/flow"
	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuegen"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// These tests compare the resolver with CUE itself, evaluating a whole root against the generated packages.

// appliedPorts makes every port in CUE look applied, as simulate does in Go.
const appliedPorts = `package test

#Provider: #Resource: port: {min?: _, _n: [if min != _|_ {min}, 1][0], id: "id\(_n)", result: _n + 1, list: ["x\(_n)", "y"], map: {k: "v\(_n)"}}
`

func simulate(config cty.Value) cty.Value {
	attrs := config.AsValueMap()
	if !config.Type().HasAttribute("result") {
		return config
	}
	n := attrs["min"]
	if n.IsNull() {
		n = cty.NumberIntVal(1)
	}
	text := func(prefix string) cty.Value { return cty.StringVal(prefix + decimal(n.AsBigFloat())) }
	attrs["id"], attrs["result"] = text("id"), n.Add(cty.NumberIntVal(1))
	attrs["list"], attrs["map"] = cty.ListVal([]cty.Value{text("x"), cty.StringVal("y")}), cty.MapVal(map[string]cty.Value{"k": text("v")})
	return cty.ObjectVal(attrs)
}

func wholeValue(t testing.TB, in lang.Input, state string) cue.Value {
	t.Helper()
	provider, err := testSchema()
	if err != nil {
		t.Fatal(err)
	}
	const generated = "cue.mod/gen/pravo.dev/"
	config := &cueload.Config{Dir: t.TempDir(), Overlay: map[string]cueload.Source{}}
	for _, f := range slices.Concat(in.Source.Files, []snapshot.File{
		{Path: generated + "pravo/pravo.cue", Data: cuegen.Pravo()},
		{Path: generated + "providers/acme/test/test.cue", Data: cuegen.Provider(testSource, provider)},
		{Path: generated + "providers/acme/test/state.cue", Data: []byte(state)},
	}) {
		config.Overlay[filepath.Join(config.Dir, f.Path)] = cueload.FromBytes(f.Data)
	}
	for name, value := range in.Tags {
		config.Tags = append(config.Tags, name+"="+value)
	}
	instance := cueload.Instances([]string{"."}, config)[0]
	if instance.Err != nil {
		t.Fatal(instance.Err)
	}
	return cuecontext.New().BuildInstance(instance)
}

// wholeObjects returns the resources that CUE finds, as JSON without what is unset.
func wholeObjects(v cue.Value, a addr.Addr, into map[addr.Addr]string) error {
	v, _ = v.Default()
	if kind, err := v.LookupPath(cue.MakePath(cue.Str("$kind"))).String(); err == nil {
		if kind != "resource" {
			return nil
		}
		data, err := v.MarshalJSON()
		into[a] = normalJSON(data)
		return err
	}
	if items, err := v.List(); err == nil {
		for i := 0; items.Next(); i++ {
			if err := wholeObjects(items.Value(), a.Index(i), into); err != nil {
				return err
			}
		}
	} else if fields, err := v.Fields(); err == nil {
		for fields.Next() {
			if err := wholeObjects(fields.Value(), a.Field(fields.Selector().Unquoted()), into); err != nil {
				return err
			}
		}
	}
	return nil
}

func normalJSON(data []byte) string {
	var decoded any
	_ = json.Unmarshal(data, &decoded)
	var prune func(any)
	prune = func(v any) {
		switch v := v.(type) {
		case map[string]any:
			for key, item := range v {
				if list, isList := item.([]any); item == nil || isMeta(key) || isList && len(list) == 0 && key == "rule" {
					delete(v, key)
				}
				prune(item)
			}
		case []any:
			for _, item := range v {
				prune(item)
			}
		}
	}
	prune(decoded)
	data, _ = json.Marshal(decoded)
	return string(data)
}

// converge loads a root and evaluates its resources in order, as a plan after an apply would, deciding its shapes.
func converge(t testing.TB, e *Evaluator, in lang.Input) (*lang.Graph, map[addr.Addr]string, error) {
	t.Helper()
	for {
		g, err := e.Load(t.Context(), in)
		if err != nil {
			return nil, nil, err
		}
		states, objects := map[addr.Addr]cty.Value{}, map[addr.Addr]string{}
		var state func(addr.Addr) cty.Value
		state = func(a addr.Addr) cty.Value {
			if _, done := states[a]; !done {
				configs, failed := e.Eval(t.Context(), g, []addr.Addr{a}, state)
				if failed != nil {
					t.Fatal(failed)
				}
				if states[a] = cty.DynamicVal; len(configs[0].Diagnostics) > 0 {
					err = lang.Invalid(configs[0].Diagnostics)
				} else if configs[0].Value.IsWhollyKnown() {
					states[a] = simulate(configs[0].Value)
					data, _ := ctyjson.SimpleJSONValue{Value: states[a]}.MarshalJSON()
					objects[a] = normalJSON(data)
				}
			}
			return states[a]
		}
		for node := range g.OfKind(lang.Resource) {
			state(node.Addr)
		}
		for node := range g.OfKind(lang.Assertion) {
			state(node.Addr)
			delete(objects, node.Addr)
		}
		given := map[addr.Addr]cty.Value{}
		for _, shape := range g.Shapes {
			for _, read := range shape.Reads {
				given[read.Addr] = state(read.Addr)
			}
		}
		if err != nil || fmt.Sprintf("%#v", given) == fmt.Sprintf("%#v", in.Given) || len(given) == 0 {
			return g, objects, err
		}
		in.Given = given
	}
}

func agreeWithCUE(t testing.TB, in lang.Input, got map[addr.Addr]string) {
	t.Helper()
	whole, want := wholeValue(t, in, appliedPorts), map[addr.Addr]string{}
	if err := whole.Validate(); err != nil {
		t.Fatalf("CUE refuses what was loaded: %v", err)
	}
	if err := wholeObjects(whole, "", want); err != nil {
		t.Fatalf("CUE cannot finish what was evaluated: %v", err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("the resources differ from CUE's (-CUE +ours):\n%s", diff)
	}
}

var idioms = []string{
	`#App: {name: string, n: *2 | int, p: #P & {min: n}, f: #F & {content: "\(name):\(p.result)"}}
	 apps: [N=string]: #App & {name: N}, apps: {a: {}, b: n: 7}`,
	`_app: {p: #P, f: #F & {content: p.id}}, one: _app, two: _app & {p: min: 3}`,
	`#Base: {on: *false | bool, if on {f: #F & {name: "base"}}}, #More: {on: true}, x: {#Base, #More}`,
	`#A: {tags: {a: "1"}}, x: {#A, tags: b: "2"}, w: #F & {keepers: x.tags}`,
	`services: [string]: {port: *80 | int, public: *false | bool}, services: {web: public: true, db: port: 5432}
	 for name, s in services {svc: (name): {p: #P & {min: s.port}, if s.public {f: #F & {content: p.id}}}}`,
	`for i in list.Range(0, 3, 1) let n = i * 2 {"p\(n)": #P & {min: n}}, w: #F & {content: p4.id}, p4: _`,
	`pool: [for i, n in ["a", "b"] {#F & {name: n, size: i}}, #F], w: #F & {size: len(pool), name: pool[1].name}`,
	`c: "0": #P, for i in list.Range(1, 4, 1) {c: "\(i)": #P & {min: c["\(i-1)"].result}}`,
	`svc: {a: #P, b: #P}, for k, v in svc {"\(k)_file": #F & {content: v.id}}`,
	`names: {a: 1, b: 2}, for k, v in svc {"\(k)_file": #F & {content: v.id}}, svc: {}, for k, n in names {svc: (k): #P & {min: n}}`,
	`app: {on: true}, if app.on {app: f: #F}`,
	`svc: {a: #P, b: #P & {min: 2}}, for k, _ in svc {svc: (k): max: 50}`,
	`_raw: yaml.Unmarshal("b: {n: 2}\na: {n: 1}"), for k, v in _raw {(k): #P & {min: v.n}}, w: #F & {lines: [for k, _ in _raw {k}]}`,
	`for i, n in list.Sort(["b", "a"], list.Ascending) {(n): #P & {min: i}}`,
	`for s in list.Reverse([{n: "a", m: *1 | int}, {n: "b", m: 2}]) {(s.n): #P & {min: s.m}}`,
	`#S: {kind: "a", x: *1 | int} | {kind: "b", y: *2 | int}, s: #S & {kind: "b"}, w: #F & {size: s.y}`,
	`#C: {c: *{a?: int, n: "a"} | {b?: int, n: "b"}}, s: #C & {c: b: 1}, w: #F & {name: s.c.n}`,
	`#S: {kind: "a", p: #P} | {kind: "b", f: #F}, s: #S & {kind: "b", f: name: "n"}`,
	`#App: {db: *null | #P}, a: #App, b: #App & {db: min: 4}, w: #F & {content: b.db.id}`,
	`#App: {tags: *{} | {[string]: string}, f: #F & {keepers: tags}}, p: #P, a: #App, b: #App & {tags: x: p.id}`,
	`#App: {_t: _, f: _t.#Resource.file & {content: "c"}}, a: #App & {_t: $test, f: name: "n"}`,
	`opt: {a?: int, b: 2}, w: #F & {size: *opt.a | 3, if opt.a == _|_ {name: "none"}, if opt.b != _|_ {content: "b"}}`,
	`w: #F & {size: 1Ki + 0x10 + 1_000, any: [1.5, -2, 1e3, null, true], content: """
		a "\(size)" \\ \t
		  b
		""", name: #"\n\#(size)"#}`,
	`w: #F & close({name: "n", ...}), g: struct.MinFields(1) & {f: #F}, l: list.MaxItems(2) & [#F]`,
	`w: #F & {let a = "x", let b = a + "y", name: b, _h: {let c = 1, d: c}, size: _h.d}`,
	`w: #F & {rule: [...{note: *"n" | string}], rule: [{port: 1}, {port: 2, note: "m"}]}`,
	`p: #P, for e in p.list {g: (e): #P & {min: 3}}, g: {}, for k, v in g for e in v.list {h: "\(k)\(e)": #F}`,
	`g: {z: #P, a: #P & {min: 2}}, g: m: #P & {min: 3}, w: #F & {lines: [for k, v in g {v.id}]}`,
	`g: {for k in ["y", "b"] {(k): #P}, z: #P}, w: #F & {lines: [for k, v in g {k + v.id}]}`,
	`#G: {z: #P, b: #P}, g: #G & {b: min: 2}, w: #F & {lines: [for k, v in g {k + v.id}]}`,
	`_G: {z: #P, b: #P}, g: _G & {a: #P}, h: {a: #P} & _G, w: #F & {lines: [for k, v in g {k + v.id}, for k, v in h {k + v.id}]}`,
	`_G: {z: #P, b: #P}, g: {c: #P, _G, a: #P}, w: #F & {lines: [for k, v in g {k + v.id}]}`,
	`g: {if true {y: #P}, "\("m")": #P, z: #P, if true {a: #P}}, g: b: #P, w: #F & {lines: [for k, v in g {k + v.id}]}`,
	`a: b: z: #P, a: b: {if true {m: #P}}, a: b: {let L = 3, c: #P & {min: L}}, _x: k: #P, a: b: _x, a: b: [string]: max: 5, a: b: {d: #P, e: #P & {min: d.result}}
	 w: #F & {lines: [for k, v in a.b {k + v.id}]}`,
	`_c: x: "1", _c: y: z, z: "2", _c: {u: "3", v: u}, w: #F & {keepers: _c & {t: "4"}, content: json.Marshal([for k, _ in _c {k}])}`,
	`g: {}, if true {g: y: #P}, g: b: #P, w: #F & {lines: [for k, v in g {k + v.id}]}`,
	`g: {a: #P, b: 1, c: {d: 2}}, w: #F & {lines: [for k, v in g if v.$kind != _|_ {k + v.$type}]}`,
	`#Fib: {n: int, r: int, if n < 2 {r: n}, if n >= 2 {r: n * 2}}, w: #F & {size: (#Fib & {n: (#Fib & {n: 3}).r}).r}`,
	`a: b + 1, b: a - 1, b: 4, w: #F & {size: a}`,
	`a: b, b: a, b: {x: "1"}, w: #F & {keepers: a}`,
	`p: #P, w: #F & {for k, v in {name: "n", content: p.id} {(k): v}}`,
	`p: #P, w: #F & json.Unmarshal("{\"name\": \"\(p.id)\"}"), v: #F & json.Unmarshal("{\"size\": 1}")`,
	`p: #P, w: #F & {lines: p.list[0:1], keepers: and([{a: "1"}, {b: p.id}]), size: div(p.result, 2)}`,
	`#T: {*{k: "a", f: #F} | {k: "b", g: #P}, n: string}, t: #T & {n: "x"}, u: #T & {k: "b", n: "y"}`,
	`p: #P, pool: list.FlattenN([[#F, #P], [[#F & {name: p.id}]], #F], 2), more: list.Repeat([#F & {name: p.id}], 2)`,
	`a: [#P], b: [#P & {min: 2}], w: #F & {lines: [for x in list.FlattenN([a, b], -1) {x.id}]}`,
	`f: {a: #F & {name: "a"}, b: #F & {name: "b"}}, for k, v in f if v.name == "a" {f: (k): size: 1}`,
	`f: a: #F & {name: "a"}, _n: f.a.name, f: a: content: "x\(_n)"`,
	`p: #P, _x: {k: "a", v: p.id}, let B = _x & {k: "b"}, w: #F & {if B == _|_ {name: "no b"}}`,

	// Recursive definitions, and structs that embed a part of themselves.
	`p: #P, #Chain: {N=n: int, R=rest: #Chain | *null, if R == null {total: N}, if R != null {total: N + R.total}}
	 _c: #Chain & {n: 1, rest: {n: 2, rest: {n: 3, rest: n: p.result}}}, w: #F & {size: _c.total}`,
	`p: #P, #Show: S={#t!: "leaf", text: "x"} | {#t!: ["a", _], text: "a" + (#Show & {#t: S.#t[1]}).text} |
		{#t!: ["b", _], text: "b" + (#Show & {#t: S.#t[1]}).text} | {#t!: [p.id, _], text: (#Show & {#t: S.#t[1]}).text}
	 w: #F & {content: (#Show & {#t: ["a", "leaf"]}).text}`,
	`p: #P, #Source: {from: =~"^\(p.id)" | #Source}, w: #F & {any: #Source & {from: from: "id1!"}}`,
	`#Tree: {f: #F & {name: id}, id: string, next: *null | #Tree}, p: #P, t: #Tree & {id: "a", next: id: p.id}`,
	`p: #P, _v: {_all: list.MinItems(1) & [p.id, ...], _all[0]}, w: #F & {content: _v}`,
	`_v: {_all: list.MinItems(1) & ["a", ...], _all[0]}, w: #F & {content: _v}`,
	`p: #F & {any: 3}, _v: n: [*n[0] | p.any][0], w: #F & {size: _v.n}`,

	// Bounds and labels that read a node.
	`p: #P, #R: {low: int | *p.result, high: >low | *(low + 1)}, w: #F & {any: #R & {high: 9}}`,
	`p: #P, #D: {key: p.id, (key): int}, d: #D & {id1: 3}, w: #F & {size: d.id1}`,
	`p: #P, g: {key: p.id, (key): size: 3, id1: #F, other: #F}`,
	`p: #P, g: {(p.id): "x", r: #F}, w: #F & {name: g.id1}`,
	`p: #P, g: {(p.id): "x", id1: string, r: #F}, w: #F & {name: g.id1}`,
	`p: #P, _d: {K=(p.id): 1, n: K}, w: #F & {size: _d.n, content: json.Marshal([_d.n, _d.id1])}`,
	`p: #P, _c: {!=null, n: p.id}, w: #F & {keepers: _c}`,
	`p: #P, _s: {p.id, #note: "n"}, w: #F & {lines: [_s, _s.#note]}`,
	`p: #P, #S: {o?: matchN(1, [#O]), #O: e?: matchN(p.result - 1, [string])}, s: #S & {o: e: "x"}, w: #F & {name: s.o.e}`,
	`p: #P, key: p.id, (key): 5, w: #F & {name: key}`,

	// Guards that test each other's structs, or their own, where a field comes from a node.
	`p: #P, a: {if b.x == _|_ {x: ""}}, b: {if a.y == _|_ {y: ""}}, a: y: p.id, w: #F & {any: [a, b]}`,
	`p: #P, b: x: p.id, a: {if b.x == _|_ {y: ""}}, b: {if a.y == _|_ {z: ""}}, w: #F & {any: [a, b]}`,
	`p: #P, a: {if b.x == _|_ {y: p.id}}, b: {if a.y == _|_ {z: ""}}, w: #F & {any: [a, b]}`,
	`p: #P, a: {}, if a.z != _|_ {a: z: p.id}, a: z: p.id, w: #F & {any: a}`,
	`p: #P, b: {y: "id1", if b.y != _|_ {y: p.id}}, w: #F & {any: b}`,
	`p: #P, b: {}, a: {if a.z != _|_ {z: p.id}}, a: {if b.x == _|_ {z: "id1"}}, w: #F & {any: a}`,
	`p: #P, b: {if b.x != _|_ {z: p.id}}, b: {if b.z != _|_ {z: "\(p.id)"}}, b: x: p.id, w: #F & {any: b}`,
	`p: #P, b: x: p.id, a: {if b.x != _|_ {r: #F & {name: b.x}}}, b: {if a.r == _|_ {z: ""}}, w: #F & {any: b}`,

	// A field may come of another branch than the attribute, and a label may name what it is made of.
	`p: #P, _x: *{a: 1} | p.id, w: #F & {any: _x, size: _x.a}`,
	`p: #P, _x: {if p.result > 0 {a: 1}, if p.result < 0 {p.id}}, w: #F & {size: _x.a}`,
	`p: #P, x: {src: [p.id], for v in src {"\(v)": v}}, w: #F & {any: x}`,
	`p: #P, x: {src: a: p.map.k, (src.a): src.a}, w: #F & {any: x}`,
	`p: #P, x: {src: p.map, (src.k): src.k}, w: #F & {any: x}`,

	// Branches may refer to each other, where a pattern may match any field.
	`p: #P, #A: v: "a" | "b" | "c", w: #F & {any: h}
	 h: {[string]: #A, a: v: *"a" | string, [=~"^b"]: v: *h.a.v | string, [=~p.id]: v: *h.b.v | string
	     b: _, boo: _, id1: _}`,

	// A loop may meet fields in another order than CUE lists them in.
	`g: b: #P & {min: 2}, if true {g: a: #P}, w: #F & {lines: [for v in g {v.id}]}`,
	`g: {b: #P & {min: 2}}, for k in ["a"] {g: (k): #P}, w: #F & {lines: [for v in g {v.id}]}`,
	`g: {for k in ["z", "a"] {(k): #P & {min: len(k) + strings.Index("az", k)}}, m: #P & {min: 7}}, w: #F & {lines: [for v in g {v.id}]}`,
	`_t: {z: #P & {min: 3}, b: #P & {min: 2}}, g: {a: #P} & _t, h: {c: #P & {min: 4}, _t, a: #P}
	 w: #F & {lines: [for v in g {v.id}, for v in h {v.id}]}`,
	`#G: {z: #P & {min: 3}, if true {b: #P & {min: 2}}, a?: #P}, g: #G & {a: #P}, w: #F & {lines: [for v in g {v.id}]}`,

	// A struct that reads a node keeps its hidden fields, and its fields still refer to each other.
	`p: #P, _x: [{a: *1 | int, b: a, z: p.id}], w: #F & {any: (_x | null) & [{a: 2}], content: json.Marshal(_x & [{a: 2}])}`,
	`p: #P, #X: {a: *1 | int, b: a, z: p.id}, w: #F & {any: [for e in p.list for x in [#X] {x & {a: 2}}]}`,
	`p: #P, _s: id1: {a: *1 | int, b: a, _h: "h", z: p.id}, w: #F & {any: _s[p.id] & {a: 2}, name: _s[p.id]._h}`,
	`p: #P, _s: [{_h: "h", z: p.id}], w: #F & {lines: [for x in _s if x.z != "" {*x._h | "none"}], any: [for x in list.Reverse(_s) {*x._h | 0}]}`,
	`g: a: #P & {_h: "h"}, w: #F & {lines: [for x in g if x.result > 0 {*x._h | "none"}]}`,
	`g: {a: #P, b: #F}, w: #F & {lines: [for k, x in g if x.$type == "port" if x.result > 0 {k}], any: [for x in g if x.result != _|_ {x.result}]}`,
	`p: #P, g: {a: #P, b: #P & {min: 7}}, w: #F & {lines: [for e in p.list for k, x in g let z = k + e if z != "" {z + x.id}]}`,
}

func TestValuesAreThoseOfAWholeEvaluation(t *testing.T) {
	texts := slices.Clone(idioms)
	for _, form := range forms {
		// CUE has no null for an unset attribute, and orders the fields of a node otherwise.
		if !strings.Contains(form.text, "p.seed") && !strings.Contains(form.text, "Marshal(p)") && !strings.Contains(form.text, "p.max") {
			texts = append(texts, strings.ReplaceAll(upstream, "#P", "#P & {min: 1}")+strings.NewReplacer(`"5"`, `"id1"`, "& 5", "& 2").Replace(form.text))
		}
	}
	for _, text := range texts {
		t.Run(text, func(t *testing.T) {
			in := files{"main.cue": text, "lib/lib.cue": library}.input()
			_, got, err := converge(t, shared, in)
			if err != nil {
				t.Fatal(err)
			}
			agreeWithCUE(t, in, got)
		})
	}
}

func TestDependenciesIncludeThoseThatFlowFinds(t *testing.T) {
	confirmed := 0
	for _, form := range forms {
		if form.deps == "" {
			continue // flow counts a loop over the names of resources as reading them.
		}
		in := withForm(form.text)
		deps := nodeAt(t, mustLoad(t, in), "w").Deps
		isTask := func(v cue.Value) (flow.Runner, error) {
			if kind, _ := v.LookupPath(cue.MakePath(cue.Str("$kind"))).String(); kind != "resource" {
				return nil, nil // That is how flow is told that a value is no task.
			}
			return flow.RunnerFunc(func(*flow.Task) error { return nil }), nil
		}
		for _, task := range flow.New(&flow.Config{}, wholeValue(t, in, "package test"), isTask).Tasks() {
			for _, dep := range task.Dependencies() {
				found := addr.Addr(dep.Path().String())
				// flow depends on a whole group for a reference into it.
				coarse := slices.ContainsFunc(deps, addr.Addr("ports").Covers) && addr.Addr("ports").Covers(found)
				if task.Path().String() != "w" {
					continue
				}
				if confirmed++; !slices.Contains(deps, found) && !coarse {
					t.Errorf("in %s flow finds %s, which is not among %v", form.text, found, deps)
				}
			}
		}
	}
	if confirmed < len(forms)/2 {
		t.Errorf("flow found only %d dependencies in %d forms", confirmed, len(forms))
	}
}
