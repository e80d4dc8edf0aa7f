package cue

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// declarations are what estates are made of. N is a digit, K one of three names, and each D a value of any origin.
var declarations = []string{
	`pN: #P & {min: N}`, `pN: max: 9`, `fN: #F & {content: "D"}`, `fN: name: "n"`, `gN: #F & {lines: ["D", "D"], size: len("D")}`,
	`ports: K: #P`, `ports: K: min: N`, `ports: [string]: max: 20`, `ports: {if count > N {K: #P}}`,
	`deep: er: K: #F & {keepers: x: "D"}`, `deep: $from: "oldN"`,
	`services: K: size: N`, `services: K: on: true`, `services: K: {}`, `services: K: size: count`,
	`for k, s in services if s.on {svc: (k): #F & {size: s.size, content: "D"}}`,
	`for k, s in services {pairs: (k): {p: #P & {min: s.size}, f: #F & {content: p.id}}}`,
	`for k, s in services if s.size > 1 {two: x: (k): #P & {min: s.size}, two: y: "\(k)!": #F & {content: two.x[k].id}}`,
	`svc: {}, orderN: #F & {lines: [for k, _ in svc {k}]}`, `for k, v in pairs {third: (k): #F & {content: v.p.id}}`,
	`pairs: K: f: #F & {name: "D"}`, `for k, s in services {"\(k)_top": #P & {min: s.size}}`,
	`for k, v in ports {readers: (k): #F & {content: v.id}}`,
	`allN: #F & {lines: [for k, v in ports {k + v.id}]}`, `countN: #F & {size: len(services), $depends_on: [ports]}`,
	`count: N`, `_text: "D"`, `_text: "tN"`, `let L = "D", lN: #F & {content: L}`,
	`appN: lib.#App & {_t: $test, n: N}`, `appN: f: name: "N"`, `if env == "prod" {prodN: #P}`,
	`if base.result > N {late: K: #P}`, `for e in base.list {each: (e): #F}`, `base: min: N`,
	`guardedN: #F & {if base.result > N {content: "D"}}`, `[=~"^f[0-2]$"]: size: N`, `outN: pravo.#Output & {value: "D"}`,
	`_okN: true & (base.result != N + 1)`, `_unique: {for k, v in ports {"\(v.id)D": k}}`, `for k, v in ports {bounds: (k): v.result & >N}`,
	`someN: #F & {lines: [for k, v in ports if v.result > N {k}]}`, `if len(ports) > N {manyN: #P}`, `if ports.K != _|_ {hasN: #P}`,
	`for k, v in ports if v.max == 20 {ports: (k): seed: "sN"}`, `base: _note: "N"`, `peekN: #F & {content: base._note}`, `$settings: refresh: "Nh"`, `poolN: [for k, s in services {#F & {name: k}}]`,
}

var origins = []string{
	`N`, `\(base.id)`, `\(base.result + N)`, `\(count)`, `\(env)`, `\(_text)`, `\(lib.#Name)`, `\(len(ports))`,
	`\(*ports.K.id | "none")`, `\(*services.K.size | 0)`, `\(*pairs.K.p.id | "none")`, `\(*late.K.id | "none")`, `\(p1.id)`,
}

const foundation = `base: #P & {_note: *"none" | string}, count: *1 | int, _text: *"t" | string, env: *"dev" | string @tag(env)
text: #F & {content: _text}, ports: {}, pairs: {}, late: {}, services: [string]: {size: *1 | int, on: *false | bool}`

// estate is a specification under random edits.
type estate struct {
	random *rand.Rand
	lines  map[string][]string
	lib    int
	tags   map[string]string
}

func (e *estate) pick(choices []string) string { return choices[e.random.IntN(len(choices))] }

func (e *estate) expand(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case i > 0 && text[i-1] == '#':
			b.WriteRune(r)
		case r == 'N':
			b.WriteString(e.pick([]string{"1", "2", "3"}))
		case r == 'K':
			b.WriteString(e.pick([]string{"a", "b", "c"}))
		case r == 'D':
			b.WriteString(e.expand(e.pick(origins)))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (e *estate) edit() {
	names := []string{"a.cue", "b.cue", "n.cue", "z.cue"}
	name, other := e.pick(names), e.pick(names)
	lines := slices.Clone(e.lines[name])
	switch choice := e.random.IntN(20); {
	case choice == 0:
		e.lib++
	case choice == 1:
		e.tags = map[string]string{"env": e.pick([]string{"prod", "test"})}
	case choice == 2:
		lines, e.lines[other] = e.lines[other], lines
	case choice == 3 && e.random.IntN(3) == 0:
		lines = nil
	case choice < 6:
		e.random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	case choice < 8 && len(lines) > 0:
		at := e.random.IntN(len(lines))
		lines = slices.Delete(lines, at, at+1)
	case choice < 11 && len(lines) > 0:
		at := e.random.IntN(len(lines))
		lines[at] = strings.Replace(lines[at], e.expand("N"), e.expand("N"), 1)
	default:
		lines = slices.Insert(lines, e.random.IntN(len(lines)+1), e.expand(e.pick(declarations)))
	}
	e.lines[name] = lines
}

func (e *estate) files() files {
	all := files{"m.cue": foundation, "lib/lib.cue": fmt.Sprintf(`package lib
		#Name: "v%d"
		#App: {_t: _, n: int, p: _t.#Resource.port & {min: n + %[1]d}, f: _t.#Resource.file & {content: p.id}}`, e.lib)}
	for name, lines := range e.lines {
		if len(lines) > 0 {
			all[name] = strings.Join(lines, "\n")
		}
	}
	return all
}

func (e *estate) input() lang.Input {
	in := e.files().input()
	in.Tags = e.tags
	return in
}

// picture is all that a graph shows.
type picture struct {
	Nodes      []*lang.Node
	Dependents map[addr.Addr][]addr.Addr
	Shapes     []lang.Shape
	Settings   lang.Settings
	Objects    map[addr.Addr]string
	Error      string
}

func takePicture(t *testing.T, e *Evaluator, in lang.Input) (*lang.Graph, picture) {
	g, objects, err := converge(t, e, in)
	if err != nil {
		return nil, picture{Error: err.Error()}
	}
	p := picture{Dependents: map[addr.Addr][]addr.Addr{}, Shapes: g.Shapes, Settings: g.Settings, Objects: objects}
	for a, node := range g.Nodes.Under("") {
		p.Nodes, p.Dependents[a] = append(p.Nodes, node), g.Dependents(a)
	}
	return g, p
}

// forget makes an evaluator start from nothing at its next load.
func (e *Evaluator) forget() { e.head, e.sent, e.turns = head{}, sent{}, lang.NewTurns() }

func TestAfterAnyEditsAWarmLoadEqualsAColdOneAndCUE(t *testing.T) {
	cold := NewEvaluator(lang.Limits{})
	defer cold.Close()
	for seed := range uint64(propertySeeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			e := &estate{random: rand.New(rand.NewPCG(seed, 1)), lines: map[string][]string{}}
			defer func() {
				if t.Failed() {
					t.Logf("the estate was %q", e.lines)
				}
			}()
			var previous *lang.Graph
			valid := 0
			for step := range 60 {
				before := *e
				before.lines = maps.Clone(e.lines)
				e.edit()
				cold.forget()
				g, got := takePicture(t, shared, e.input())
				coldGraph, want := takePicture(t, cold, e.input())
				if got.Error != want.Error {
					t.Fatalf("step %d: warm gives the error %q, cold %q, after %q", step, got.Error, want.Error, before.lines)
				}
				if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(lang.Node{}, "Recipe"), cmpopts.EquateEmpty()); diff != "" {
					t.Fatalf("step %d (-cold +warm):\n%s\nfrom %q\nto %q", step, diff, before.lines, e.lines)
				}
				if g == nil {
					if e.random.IntN(8) > 0 {
						*e = before
					}
					continue
				}
				if got, want := g.Since(previous), coldGraph.Since(previous); !slices.Equal(got, want) {
					t.Fatalf("step %d: Since gives %v, and a full comparison %v", step, got, want)
				}
				if previous, valid = g, valid+1; valid%25 == 0 {
					agreeWithCUE(t, e.input(), got.Objects)
				}
			}
		})
	}
}

func TestAnEntryCanLeaveALoopThatAddsToItsOwnSource(t *testing.T) {
	estate := files{"a.cue": `svc: a: #P, for k, _ in svc {svc: (k): max: 50}`, "b.cue": `svc: b: #P`}
	mustLoad(t, estate.input())
	delete(estate, "b.cue")
	if got := addr.Join(addresses(mustLoad(t, estate.input()))); got != "svc.a" {
		t.Errorf("the nodes are %s, want svc.a", got)
	}
}

const propertySeeds = 6
