package cue

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// shapes are estates of some pairs of a port and a file. The first port's max is 1000, which an edit changes.
var shapes = map[string]func(pairs int) files{
	"flat": func(pairs int) files {
		return spread(pairs, "p%[1]d: #P & {min: 1, max: 1000}\nf%[1]d: #F & {name: \"f%[1]d\", content: \"port \\(p%[1]d.result)\"}\n")
	},
	"nested": func(pairs int) files {
		return spread(pairs, "all: p%[1]d: #P & {min: 1, max: 1000}\nall: f%[1]d: #F & {content: \"port \\(all.p%[1]d.result)\"}\n")
	},
	"computed": func(pairs int) files {
		return spread(pairs, "p%[1]d: #P & {min: *%[1]d | int, max: 1000}\nf%[1]d: #F & {content: json.Marshal({port: p%[1]d.result})}\n")
	},
	"templates": func(pairs int) files {
		estate := spread(pairs, "app%[1]d: #App & {name: \"a%[1]d\", top: 1000}\n")
		estate["z.cue"] = `#App: {name: string, top: *9 | int, p: #P & {max: top}, f: #F & {content: "\(name) \(p.result)"}}`
		return estate
	},
	"comprehension": func(pairs int) files {
		return files{
			"e0000.cue": "services: {\n" + lines(0, pairs, "\ts%d: {max: 1000}\n") + "}",
			"z.cue":     `for name, s in services {svc: (name): {p: #P & {max: s.max}, f: #F & {content: "\(name) \(p.result)"}}}`,
		}
	},
	"one value": func(pairs int) files {
		estate := spread(2*pairs, "f%d: #F & {content: \"\\(p.result)\"}\n")
		estate["e0000.cue"] += "p: #P & {max: 1000}"
		return estate
	},
	"aggregator": func(pairs int) files {
		estate := spread(2*pairs, "ports: p%d: #P & {max: 1000}\n")
		estate["z.cue"] = `f: #F & {content: strings.Join([for p in ports {p.id}], ",")}`
		return estate
	},
	"group": func(pairs int) files {
		estate := spread(pairs, "ports: p%[1]d: #P & {max: 1000}\nf%[1]d: #F & {content: _all}\n")
		estate["z.cue"] = `_all: "\(len(strings.Join([for p in ports {p.id}], ",")))"`
		return estate
	},
	"chain": func(pairs int) files {
		var b strings.Builder
		for i := range 2 * pairs {
			fmt.Fprintf(&b, "p%d: #P & {min: p%d.result + 1}\n", i+1, i)
		}
		return files{"e0000.cue": "p0: #P & {max: 1000}", "z.cue": b.String()}
	},
}

func lines(from, to int, format string) string {
	var b strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func spread(count int, format string) files {
	const perFile = 50
	estate := files{}
	for i := 0; i < count; i += perFile {
		estate[fmt.Sprintf("e%04d.cue", i/perFile)] = lines(i, min(count, i+perFile), format)
	}
	return estate
}

// edited returns an estate with another max for its first port.
func edited(in lang.Input, version int) lang.Input {
	all := slices.Clone(in.Source.Files)
	i := slices.IndexFunc(all, func(f snapshot.File) bool { return f.Path == "e0000.cue" })
	all[i].Data = []byte(strings.Replace(string(all[i].Data), ": 1000", fmt.Sprint(": ", 1001+version), 1))
	all[i].Hash += fmt.Sprint(version)
	in.Source = snapshot.New(".", all)
	return in
}

func workOf(do func()) Work {
	before := shared.Work()
	do()
	after := shared.Work()
	return Work{
		Files: after.Files - before.Files, Declarations: after.Declarations - before.Declarations, Nodes: after.Nodes - before.Nodes,
		Expressions: after.Expressions - before.Expressions, Calls: after.Calls - before.Calls,
	}
}

func TestAnEditCostsTheSameInAnyEstate(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			var costs []Work
			for i, pairs := range []int{50, 200} {
				in := shape(pairs).input()
				before := mustLoad(t, in)
				var after *lang.Graph
				costs = append(costs, workOf(func() { after = mustLoad(t, edited(in, i)) }))
				if changed := after.Since(before); len(changed) != 1 {
					t.Errorf("the edit changed %v, want one node", changed)
				}
			}
			if cost := costs[1]; cost != costs[0] || cost.Files != 1 || cost.Calls != 1 || cost.Declarations > 5 || cost.Nodes > 2 {
				t.Errorf("an edit cost %+v in a small estate and %+v in a larger one", costs[0], costs[1])
			}
		})
	}
}

func TestEvalGoesToTheWorkerOnlyForExpressionsWithKnownInputs(t *testing.T) {
	for _, test := range []struct {
		shape string
		input cty.Value
		want  Work
	}{{"flat", planned, Work{}}, {"computed", planned, Work{}}, {"computed", applied, Work{Calls: 1, Expressions: 50}}} {
		g := mustLoad(t, shapes[test.shape](50).input())
		if got := workOf(func() { evalAll(t, shared, g, test.input) }); got != test.want {
			t.Errorf("evaluating the %s estate cost %+v, want %+v", test.shape, got, test.want)
		}
	}
}

func evalAll(t testing.TB, e *Evaluator, g *lang.Graph, input cty.Value) {
	t.Helper()
	configs, err := e.Eval(t.Context(), g, addresses(g), func(addr.Addr) cty.Value { return input })
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range configs {
		if len(c.Diagnostics) > 0 {
			t.Fatal(c.Diagnostics)
		}
	}
}

func eachEstate(b *testing.B, run func(*testing.B, lang.Input)) {
	for name, shape := range shapes {
		for _, resources := range []int{1000, 10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", name, resources), func(b *testing.B) { run(b, shape(resources/2).input()) })
		}
	}
}

func BenchmarkColdLoadAndEval(b *testing.B) {
	eachEstate(b, func(b *testing.B, in lang.Input) {
		for b.Loop() {
			e := NewEvaluator(lang.Limits{})
			g, err := e.Load(b.Context(), in)
			if err != nil {
				b.Fatal(err)
			}
			evalAll(b, e, g, applied)
			_ = e.Close()
		}
	})
}

func BenchmarkLoadAfterAnEdit(b *testing.B) {
	eachEstate(b, func(b *testing.B, in lang.Input) {
		mustLoad(b, in)
		for version := 0; b.Loop(); version++ {
			mustLoad(b, edited(in, version))
		}
	})
}
