package refactor_test

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/refactor"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

type (
	addrs  = []addr.Addr
	ends   = map[addr.Addr]addr.Addr
	blocks = map[addr.Addr]lang.Block
)

// moves reads blocks such as "t.a t.b", or "t.a t.b module.m" for one inside a module.
func moves(texts ...string) []lang.Move {
	var all []lang.Move
	for _, text := range texts {
		words := append(strings.Fields(text), "")
		all = append(all, lang.Move{From: addr.Addr(words[0]), To: addr.Addr(words[1]), Module: addr.Addr(words[2])})
	}
	return all
}

func TestFollow(t *testing.T) {
	counted := lang.Block{Repetition: lang.Count}
	for name, c := range map[string]struct {
		moves        []lang.Move
		blocks       blocks
		strays, kept addrs
		want         ends
		blocked      ends
	}{
		"a chain, in any order": {
			moves: moves("t.b t.c", "t.a t.b"), strays: addrs{"t.a[0]", `t.a["k"]`, "t.ab"},
			want: ends{"t.a[0]": "t.c[0]", `t.a["k"]`: `t.c["k"]`},
		},
		"one instance": {
			moves: moves(`t.a t.a["k"]`, `t.b[1] t.b["k"]`), strays: addrs{"t.a", "t.a[1]", "t.b[0]", "t.b[1]"},
			want: ends{"t.a": `t.a["k"]`, "t.b[1]": `t.b["k"]`},
		},
		"a renamed module, and then each of its instances": {
			moves:  moves("t.x t.y module.b", "module.a module.b"),
			strays: addrs{"module.a[0].t.x", "module.a[1].t.x", "module.a[1].t.z"},
			want: ends{
				"module.a[0].t.x": "module.b[0].t.y", "module.a[1].t.x": "module.b[1].t.y",
				"module.a[1].t.z": "module.b[1].t.z",
			},
		},
		"out of and into a renamed module": {
			moves:  moves("t.in module.b.t.in", "module.a module.b", "module.a.t.out t.out"),
			strays: addrs{"module.a.t.out", "module.a.t.x", "t.in"},
			want:   ends{"module.a.t.out": "t.out", "module.a.t.x": "module.b.t.x", "t.in": "module.b.t.in"},
		},
		"implied, at every level": {
			blocks: blocks{"module.m": counted, "module.m.t.x": {}, "t.each": {Repetition: lang.ForEach}},
			strays: addrs{"module.m.t.x[0]", "module.m.t.x[1]", "t.each"},
			want:   ends{"module.m.t.x[0]": "module.m[0].t.x", "module.m.t.x[1]": "module.m[0].t.x[1]"},
		},
		"not implied where a block speaks": {
			moves: moves("t.other t.a[1]"), blocks: blocks{"t.a": counted}, strays: addrs{"t.a"},
		},
		"a block that has any instance is taken": {
			moves: moves("t.a t.b"), strays: addrs{"t.a[0]"}, kept: addrs{"t.b[1]"}, blocked: ends{"t.a[0]": "t.b[0]"},
		},
		"an instance beside others is free": {
			moves: moves("t.a t.b[0]"), strays: addrs{"t.a"}, kept: addrs{"t.b[1]"}, want: ends{"t.a": "t.b[0]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			recorded := func(root addr.Addr) iter.Seq[addr.Addr] {
				outside := func(a addr.Addr) bool { return !root.Covers(a) }
				return slices.Values(slices.DeleteFunc(slices.Concat(c.strays, c.kept), outside))
			}
			got := refactor.Follow(lang.Refactoring{Moves: c.moves, Blocks: c.blocks}, c.strays, recorded)
			if !maps.Equal(got.To, c.want) || !maps.Equal(got.Blocked, c.blocked) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestCheck(t *testing.T) {
	graph := new(lang.Graph).Edit([]*lang.Node{
		{Addr: `t.each["a"]`, Kind: lang.Resource}, {Addr: `module.m[0].t.each["a"]`, Kind: lang.Resource},
	}, nil)
	each := lang.Block{Repetition: lang.ForEach}
	declared := blocks{"t.one": {}, "t.each": each, "module.m": {Repetition: lang.Count}, "module.m.t.each": each}
	for text, want := range map[string]string{
		`t.each["old"] t.each["a"], t.each t.each["b"], t.one[0] t.one, module.m module.m[0]`: "",
		"t.a t.b, t.a t.b":                 "",
		"t.one t.b":                        "still declared",
		"t.each t.b":                       "still declared",
		`t.each["a"] t.b`:                  "still declared",
		`t.each["a"] t.each["b"] module.m`: "still declared",
		"module.m[0] module.n":             "still declared",
		"t.a t.b, t.a t.c":                 "takes it to t.b",
		"t.a t.c, t.b t.c":                 "takes t.a there",
		"t.a t.b, t.b t.a":                 "lead back",
		"t.a t.a":                          "same address",
		"t.a module.n":                     "both be",
	} {
		graph.Refactoring = lang.Refactoring{Moves: moves(strings.Split(text, ",")...), Blocks: declared}
		err := refactor.Check(graph)
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
