package evaluate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

const benchmarkPairs = 5000

// flatRoot has a block for each resource, and a hundred in each file. The size is that of the first.
func flatRoot(size int) lang.Input { return flatRootOf(benchmarkPairs, size) }

func flatRootOf(pairs, size int) lang.Input {
	var text strings.Builder
	for i := range pairs {
		if i%50 == 0 {
			fmt.Fprintf(&text, "\n-- f%d.tf\n", i)
		}
		fmt.Fprintf(&text, "resource \"t_x\" \"a%d\" {\n  size = %d\n  name = \"s%[1]d\"\n}\n", i, size)
		fmt.Fprintf(&text, "resource \"t_x\" \"b%d\" {\n  name = \"port ${t_x.a%[1]d.id}\"\n}\n", i)
		size = 0
	}
	return inputOf(text.String())
}

// loopRoot makes as many resources from one map.
func loopRoot(size int) lang.Input {
	var entries strings.Builder
	for i := range benchmarkPairs {
		fmt.Fprintf(&entries, "s%d = { size = %d }\n", i, size)
		size = 0
	}
	return inputOf(lines("locals {", "all = {", entries.String(), "}", "}",
		resource("for_each = local.all", "size = each.value.size", "name = each.key"),
		`resource "t_x" "b" {`, "for_each = local.all", `name = "port ${t_x.a[each.key].id}"`, "}"))
}

func TestAnEditCostsTheSameInALargerRoot(t *testing.T) {
	for _, pairs := range []int{10, 300} {
		e := newEvaluator(t, lang.Limits{})
		mustLoad(t, e, flatRootOf(pairs, 0))
		before := e.Work()
		mustLoad(t, e, flatRootOf(pairs, 1))
		after := e.Work()
		got := []int{after.Bytes - before.Bytes, after.Steps - before.Steps, after.Nodes - before.Nodes}
		// The steps are the root's contents, the resource and its reader.
		want := []int{len("resource \"t_x\" \"a0\" {\n  size = 1\n  name = \"s0\"\n}\n"), 3, 1}
		if !slices.Equal(got, want) {
			t.Errorf("with %d pairs, the bytes, steps and nodes of an edit are %v, not %v", pairs, got, want)
		}
	}
}

func TestAnotherEvaluatorBindsOnlyWhatItEvaluates(t *testing.T) {
	root, other := newEvaluator(t, lang.Limits{}), newEvaluator(t, lang.Limits{})
	graph := mustLoad(t, root, flatRootOf(300, 0))
	valueOf := func(addr.Addr) cty.Value { return cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal("7")}) }
	configs, err := other.Eval(t.Context(), graph, []addr.Addr{"t_x.b9"}, valueOf)
	if err != nil {
		t.Fatal(err)
	}
	if name := configs[0].Value.GetAttr("name"); !name.RawEquals(cty.StringVal("port 7")) {
		t.Errorf("the name is %#v", name)
	}
	if nodes := other.Work().Nodes; nodes != 2 {
		t.Errorf("%d nodes were bound, and not just the resource and its provider", nodes)
	}
	if files := other.Work().Files; files > 2 {
		t.Errorf("%d files were parsed, and not just the resource's and the provider's", files)
	}
	if whole := mustLoad(t, other, graph.Input); len(whole.Since(graph)) > 0 {
		t.Errorf("loaded whole after that, it differs in %v", whole.Since(graph))
	}
}

func BenchmarkLoad(b *testing.B) {
	for name, root := range map[string]func(int) lang.Input{"flat": flatRoot, "loop": loopRoot} {
		b.Run(name+"/cold", func(b *testing.B) {
			in := root(0)
			for b.Loop() {
				e := NewEvaluator(lang.Limits{})
				mustLoad(b, e, in)
				_ = e.Close()
			}
		})
		b.Run(name+"/edit", func(b *testing.B) {
			e := newEvaluator(b, lang.Limits{})
			mustLoad(b, e, root(0))
			for size := 1; b.Loop(); size++ {
				b.StopTimer()
				in := root(size)
				b.StartTimer()
				mustLoad(b, e, in)
			}
		})
	}
}
