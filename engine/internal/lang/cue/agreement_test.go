package cue

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// These tests hold the evaluator to CUE's answer for the whole program: the same resources and values,
// and a refusal where CUE refuses.

const sharedLibrary = `package lib

import "strings"

size: 1
#Name: {in: string, out: strings.ToUpper(in)}
#Service: {
	#provider: _
	name:      string
	tier:      *"small" | "large"
	port: #provider.#Resource.port & {min: len(name)}
	if tier == "large" {conf: #provider.#Resource.file & {content: strings.ToLower("\(name):\(port.id)")}}
}
`

// pitfalls are programs whose answer depends on how CUE orders or joins things. "" marks one that CUE refuses.
var pitfalls = []struct{ name, text, want string }{
	{"an embedding keeps branches closed", `#Near: path: *"/srv" | string, #Far: {host: string, zone: *"z" | string}, #Team: team: "a"
		#Box: {#Team, far: bool, disk: *#Near | #Far, if far {disk: host: "h"}
			if disk.path != _|_ {near: #F}, if disk.zone != _|_ {w: #F & {name: disk.host}}}
		box: #Box & {far: true}`, `box.w {"name":"h"}`},
	{"a struct in conflict has no fields", `_all: {a: {kind: "x", n: 5}, b: {kind: "y", n: 1}}
		for k, s in _all if (s & {kind: "x"}).n != _|_ {w: (k): #F & {size: s.n}}`, `w.a {"size":5}`},
	{"a float stays one through a node", `c: #F & {any: {v: 3.10, k: 2.0}}, w: #F & {name: "\(c.any.v) \(c.any.k)"}`,
		`c {"any":{"k":2,"v":3.1}} w {"name":"3.10 2.0"}`},
	{"a guard sees what a later guard sets", `#D: {env: string, big: *false | bool, n: *1 | int, if big {n: 3}, if env == "p" {big: true}}
		w: #F & {size: (#D & {env: "p"}).n}`, `w {"size":3}`},
	{"a package uses the standard library", `w: #F & {name: (lib.#Name & {in: "web"}).out}`, `w {"name":"WEB"}`},
	{"bounds refer to each other", `#R: {lo: int & <=hi, hi: int & >=lo}, w: #F & {any: #R & {lo: 2, hi: 5}}`, `w {"any":{"hi":5,"lo":2}}`},
	{"a package is a value", "package estate\nimport \"example.com/m/lib\"\nw: #F & {any: lib}", `w {"any":{"size":1}}`},
	{"a definition guards its own tail", `#L: {next: *null | #L, if next != null {more: true}}, w: #F & {size: 1}`, `w {"size":1}`},
	{"a definition waits for its required fields", `#D: {app!: string, env!: "a" | "b", id: =~"^[a-z]" & "\(app)-x", _n: {a: 1, b: 2}
		w: #F & {name: id, size: _n[env]}}, d: #D & {app: "s", env: "b"}`, `d.w {"name":"s-x","size":2}`},
	{"a field adds to itself", `_more: z: r: "r", at: zone: "z", if at.zone == "z" {at: _more[at.zone]}, w: #F & {keepers: at}`,
		`w {"keepers":{"r":"r","zone":"z"}}`},
	{"a builtin takes a slice", `l: ["a", "b", "c"], w: #F & {any: list.Contains(l[1:], "b"), name: *strings.Join(l[1:], ".") | "none"}`,
		`w {"any":true,"name":"b.c"}`},
	{"a pattern adds to what a loop ranges over", `s: [string]: {b: 2}, s: x: a: 1, for k, v in s.x {w: (k): #F & {size: v}}`,
		`w.a {"size":1} w.b {"size":2}`},
	{"a struct embeds its own field", `p: #P, c: {_l: [p.result, ...], _l[0]}, w: #F & {size: c}`,
		`p {"id":"id1","list":["x1","y"],"map":{"k":"v1"},"result":2} w {"size":2}`},
	{"a disjunction is recursive", `t: {a: 0, o: 1} | {a: [_], o: (t & {a: a[0]}).o} | {a: [_], o: (t & {a: a[0]}).o}
		w: #F & {size: (t & {a: 0}).o}`, `w {"size":1}`},
	{"structs loop over each other", `y: s & {m: "t"}, s: {n: 1, for k, v in y if k != "m" {(k): v}}, w: #F & {size: y.n}`, `w {"size":1}`},
	{"a guard fails for want of a field", `p: #P, _c: close({})
		w: #F & {keepers: {if ({} & {s: [for y in _c.none {}]}) != _|_ {a: p.id}, b: "b"}}`,
		`p {"id":"id1","list":["x1","y"],"map":{"k":"v1"},"result":2} w {"keepers":{"b":"b"}}`},
	{"a pattern that no field meets reads a node", `p: #P, w: #F & {keepers: [=~p.id]: "x"}`,
		`p {"id":"id1","list":["x1","y"],"map":{"k":"v1"},"result":2} w {"keepers":{}}`},
	{"an embedded default is a scalar", `p: #P
		w: #F & {any: {#y: *1 | {a: p.id}, #y}}`,
		`p {"id":"id1","list":["x1","y"],"map":{"k":"v1"},"result":2} w {"any":1}`},
	{"a validator waits for a field", `p: #P
		_m: matchIf({x!: >2}, {y!: 5}, {y!: 1}) & {x: p.result, y: 1}, w: #F & {any: _m}`,
		`p {"id":"id1","list":["x1","y"],"map":{"k":"v1"},"result":2} w {"any":{"x":2,"y":1}}`},
	{"two disjunctions leave a scalar", `p: #P
		_x: {a: p.result & 3} | null, _x: {b: 1} | null, w: #F & {any: [_x]}`,
		`p {"id":"id1","list":["x1","y"],"map":{"k":"v1"},"result":2} w {"any":[null]}`},
	{"a pattern of a definition reads a node", `p: #P
		#C: [=~p.id]: int, c: #C & {id1: 3}, w: #F & {size: c.id1}`,
		`p {"id":"id1","list":["x1","y"],"map":{"k":"v1"},"result":2} w {"size":3}`},
	{"an inline struct loops over an unknown", `p: #P
		c: {_l: [p.id], {m: _l, o: [for x in m {x}]}.o}, w: #F & {lines: c}`,
		`p {"id":"id1","list":["x1","y"],"map":{"k":"v1"},"result":2} w {"lines":["id1"]}`},
	{"a validator is not met", `s: matchN(1, [{a!: string, ...}, {b!: string, ...}]), s: n: 2, w: #F & {size: s.n}`, ""},
	{"a guard reads a struct that has no room for a field", `#B: on: *true | bool, _b: x: no: false
		for k, b in _b if (#B & b).on {w: (k): #F}`, ""},
	{"a number is not finite", "package estate\nimport \"math\"\nw: #F & {size: math.Log(0)}", ""},
}

func TestWhatDependsOnHowCUEEvaluatesIsCUEsAnswerWarmAndCold(t *testing.T) {
	cold := NewEvaluator(lang.Limits{})
	defer cold.Close()
	for _, test := range pitfalls {
		t.Run(test.name, func(t *testing.T) {
			// The warm evaluator has seen a sound program with the same declarations.
			sound := files{"main.cue": strings.Replace(test.text, "no: false", "on: false", 1), "lib/lib.cue": sharedLibrary}
			_, _ = shared.Load(t.Context(), sound.input())
			cold.forget()
			for _, e := range []*Evaluator{shared, cold} {
				_, objects, err := converge(t, e, files{"main.cue": test.text, "lib/lib.cue": sharedLibrary}.input())
				var got []string
				for a, object := range objects {
					got = append(got, string(a)+" "+object)
				}
				slices.Sort(got)
				if test.want == "" && (err == nil || !strings.Contains(err.Error(), "main.cue:")) {
					t.Errorf("got %v and the error %v, want a refusal with a position", got, err)
				} else if test.want != "" && (err != nil || strings.Join(got, " ") != test.want) {
					t.Errorf("got %v, %v; want %s", got, err, test.want)
				}
			}
		})
	}
}

// CUE v0.17.1 exports each x below, and finds it incomplete once a definition says that its field may be anything.
// Since _ constrains nothing, that is CUE's mistake. It is why a slice's types declare no attributes.
func TestAnAttributeIsWhatCUEExportsForItsField(t *testing.T) {
	for text, want := range map[string]string{
		`s: x: s | 1`:            `1`,
		`s: x: {for k in [] {}}`: `{}`,
		`s: {w: x+1 | z+5, x: z + 2, z: w - 3, z: 8}`: `10`,
	} {
		whole := cuecontext.New().CompileString(text + `
			#Open: {...}, open: #Open & {any: s.x}
			#Typed: {any?: _}, typed: #Typed & {any: s.x}`)
		for _, path := range []string{"s.x", "open.any"} {
			if got, err := whole.LookupPath(cue.ParsePath(path)).MarshalJSON(); err != nil || string(got) != want {
				t.Errorf("in %s, CUE gives %s and %v for %s, want %s", text, got, err, path, want)
			}
		}
		if whole.LookupPath(cue.ParsePath("typed.any")).Validate(cue.Concrete(true)) == nil {
			t.Errorf("CUE no longer finds %s incomplete; correct docs/evaluation.md", text)
		}
		if got := show(evalWith(t, load(t, text+`, w: #F & {any: s.x}`), "w", applied)); got != "{any:"+want+"}" {
			t.Errorf("in %s, w is %s, want %s", text, got, want)
		}
	}
}

// mixes are everyday declarations. N is a digit, K one of three names, and each D a value of any origin.
var mixes = []string{
	`cfg: K: {}`, `cfg: K: env: "prod"`, `cfg: K: n: N`, `cfg: K: ha: false`, `cfg: K: disk: host: "hN"`, `cfg: K: tags: K: "D"`,
	`cfg: K: disk: path: "D"`, `cfg: K: typo: N`, `cfg: K: n: count`, `count: N`, `count: >N`,
	`for k, c in cfg {app: (k): #F & {size: c.n, keepers: c.tags}}`,
	`for k, c in cfg if c.ha {copy: (k): #P & {min: c.n}}`,
	`for k, c in cfg if c.disk.zone != _|_ {far: (k): #F & {name: c.disk.host}}`,
	`for k, c in cfg if (c & {env: "prod"}).n != _|_ {prod: (k): #F & {content: "D"}}`,
	`poolN: [for k, c in cfg for i in list.Range(0, c.n, 1) {#F & {name: "\(k)\(i)"}}]`,
	`svcN: lib.#Service & {#provider: $test, name: "K"}`, `svcN: tier: "large"`,
	`mixN: {#Team, f: #F & {name: team, content: "D"}, team: _}`,
	`oneN: #Either & {kind: "file", f: content: "D"}`, `oneN: #Either`,
	`nameN: #F & {name: (lib.#Name & {in: "D"}).out}`, `allN: #F & {content: json.Marshal([for k, c in cfg {k + c.env}])}`,
	`ifN: #F & {if base.result > N {size: N}, name: *"D" | string}`, `base: min: N`,
	`optN: #Optional & {to: host: "D"}`, `optN: #Optional`, `if count > N {lateN: #F & {content: "D"}}`,
}

var mixOrigins = []string{`N`, `\(base.id)`, `\(base.result + N)`, `\(count)`, `\(*cfg.K.n | 0)`, `\(len(cfg))`, `\(*copy.K.id | "none")`}

const mixFoundation = `base: #P & {min: *1 | int}, count: *1 | int, copy: {}, cfg: [string]: #Config
#Team: team: "ops"
#Near: path: *"/srv" | string
#Far: {host: string, zone: *"z" | string}
#Config: {
	#Team
	env:  *"dev" | "prod"
	ha:   *false | bool
	n:    *1 | int
	disk: *#Near | #Far
	tags: *{} | {[string]: string}
	if ha {n: >=1}
	if env == "prod" {ha: true}
}
#Either: *{kind: "port", p: #P} | {kind: "file", f: #F}
#Optional: {to: *null | {host: string}, if to != null {f: #F & {name: to.host}}}`

func mix(random *rand.Rand, text string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case i > 0 && text[i-1] == '#':
			b.WriteRune(r)
		case r == 'N':
			b.WriteByte("123"[random.IntN(3)])
		case r == 'K':
			b.WriteByte("abc"[random.IntN(3)])
		case r == 'D':
			b.WriteString(mix(random, mixOrigins[random.IntN(len(mixOrigins))]))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func TestAfterEveryEditTheAnswerIsThatOfTheWholeProgram(t *testing.T) {
	planned, refused := 0, 0
	for seed := range uint64(mixSeeds) {
		random := rand.New(rand.NewPCG(seed, 2))
		var kept []string
		for range 30 {
			lines := slices.Insert(slices.Clone(kept), random.IntN(len(kept)+1), mix(random, mixes[random.IntN(len(mixes))]))
			if at := random.IntN(4 * len(lines)); at < len(lines) {
				lines = slices.Delete(lines, at, at+1)
			}
			half := len(lines) / 2
			in := files{
				"a.cue": strings.Join(lines[:half], "\n"), "m.cue": mixFoundation, "z.cue": strings.Join(lines[half:], "\n"),
				"lib/lib.cue": sharedLibrary,
			}.input()
			whole := wholeValue(t, in, appliedPorts)
			want := map[addr.Addr]string{}
			refusal := errors.Join(whole.Err(), whole.Validate())
			if refusal == nil {
				refusal = wholeObjects(whole, "", want)
			}
			_, got, err := converge(t, shared, in)
			program := fmt.Sprintf("seed %d:\n%s\n", seed, strings.Join(lines, "\n"))
			switch {
			case (refusal == nil) != (err == nil):
				t.Errorf("%sCUE's error is %v, and ours %v", program, refusal, err)
			case err != nil:
				refused++
			case !cmp.Equal(want, got):
				t.Errorf("%sthe resources differ (-CUE +ours):\n%s", program, cmp.Diff(want, got))
			default:
				planned++
				kept = lines
			}
		}
	}
	if planned < refused || refused == 0 {
		t.Errorf("%d programs planned and %d were refused, which is no fair mix", planned, refused)
	}
}

const mixSeeds = 5
