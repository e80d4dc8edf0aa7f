package cue

import (
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

const upstream = "p: #P\nports: {a: #P, b: #P}\n"

const library = `package lib

#T: {n: _, _s: "<", o: "\(_s)\(n)"}
`

// forms are the ways for w to depend on other nodes: what it depends on,
// and what it is before and after they are applied.
var forms = []struct{ text, deps, before, after string }{
	{`w: #F & {content: json.Marshal({a: {b: p.result}})}`, "p", `{content:?}`, `{content:"{\"a\":{\"b\":5}}"}`},
	{`let L = "x\(p.result+1)", w: #F & {content: L}`, "p", `{content:?}`, `{content:"x6"}`},
	{`_h: p.result, listen: _h, w: #F & {content: "\(listen)"}`, "p", `{content:?}`, `{content:"5"}`},
	{`_r: p, w: #F & {content: _r.id}`, "p", `{content:?}`, `{content:"5"}`},
	{`for k, v in ports if k == "a" {w: #F & {content: v.id}}`, "ports.a", `{content:?}`, `{content:"5"}`},
	{`w: #F & {content: strings.Join([for v in ports {v.id}], ",")}`, "ports.a ports.b", `{content:?}`, `{content:"5,5"}`},
	{`w: #F & {if p.result > 100 {content: "a"}}`, "p", `{content:?}`, `{}`},
	{`w: #F & {content: [if p.result > 1 {"a"}, "b"][0]}`, "p", `{content:?}`, `{content:"a"}`},
	{`#T: {n: _, o: #F & {content: "\(n)"}}, w: (#T & {n: p.result}).o`, "p", `{content:?}`, `{content:"5"}`},
	{`#T: #F & {_n: _, content: "\(_n)"}, w: #T & {_n: p.result}`, "p", `{content:?}`, `{content:"5"}`},
	{`w: #F & {content: (lib.#T & {n: p.result, _s: ">"}).o}`, "p", `{content:?}`, `{content:"<5"}`},
	{`[=~"^w$"]: content: p.id, w: #F`, "p", `{content:?}`, `{content:"5"}`},
	{`_c: {content: p.id}, w: #F & {_c}`, "p", `{content:?}`, `{content:"5"}`},
	{`k: "a", w: #F & {content: ports[k].id}`, "ports.a", `{content:?}`, `{content:"5"}`},
	{`_m: {"5": "x"}, w: #F & {content: _m[p.id]}`, "p", `{content:?}`, `{content:"x"}`},
	{`w: #F & {content: *p.id | string}`, "p", `{content:?}`, `{content:"5"}`},
	{`w: #F & {keepers: (p.id): "x"}`, "p", `{keepers:?}`, `{keepers:{5:"x"}}`},
	{`w: #F & {$depends_on: [p]}`, "p", `{}`, `{}`},

	// What CUE alone would answer wrongly.
	{`w: #F & {content: "a\(p.result)", size: p.result * 2}`, "p", `{content:? size:?}`, `{content:"a5" size:10}`},
	{`w: #F & {lines: [for e in p.list {e}], size: len(p.list), content: strings.Join(p.list, "")}`, "p",
		`{content:? lines:? size:?}`, `{content:"x" lines:["x"] size:1}`},
	{`w: #F & {keepers: p.map, size: len(p.map), content: json.Marshal(p.map)}`, "p",
		`{content:? keepers:? size:?}`, `{content:"{\"k\":\"v\"}" keepers:{k:"v"} size:1}`},
	{`#T: #F & {size: *80 | number}, w: #T & {size: p.result}`, "p", `{size:?}`, `{size:5}`},
	{`w: #F & {size: p.result & 5}`, "p", `{size:?}`, `{size:5}`},
	{`w: #F & {size: *p.result | 80}`, "p", `{size:?}`, `{size:5}`},
	{`w: #F & {size: p.result | *80}`, "p", `{size:?}`, `{size:80}`},
	{`w: #F & {content: *"a\(p.result)" | "b"}`, "p", `{content:?}`, `{content:"a5"}`},
	{`w: #F & {name: "n", if p.result != _|_ {content: "a"}}`, "p", `{content:? name:"n"}`, `{content:"a" name:"n"}`},
	{`w: #F & {any: list.Contains([p.id], "5")}`, "p", `{any:?}`, `{any:true}`},
	{`w: #F & {size: len(json.Marshal(p))}`, "p", `{size:?}`, `{size:78}`},

	// An unknown spreads no further than it must.
	{`w: #F & {size: p.min, content: "\(p.max + 1)"}`, "p", `{content:"10" size:1}`, `{content:"10" size:1}`},
	{`w: #F & {keepers: {a: "x", b: p.id}, lines: ["x", p.id]}`, "p", `{keepers:{a:"x" b:?} lines:["x" ?]}`, `{keepers:{a:"x" b:"5"} lines:["x" "5"]}`},
	{`w: #F & {rule: [{port: p.result, note: "n"}], owner: {port: 1, if p.result > 1 {note: "n"}}}`, "p",
		`{owner:{note:? port:1} rule:[{note:"n" port:?}]}`, `{owner:{note:"n" port:1} rule:[{note:"n" port:5}]}`},
	{`w: #F & {keepers: {for k, v in ports {(k): v.id, "\(k)min": "\(v.min)"}}}`, "ports.a ports.b",
		`{keepers:{a:? amin:"1" b:? bmin:"1"}}`, `{keepers:{a:"5" amin:"1" b:"5" bmin:"1"}}`},
	{`w: #F & {lines: list.Concat([["a"], [p.id]])}`, "p", `{lines:["a" ?]}`, `{lines:["a" "5"]}`},
	{`w: #F & {if p.min == 1 {lines: ["a", p.id]}}`, "p", `{lines:["a" ?]}`, `{lines:["a" "5"]}`},
	{`w: #F & {keepers: {a: "x", if p.result > 1 {b: "y"}}}`, "p", `{keepers:?}`, `{keepers:{a:"x" b:"y"}}`},
	{`w: #F & {lines: [for k, _ in ports {k}]}`, "", `{lines:["a" "b"]}`, `{lines:["a" "b"]}`},
	{`#T: {a: _, b: _}, w: #F & {content: (#T & {a: p.id, b: "x"}).b}`, "", `{content:"x"}`, `{content:"x"}`},
	{`w: #F & {lines: [for k, v in ports if v.min == 1 {k}]}`, "ports.a ports.b", `{lines:["a" "b"]}`, `{lines:["a" "b"]}`},
	{`w: #F & {lines: [for k, v in ports if k == "b" if v.min == 1 {k}], size: len(ports)}`, "ports.b", `{lines:["b"] size:2}`, `{lines:["b"] size:2}`},
	{`w: #F & {lines: list.FlattenN([["a"], [p.id + ""]], 1), any: list.Repeat(["a", p.id], 2)}`, "p",
		`{any:["a" ? "a" ?] lines:["a" ?]}`, `{any:["a" "5" "a" "5"] lines:["a" "5"]}`},

	// Less direct ways.
	{`#T: {_p: #P, f: #F & {content: _p.id, $depends_on: [_p]}}, w: (#T & {_p: p}).f`, "p", `{content:?}`, `{content:"5"}`},
	{`_g: ports, w: #F & {content: _g.b.id}`, "ports.b", `{content:?}`, `{content:"5"}`},
	{`w: #F & {$depends_on: [ports]}`, "ports.a ports.b", `{}`, `{}`},
	{`_all: [p, ports.a], w: #F & {lines: [for n in _all {n.id}]}`, "p ports.a", `{lines:[? ?]}`, `{lines:["5" "5"]}`},
	{`w: #F & {name: p.id, content: name + w.name}`, "p", `{content:? name:?}`, `{content:"55" name:"5"}`},
	{`w: #F, if p.result > 1 {w: content: "a"}`, "p", `{content:?}`, `{content:"a"}`},
	{`_mode: *"b" | string, if p.result > 1 {_mode: "a"}, w: #F & {content: _mode}`, "p", `{content:?}`, `{content:"a"}`},
	{`_c: {for e in p.list {(e): "y"}}, w: #F & {content: *_c.x | "none"}`, "p", `{content:?}`, `{content:"y"}`},
	{`w: #F & {name: "n", for e in p.list if e != "y" {content: e}}`, "p", `{content:? name:"n"}`, `{content:"x" name:"n"}`},
	{`w: #F & {name: "n"} & (*{content: p.id} | {size: 1})`, "p", `{content:? name:"n" size:?}`, `{content:"5" name:"n"}`},
	{`#T: {n: _, o: "\(n)!"}, w: #F & {lines: [for e in p.list {(#T & {n: e}).o}]}`, "p", `{lines:?}`, `{lines:["x!"]}`},
	{`w: #F & {content: *p.map.absent | "none", name: p.list[0]}`, "p", `{content:? name:?}`, `{content:"none" name:"x"}`},
	{`w: #F & {content: p.seed, name: [if p.seed == null {"unset"}, "set"][0]}`, "p", `{name:"unset"}`, `{name:"unset"}`},
	{`w: #F & {keepers: {p.map, z: "1"}}`, "p", `{keepers:?}`, `{keepers:{k:"v" z:"1"}}`},
	{`X="a-b": p.id, w: V=#F & {content: X, name: V.content}`, "p", `{content:? name:?}`, `{content:"5" name:"5"}`},
	{`_s: [N=string]: {n: N + p.id}, _s: x: {}, w: #F & {content: _s.x.n}`, "p", `{content:?}`, `{content:"x5"}`},
	{`#Tree: {v: string, kids?: [...#Tree]}, w: #F & {any: #Tree & {v: "a", kids: [{v: p.id}]}}`, "p",
		`{any:{kids:[{v:?}] v:"a"}}`, `{any:{kids:[{v:"5"}] v:"a"}}`},
}

func withForm(text string) lang.Input {
	return files{"main.cue": upstream + text, "lib/lib.cue": library}.input()
}

func TestEveryWayToReadANodeIsADependencyAndHidesNoUnknown(t *testing.T) {
	for _, form := range forms {
		t.Run(form.text, func(t *testing.T) {
			g := mustLoad(t, withForm(form.text))
			if got, want := strings.Join(addr.Strings(nodeAt(t, g, "w").Deps), " "), strings.TrimSpace("$test "+form.deps); got != want {
				t.Errorf("w depends on %q, want %q", got, want)
			}
			if got := show(evalWith(t, g, "w", planned)); got != form.before {
				t.Errorf("before apply, w is %s, want %s", got, form.before)
			}
			if got := show(evalWith(t, g, "w", applied)); got != form.after {
				t.Errorf("after apply, w is %s, want %s", got, form.after)
			}
			if got := evalWith(t, g, "w", cty.DynamicVal); len(got.Diagnostics) > 0 {
				t.Errorf("with nothing known, w is %s", show(got))
			}
		})
	}
}

func TestAShapeWaitsForWhatItReads(t *testing.T) {
	for text, want := range map[string]struct{ under, node addr.Addr }{
		`for e in p.list {w: #F & {content: "k"}}`:                  {"w", "w"},
		`if p.result > 1 {w: #F & {content: "a"}}`:                  {"w", "w"},
		`if p.result != _|_ {w: #F}`:                                {"w", "w"},
		`files: (p.id): #F`:                                         {"files", `files."5"`},
		`for e in p.list {files: (e): #F}`:                          {"files", "files.x"},
		`files: [string]: #F, files: {for e in p.list {(e): {}}}`:   {"files", "files.x"},
		`pool: [for e in p.list {#F}]`:                              {"pool", "pool[0]"},
		`pool: [if p.result > 1 {#F}]`:                              {"pool", "pool[0]"},
		`w: {if p.result > 1 {#F}}`:                                 {"w", "w"},
		`#A: {_n: int, if _n > 1 {f: #F}}, a: #A & {_n: p.result}`:  {"a.f", "a.f"},
		`_n: p.result, for i in list.Range(4, _n, 1) {"w\(i)": #F}`: {"", "w4"},
	} {
		t.Run(text, func(t *testing.T) {
			in := files{"main.cue": "p: #P\n" + text}.input()
			for reason, given := range map[string]map[addr.Addr]cty.Value{
				"apply p first with `only`":        nil,
				"which is not known until apply":   {"p": planned},
				"a secret may not shape addresses": {"p": applied.Mark("sensitive")},
			} {
				in.Given = given
				g := mustLoad(t, in)
				if len(g.Shapes) != 1 || len(g.Shapes[0].Open) != 1 || !slices.Equal(addresses(g), []addr.Addr{"p"}) {
					t.Fatalf("got the shapes %+v and the nodes %v, want one open shape and p", g.Shapes, addresses(g))
				}
				shape := g.Shapes[0]
				if open := shape.Open[0]; shape.Under != want.under || shape.Reads[0].Addr != "p" || open.Line != 3 ||
					!strings.Contains(open.Message, reason) || !strings.Contains(open.Message, "p."+shape.Reads[0].Attribute) {
					t.Errorf("got %+v, want a shape under %q on line 3 that says %q", shape, want.under, reason)
				}
			}
			in.Given = map[addr.Addr]cty.Value{"p": applied}
			g := mustLoad(t, in)
			if len(g.Shapes) != 1 || len(g.Shapes[0].Open) != 0 || !g.Shapes[0].Under.Covers(want.node) {
				t.Errorf("once p is known the shapes are %+v, want one that is decided", g.Shapes)
			}
			if node := nodeAt(t, g, want.node); !slices.Contains(node.Deps, "p") {
				t.Errorf("%s depends on %v, want p among them", node.Addr, node.Deps)
			}
		})
	}
}

func TestReadersOfAnOpenShapeAreUnknown(t *testing.T) {
	in := files{"main.cue": `p: #P
		if p.result > 1 {extra: #P}
		files: {for e in p.list {(e): #P}}
		w: #F & {size: len(files), lines: [for k, _ in files {k}], content: *files.x.id | "none"}`}.input()
	if got, want := show(evalWith(t, mustLoad(t, in), "w", planned)), `{content:? lines:? size:?}`; got != want {
		t.Errorf("w is %s, want %s", got, want)
	}
	in.Given = map[addr.Addr]cty.Value{"p": applied}
	if got, want := show(evalWith(t, mustLoad(t, in), "w", applied)), `{content:"5" lines:["x"] size:1}`; got != want {
		t.Errorf("once p is known w is %s, want %s", got, want)
	}
}
