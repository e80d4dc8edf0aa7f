package evaluate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

func nodeOf(t *testing.T, graph *lang.Graph, a addr.Addr) *lang.Node {
	t.Helper()
	node, declared := graph.Nodes.Get(a)
	if !declared {
		t.Fatalf("there is no node %s", a)
	}
	return node
}

// upstream spells the dependencies of a node other than its provider.
func upstream(node *lang.Node) string {
	return addr.Join(slices.DeleteFunc(slices.Clone(node.Deps), func(a addr.Addr) bool { return a == node.Instance }))
}

const readable = `
resource "t_x" "k" {
  for_each = toset(["a", "b"])
  name     = each.key
}
resource "t_x" "c" {
  count = 2
  name  = count.index
}
resource "t_x" "big" { count = 20 }
module "m" {
  source   = "./m"
  for_each = { a = t_x.c[0].id, b = t_x.c[1].id }
  in       = { x = { id = each.value }, y = { id = t_x.k["b"].id } }
}
locals {
  ids    = { for k, v in t_x.k : k => v.id }
  merged = merge(local.ids, { c = t_x.c[0].id })
  chosen = true ? local.ids : {}
  listed = t_x.c[*].id
  digest = sha1(join(",", t_x.big[*].id))
}
-- m/m.tf
variable "in" { type = map(object({ id = string, port = optional(number, 80) })) }
output "x" { value = var.in["x"].id }
output "port" { value = var.in["x"].port }
output "y" { value = var.in.y }
`

func TestANodeDependsOnlyOnWhatItReads(t *testing.T) {
	e := newEvaluator(t, lang.Limits{})
	for _, test := range []struct{ expression, deps, value string }{
		{`t_x.k["a"].id`, `t_x.k["a"]`, `"id-a"`},
		{`t_x.c[2 - 1].id`, `t_x.c[1]`, `"id-1"`},
		{`t_x.c["1"].id`, `t_x.c[1]`, `"id-1"`},
		{`element(t_x.c[*].id, 3)`, `t_x.c[1]`, `"id-1"`},
		{`element(t_x.c[*].id, -1)`, `t_x.c[0], t_x.c[1]`, `"id-1"`},
		{`local.ids["b"]`, `t_x.k["b"]`, `"id-b"`},
		{`local.merged.a`, `t_x.k["a"]`, `"id-a"`},
		{`local.merged.c`, `t_x.c[0]`, `"id-0"`},
		{`local.chosen.b`, `t_x.k["b"]`, `"id-b"`},
		{`local.listed[0]`, `t_x.c[0]`, `"id-0"`},
		{`[for k in ["b"] : t_x.k[k].id]`, `t_x.k["b"]`, `["id-b"]`},
		{`module.m["b"].x`, `t_x.c[1]`, `"id-1"`},
		{`module.m["a"].y.id`, `t_x.c[0], t_x.k["b"]`, `"id-b"`},
		{`module.m["a"].port`, `t_x.c[0]`, `80`},
		// A key that comes from a node may be any.
		{`t_x.k[substr(t_x.k["b"].id, 3, 1)].name`, `t_x.k["a"], t_x.k["b"]`, `"b"`},
		{`[for k in [t_x.k["a"].name] : t_x.k[k].name]`, `t_x.k["a"], t_x.k["b"]`, `["a"]`},
		{`length(t_x.big[*].id)`, `t_x.big.#members.id`, `20`},
		{`length(t_x.big)`, `t_x.big.#members`, `20`},
		{`length(local.digest)`, `t_x.big.#members.id`, `40`},
	} {
		w := &walk{ctx: t.Context(), evaluator: e, applied: true}
		if err := w.run(inputOf(resource("any = "+test.expression) + readable)); err != nil {
			t.Errorf("%s: %v", test.expression, err)
			continue
		}
		deps, value := upstream(nodeOf(t, w.graph, "t_x.a")), show(w.configs["t_x.a"].Value.GetAttr("any"))
		if deps != test.deps || value != test.value {
			t.Errorf("%s is %s after %s, want %s after %s", test.expression, value, deps, test.value, test.deps)
		}
	}
}

func TestOrderWithoutReading(t *testing.T) {
	graph := mustLoad(t, newEvaluator(t, lang.Limits{}), inputOf(`
		resource "t_x" "each" {
			for_each = t_x.k
			name     = each.key
		}
		resource "t_x" "after" {
			depends_on = [t_x.c[0], module.m]
			lifecycle {
				ignore_changes       = [tags["a-b"], rule[0].port]
				replace_triggered_by = [t_x.k["a"].name]
			}
		}
		data "t_x" "direct" { name = t_x.c[0].name }
		data "t_x" "indirect" { name = local.ids.a }`+readable))
	for a, want := range map[addr.Addr]string{
		`t_x.each["b"]`:     `t_x.k["b"]`,
		"t_x.after":         `module.m.#all, t_x.c.#all, t_x.k["a"]`,
		"t_x.c.#all":        "t_x.c[0], t_x.c[1]",
		"data.t_x.direct":   "t_x.c.#all, t_x.c[0]",
		"data.t_x.indirect": `t_x.k["a"]`,
	} {
		if got := upstream(nodeOf(t, graph, a)); got != want {
			t.Errorf("%s comes after %s, want %s", a, got, want)
		}
	}
	awaited := [][]addr.Addr{nodeOf(t, graph, "data.t_x.direct").Awaits, nodeOf(t, graph, "data.t_x.indirect").Awaits}
	if diff := cmp.Diff([][]addr.Addr{{"t_x.c.#all"}, nil}, awaited); diff != "" {
		t.Errorf("the data sources await (-want +got):\n%s", diff)
	}
	want := lang.Lifecycle{
		PreventDestroy:     new(false),
		IgnoreChanges:      []addr.Addr{`tags."a-b"`, "rule[0].port"},
		ReplaceTriggeredBy: []lang.Trigger{{Addr: `t_x.k["a"]`, Path: "name"}},
	}
	if diff := cmp.Diff(want, nodeOf(t, graph, "t_x.after").Lifecycle); diff != "" {
		t.Errorf("the lifecycle (-want +got):\n%s", diff)
	}
}

func TestWhichProviderServesAResource(t *testing.T) {
	graph := mustLoad(t, newEvaluator(t, lang.Limits{}), inputOf(`
		provider "t" {
			alias    = "by"
			for_each = toset(["eu", "us"])
			region   = each.key
		}
		resource "t_x" "implied" {}
		module "inherits" { source = "./leaf" }
		module "m" {
			source    = "./m"
			for_each  = toset(["eu"])
			providers = { other = t.by[each.key], other.extra = t.by["us"] }
		}
-- m/m.tf
		terraform {
			required_providers {
				other = { source = "registry.terraform.io/HashiCorp/t", configuration_aliases = [other.extra] }
			}
		}
		resource "t_x" "extra" { provider = other.extra }
		module "leaf" { source = "../leaf" }
-- leaf/leaf.tf
		resource "t_x" "r" {}`))
	for a, want := range map[addr.Addr]addr.Addr{
		"t_x.implied":                      `provider["hashicorp/t"]`,
		"module.inherits.t_x.r":            `provider["hashicorp/t"]`,
		`module.m["eu"].t_x.extra`:         `provider["hashicorp/t"].by["us"]`,
		`module.m["eu"].module.leaf.t_x.r`: `provider["hashicorp/t"].by["eu"]`,
	} {
		if got := nodeOf(t, graph, a).Instance; got != want || nodeOf(t, graph, got).Kind != lang.Provider {
			t.Errorf("%s has %s, want %s", a, got, want)
		}
	}
}

func TestImports(t *testing.T) {
	w := &walk{ctx: t.Context(), evaluator: newEvaluator(t, lang.Limits{})}
	err := w.run(inputOf(`
		import {
			for_each = ["x", t_x.k["a"].id]
			to       = t_x.c[each.key]
			id       = each.value
		}
		import {
			to       = t_x.k["b"]
			identity = { name = "n" }
		}` + readable))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(w.configs["t_x.c[0]"].Import, " ", w.configs["t_x.c[1]"].ImportUnknown, " ",
		show(w.configs[`t_x.k["b"]`].ImportIdentity))
	if want := `x true {name="n"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatDependsOnTheOccasion(t *testing.T) {
	const root = `
		terraform {
			required_providers { t = {} }
		}
		locals { once = uuid() }
		resource "t_x" "a" {
			for_each = toset([for s in ["a", "bad"] : try(provider::t::shout(s), "caught")])
			any      = [provider::t::shout(each.key), plantimestamp(), length(local.once)]
		}`
	occasion := lang.Occasion{
		PlanTime: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC),
		Call: func(_ context.Context, _, _ string, args []cty.Value) (cty.Value, error) {
			if args[0].AsString() == "bad" {
				return cty.NilVal, errors.New("refused")
			}
			return cty.StringVal(args[0].AsString() + "!"), nil
		},
	}
	w := &walk{evaluator: newEvaluator(t, lang.Limits{})}
	for _, length := range []string{"?", "36"} {
		w.ctx = lang.WithOccasion(t.Context(), occasion)
		if err := w.run(inputOf(root)); err != nil {
			t.Fatal(err)
		}
		want := lines(`t_x.a["a!"] {any=["a!!" "2030-01-02T03:04:05Z" `+length+`]}`,
			`t_x.a["caught"] {any=["caught!" "2030-01-02T03:04:05Z" `+length+`]}`)
		if got := w.lines(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
		occasion.Applying = true
	}
	if once := nodeOf(t, w.graph, "local.once.#value"); !once.Impure {
		t.Error("the readers of uuid() share no impure node")
	}
	if graph := mustLoad(t, w.evaluator, inputOf(root)); len(graph.Shapes) != 1 || graph.Shapes[0].Open == nil {
		t.Errorf("where no function may run, the shapes are %v", graph.Shapes)
	}
}

func TestAnEditCostsWhatItTouches(t *testing.T) {
	const services = 50
	rootWith := func(port int, comment string) lang.Input {
		var entries, plain strings.Builder
		for i := range services {
			fmt.Fprintf(&entries, "s%d = { port = %d }\n", i, map[bool]int{true: port}[i == 7])
			fmt.Fprintf(&plain, "resource \"t_x\" \"p%d\" { any = local.digest }\n", i)
		}
		return inputOf(comment + `locals {
			services = {` + entries.String() + `}
			}
-- loops.tf
			resource "t_x" "a" {
				for_each = local.services
				size     = each.value.port
			}
			resource "t_x" "b" {
				for_each = local.services
				name     = t_x.a[each.key].id
			}
			module "m" {
				source   = "./m"
				for_each = local.services
				port     = each.value.port
			}
			locals { digest = sha1(join(",", [for b in t_x.b : b.id])) }
-- plain.tf
` + plain.String() + `
-- m/m.tf
			variable "port" {}
			resource "t_x" "reads" { size = var.port }
			resource "t_x" "other" {}`)
	}
	e := newEvaluator(t, lang.Limits{})
	first := mustLoad(t, e, rootWith(0, ""))
	edges := 0
	for _, node := range first.Nodes.Under("") {
		edges += len(node.Deps)
	}
	if edges > 2*first.Nodes.Len() {
		t.Errorf("%d nodes have %d edges", first.Nodes.Len(), edges)
	}

	before := e.Work()
	edited := mustLoad(t, e, rootWith(1, ""))
	if got, want := addr.Join(edited.Since(first)), `module.m["s7"].t_x.reads, t_x.a["s7"]`; got != want {
		t.Errorf("the edit reaches %s, want %s", got, want)
	}
	if work := e.Work(); work.Files-before.Files != 1 || work.Nodes-before.Nodes != 3 {
		t.Errorf("the edit took the work from %+v to %+v, want 1 file and the 3 nodes of that entry", before, work)
	}
	if changed := mustLoad(t, e, rootWith(1, "# A comment.\n")).Since(edited); len(changed) > 0 {
		t.Errorf("a comment reaches %s", addr.Join(changed))
	}

	// An older graph still evaluates as it was, here and in another worker.
	for _, evaluator := range []*Evaluator{e, newEvaluator(t, lang.Limits{})} {
		a := cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal("i")})
		configs, err := evaluator.Eval(t.Context(), first, []addr.Addr{`t_x.a["s7"]`, `t_x.b["s7"]`},
			func(addr.Addr) cty.Value { return a })
		if err != nil || show(configs[0].Value)+show(configs[1].Value) != `{size=0}{name="i"}` {
			t.Errorf("the first graph gives %v, %v", configs, err)
		}
	}
}
