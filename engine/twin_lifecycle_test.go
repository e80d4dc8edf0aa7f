package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestTriggersReplaceWhatOpenTofuReplaces(t *testing.T) {
	t.Parallel()
	source := func(input, count int) string {
		text := fmt.Sprintf(`
			resource "terraform_data" "up" { input = %[1]d }
			resource "terraform_data" "grows" { count = %[2]d }
			resource "terraform_data" "pair" {; count = 2; input = count.index == 1 ? %[1]d : 0; }
			resource "terraform_data" "follower" {
				count = 2
				lifecycle { replace_triggered_by = [terraform_data.pair[count.index]] }
			};`, input, count)
		for name, trigger := range map[string]string{
			"whole": "up", "input": "up.input", "id": "up.id", "any": "pair", "new": "grows", "chain": "whole.id",
		} {
			const format = `resource "terraform_data" %q {
				lifecycle { replace_triggered_by = [terraform_data.%s] }
			};`
			text += fmt.Sprintf(format, name, trigger)
		}
		return text
	}
	w := newTwin(t, source(1, 1))
	w.settle()
	w.edit(source(2, 2))
	expectAddrsWith(t, w.settle(), engine.ActionReplace, "terraform_data.any", "terraform_data.chain",
		"terraform_data.follower[1]", "terraform_data.input", "terraform_data.whole")
}

const otherState = `{"version": 4, "serial": 1, "lineage": "l", "terraform_version": "1.5.0", "resources": [],
	"outputs": {"a": {"value": "one", "type": "string"},
		"s": {"value": "hunter2", "type": "string", "sensitive": true}}}`

func TestDataSourcesWaitWhenOpenTofusDo(t *testing.T) {
	t.Parallel()
	source := func(input, count int) string {
		text := fmt.Sprintf(`
			resource "terraform_data" "up" { input = %d }
			resource "terraform_data" "shrinks" { count = %d }
			resource "terraform_data" "mid" { depends_on = [terraform_data.up] }
			locals { up = terraform_data.up.input }
			module "m" {; source = "./m"; in = terraform_data.mid.id; }
			module "waits" {; source = "./d"; depends_on = [terraform_data.up]; }
			module "waits_far" {; source = "./d"; depends_on = [terraform_data.mid]; }
			resource "terraform_data" "none" {; count = 0; input = local.up; }
			resource "terraform_data" "off" { count = local.up > 5 ? 1 : 0 }
			module "past_none" {; source = "./m"; in = length(terraform_data.none); }
			module "sibling" {; source = "./m"; in = terraform_data.shrinks[0].id; }
			module "untaken" {; source = "./m"; in = true ? 0 : local.up; }
			module "apart" {; source = "./m"; in = 0; };`, input, count)
		for name, body := range map[string]string{
			"direct":     `defaults = { d = terraform_data.up.input }`,
			"local":      `defaults = { d = local.up }`,
			"unknown":    `defaults = { d = terraform_data.up.output }`,
			"depends":    `depends_on = [terraform_data.up]`,
			"indirect":   `depends_on = [terraform_data.mid]`,
			"deletion":   `depends_on = [terraform_data.shrinks]`,
			"module":     `depends_on = [module.m]`,
			"past_none":  `depends_on = [module.past_none]`,
			"sibling":    `depends_on = [module.sibling]`,
			"untaken":    `depends_on = [module.untaken]`,
			"apart":      `depends_on = [module.apart]`,
			"off":        `depends_on = [terraform_data.off]`,
			"after_data": `depends_on = [data.terraform_remote_state.depends]`,
			"condition": `depends_on = [terraform_data.mid]
				lifecycle {; postcondition {; condition = self.outputs.a == "one"; error_message = "No."; }; }`,
		} {
			const format = `data "terraform_remote_state" %q {; backend = "local"; config = { path = "o.json" }; %s; };`
			text += fmt.Sprintf(format, name, body)
		}
		return text + `output "o" { value = [for k in ["a", "d"] : data.terraform_remote_state.local.outputs[k]] }`
	}
	w := newTwin(t, source(1, 2), "o.json", otherState,
		"m/main.tf", `variable "in" {}; resource "terraform_data" "inner" { input = var.in }`,
		"d/main.tf", `data "terraform_remote_state" "in" {; backend = "local"; config = { path = "o.json" }; }`)
	w.settle()
	w.edit(source(2, 1))
	doc, result := w.applyBoth()

	const data = "data.terraform_remote_state."
	expectAddrsWith(t, doc, engine.ActionRead, data+"condition", data+"deletion", data+"depends", data+"direct",
		data+"module", data+"past_none", data+"sibling", data+"unknown", data+"untaken",
		"module.waits."+data+"in", "module.waits_far."+data+"in")
	if got := onlyOutput(result); got != `["one",2]` {
		t.Errorf("the outputs are %s", result.Outputs)
	}
	w.expect()
}

func TestADataSourceWaitsForADeletionThatIsMovedToItsModule(t *testing.T) {
	t.Parallel()
	w := newTwin(t, `module "m" {; source = "./m"; size = 1; }`, "o.json", otherState, "m/main.tf", `
		variable "size" {}
		resource "terraform_data" "shrinks" { count = var.size }
		data "terraform_remote_state" "in" {
			backend    = "local"
			config     = { path = "o.json" }
			depends_on = [terraform_data.shrinks]
		}`)
	w.settle()
	w.edit(`module "m" {; source = "./m"; size = 0; count = 1; }`)
	expectAddrsWith(t, w.plan(engine.PlanRequest{}), engine.ActionRead, "module.m[0].data.terraform_remote_state.in")
}

func TestADataSourceWaitsForAModuleInstanceThatGoes(t *testing.T) {
	t.Parallel()
	source := func(count int) string {
		return fmt.Sprintf(`
			module "m" {; source = "./m"; count = %d; }
			locals {; id = module.m[0].id; fixed = module.m[0].fixed; }
			module "waits" {; source = "./d"; depends_on = [local.id]; }
			module "apart" {; source = "./d"; depends_on = [local.fixed]; }`, count)
	}
	const data = `data "terraform_remote_state" "in" {; backend = "local"; config = { path = "o.json" }; %s; }`
	w := newTwin(t, source(2), "o.json", otherState, "d/main.tf", fmt.Sprintf(data, ""), "m/main.tf", `
		resource "terraform_data" "a" {}
		locals { id = terraform_data.a.id }
		output "id" { value = local.id }
		output "fixed" { value = 1 };`+fmt.Sprintf(data, "depends_on = [local.id]"))
	w.settle()
	w.edit(source(1))
	expectAddrsWith(t, w.settle(), engine.ActionRead, "module.waits.data.terraform_remote_state.in")
}

func TestAnApplyDoesNotEvaluateALocalThatNothingReads(t *testing.T) {
	t.Parallel()
	w := newTwin(t, `
		resource "terraform_data" "a" {}
		locals {; none = []; unread = terraform_data.a.id != "" ? local.none[0] : ""; }`)
	w.applyBoth()
	_, err := w.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "local.unread", "Invalid index")
}

func TestModulesThatReadEachOtherMayBeAwaited(t *testing.T) {
	t.Parallel()
	source := func(input int) string {
		return fmt.Sprintf(`
			module "a" {; source = "./m"; first = %d; second = module.b.first; }
			module "b" {; source = "./m"; first = module.a.first; second = 0; }
			module "waits" {; source = "./d"; count = 2; depends_on = [module.b]; }`, input)
	}
	w := newTwin(t, source(1), "o.json", otherState, "m/main.tf", `
		variable "first" {}
		variable "second" {}
		resource "terraform_data" "first" { input = var.first }
		resource "terraform_data" "second" { input = var.second }
		output "first" { value = terraform_data.first.id }`,
		"d/main.tf", `data "terraform_remote_state" "in" {; backend = "local"; config = { path = "o.json" }; }`)
	w.settle()
	w.edit(source(2))
	const data = ".data.terraform_remote_state.in"
	expectAddrsWith(t, w.settle(), engine.ActionRead, "module.waits[0]"+data, "module.waits[1]"+data)
}

func TestRemoteStateReadsAnotherRootAndKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	network := newTofuEstate(t, `output "name" { value = "net" }
		output "key" {; value = "hunter2"; sensitive = true; }`)
	network.apply(network.plan(engine.PlanRequest{}))
	network.must(network.Close(t.Context()))
	source := func(path string) string {
		return fmt.Sprintf(`data "terraform_remote_state" "net" {; backend = "local"; config = { path = %q }; }
			resource "terraform_data" "name" { input = data.terraform_remote_state.net.outputs.name }
			resource "terraform_data" "key" { input = data.terraform_remote_state.net.outputs.key }`, path)
	}
	e := newTofuEstate(t, source(network.dir))
	for _, path := range []string{network.dir, filepath.Join(network.dir, "terraform.tfstate")} {
		e.write("main.tf", inLines(source(path)))
		doc := e.expect("create terraform_data.key", "create terraform_data.name")
		key := doc.Changes[0].After["input"]
		name := doc.Changes[1].After["input"]
		if strings.Contains(string(key), "hunter2") || string(name) != `"net"` {
			t.Errorf("from %s it plans %s and %s", path, key, name)
		}
	}
	e.write("main.tf", inLines(source("nowhere.tfstate")))
	_, err := e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.NotFound, "no state at nowhere.tfstate")
}

func TestConditionsThatPlanningCanJudge(t *testing.T) {
	t.Parallel()
	const a = `resource "terraform_data" "a" { input = "x" };`
	const failing = `{; condition = terraform_data.a.input == "y"; error_message = "Not y."; }`
	w := newTwin(t, a+`check "c" {
		data "terraform_remote_state" "none" {; backend = "local"; config = { path = "none.json" }; }
		assert {; condition = data.terraform_remote_state.none.outputs.a == 1; error_message = "Unseen."; }
	}
	check "d" {; assert `+failing+`; }
	module "m" {; source = "./m"; in = terraform_data.a.input; }`,
		"m/main.tf", `variable "in" {; validation {; condition = var.in == "x"; error_message = "Not x."; }; }`)
	w.applyApproved(w.plan(engine.PlanRequest{}))
	for range 2 {
		warnings := w.expect().Warnings
		expectWarningWith(t, warnings, "Not y.")
		expectWarningWith(t, warnings, "no state at none.json")
	}

	w.refuseBoth(a+`resource "terraform_data" "b" {; lifecycle {; precondition `+failing+`; }; }`,
		engine.InvalidSpec, "Not y.")
	w.refuseBoth(a+`output "o" {; value = 1; precondition `+failing+`; }`, engine.InvalidSpec, "Not y.")
	w.refuseBoth(`resource "terraform_data" "a" {; input = "x"
		lifecycle {; postcondition {; condition = self.input == "y"; error_message = "Not y."; }; }; }`,
		engine.InvalidSpec, "Not y.")
	w.refuseBoth(`resource "terraform_data" "a" { input = "z" }
		module "m" {; source = "./m"; in = terraform_data.a.input; }`,
		engine.InvalidSpec, "Not x.")
}

func TestConditionsThatOnlyTheApplyCanJudge(t *testing.T) {
	t.Parallel()
	source := func(input string) string {
		const condition = `{; condition = terraform_data.a.output == "good"; error_message = "Bad %s."; }`
		return fmt.Sprintf(`
			resource "terraform_data" "a" { input = %[1]q }
			resource "terraform_data" "pre" {; input = %[1]q; lifecycle {; precondition %[2]s; }; }
			resource "terraform_data" "guard" {; lifecycle {; precondition %[3]s; }; }
			resource "terraform_data" "guarded" {; input = %[1]q; depends_on = [terraform_data.guard]; }
			resource "terraform_data" "post" {
				input = %[1]q
				lifecycle {; postcondition {; condition = self.output == "good"; error_message = "Bad post."; }; }
			}
			resource "terraform_data" "after" { input = terraform_data.post.output }
			resource "terraform_data" "free" { input = terraform_data.a.output }`,
			input, fmt.Sprintf(condition, "pre"), fmt.Sprintf(condition, "guard"))
	}
	w := newTwin(t, source("good"))
	w.settle()
	w.edit(source("bad"))
	_, err := w.tryApply(w.planBoth())
	expectError(t, err, engine.InvalidSpec, "Bad pre.", "Bad guard.", "Bad post.")
	if _, err := w.run("apply", "plan"); err == nil {
		t.Error("OpenTofu applied it")
	}

	w.edit(source("good"))
	expectAddrsWith(t, w.planBoth(), engine.ActionUpdate,
		"terraform_data.a", "terraform_data.after", "terraform_data.free", "terraform_data.post")
	for name, want := range map[string]string{"pre": "good", "guarded": "good", "after": "good", "free": "bad"} {
		if got := w.attribute("terraform_data."+name, "input"); !strings.Contains(got, want) {
			t.Errorf("%s holds %s, want %s", name, got, want)
		}
	}
}

func TestALateCheckWarnsAndALateOutputConditionFails(t *testing.T) {
	t.Parallel()
	const a = `resource "terraform_data" "a" { input = %d };`
	const failing = `{; condition = terraform_data.a.output == 0; error_message = "Not zero."; }`
	e := newTofuEstate(t, fmt.Sprintf(a, 1)+`check "c" {; assert `+failing+`; }`)
	expectWarningWith(t, e.converge("create terraform_data.a").Warnings, "Not zero.")

	e.write("main.tf", inLines(fmt.Sprintf(a, 2)+`output "o" {; value = 1; precondition `+failing+`; }`))
	_, err := e.tryApply(e.plan(engine.PlanRequest{}))
	expectError(t, err, engine.InvalidSpec, "Not zero.")
}

func TestWhatDiffersEachTimeIsPlannedEachTime(t *testing.T) {
	t.Parallel()
	w := newTwin(t, `
		locals { drawn = uuid() }
		resource "terraform_data" "a" { input = local.drawn }
		resource "terraform_data" "b" { input = local.drawn }
		resource "terraform_data" "now" { triggers_replace = timestamp() }
		resource "terraform_data" "once" {; input = timestamp(); lifecycle { ignore_changes = [input] }; }
		resource "terraform_data" "all" {; input = uuid(); lifecycle { ignore_changes = all }; }
		resource "terraform_data" "key" {
			input = { made = timestamp(), by = "us" }
			lifecycle { ignore_changes = [input["made"]] }
		}`)
	w.applyBoth()
	first := w.attribute("terraform_data.a", "input")
	doc, _ := w.applyBoth()

	if len(doc.Changes) != 3 {
		t.Errorf("the second plan has %+v", doc.Changes)
	}
	a := w.attribute("terraform_data.a", "input")
	if b := w.attribute("terraform_data.b", "input"); a != b || a == first {
		t.Errorf("the readers of one local got %s and %s, after %s", a, b, first)
	}

	w.write("main.tf", `resource "terraform_data" "at" { input = plantimestamp() }`)
	doc = w.plan(engine.PlanRequest{Only: []string{"terraform_data.at"}})
	w.apply(doc)
	planned := doc.CreatedAt.Format("2006-01-02T15:04:05Z")
	if got := w.attribute("terraform_data.at", "input"); !strings.Contains(got, planned) {
		t.Errorf("it holds %s, and was planned at %s", got, planned)
	}
}

func TestProvidersAndTheirFunctions(t *testing.T) {
	t.Parallel()
	source := func(keys string) string {
		return `terraform {; required_providers {
			terraform = { source = "terraform.io/builtin/terraform" }
			random = { source = "registry.terraform.io/hashicorp/random" }
			time = { source = "registry.terraform.io/hashicorp/time" }
		}; }
		provider "random" {; alias = "by"; for_each = toset(["a", "b"]); }
		resource "random_pet" "p" {; for_each = toset(` + keys + `); provider = random.by[each.key]; }
		resource "random_pet" "implicit" { count = provider::time::rfc3339_parse("2026-02-01T00:00:00Z").month }
		resource "terraform_data" "late" { input = provider::terraform::encode_expr(random_pet.implicit[0].id) }
		output "o" { value = provider::terraform::decode_tfvars(provider::terraform::encode_tfvars({ a = [1] })) }`
	}
	w := newTwin(t, source(`["a", "b"]`))
	_, result := w.applyBoth()
	if got := onlyOutput(result); got != `{"a":[1]}` {
		t.Errorf("the outputs are %s", result.Outputs)
	}
	w.edit(source(`["a"]`))
	expectAddrsWith(t, w.settle(), engine.ActionDelete, `random_pet.p["b"]`)
}

// layers returns a root in which each of size resources reads all of another size, and each of a third waits for those.
func layers(size, version int) string {
	return fmt.Sprintf(`
		resource "terraform_data" "base" {; count = %[1]d; triggers_replace = %[2]d; }
		resource "terraform_data" "reader" {
			count = %[1]d
			triggers_replace = sha1(join(",", terraform_data.base[*].id))
		}
		resource "terraform_data" "waiter" {; count = %[1]d; depends_on = [terraform_data.reader]; }`, size, version)
}

func TestManyReadersOfAWholeCostReadersPlusMembers(t *testing.T) {
	t.Parallel()
	planSize := func(size int) int64 {
		e := newTofuEstate(t, layers(size, 1))
		e.apply(e.plan(engine.PlanRequest{}))
		deps := e.record("terraform_data.reader[0]").DependsOn
		if !slices.Equal(deps, []string{"terraform_data.base"}) {
			t.Errorf("a reader's record depends on %q", deps)
		}
		e.write("main.tf", inLines(layers(size, 2)))
		path := filepath.Join(t.TempDir(), "plan")
		doc := e.plan(engine.PlanRequest{Out: path})
		if doc.Summary.Add != 2*size || doc.Summary.BlastRadius != 3*size {
			t.Errorf("the summary is %+v", doc.Summary)
		}
		info, err := os.Stat(path)
		e.must(err)
		return info.Size()
	}
	if small, large := planSize(40), planSize(120); large > small*32/10 {
		t.Errorf("three times the resources make a plan of %d bytes one of %d", small, large)
	}
}

func TestWholesAreMadeAndDestroyedInOrder(t *testing.T) {
	t.Parallel()
	e := newTofuEstate(t, layers(40, 1))
	expectOrder := func(doc *engine.Document, want ...string) {
		t.Helper()
		var mu sync.Mutex
		var got []string
		watcher := operator
		watcher.Progress = func(event engine.Event) {
			mu.Lock()
			defer mu.Unlock()
			block, _, found := strings.Cut(strings.TrimPrefix(event.Addr, "terraform_data."), "[")
			if block == "base" {
				// Its instances do not wait for each other, so one may be created while another is destroyed.
				got = append(got, block)
			} else if found {
				got = append(got, event.Kind+" "+block)
			}
		}
		_, err := e.Apply(t.Context(), watcher, engine.ApplyRequest{PlanID: doc.PlanID})
		e.must(err)
		if got = slices.Compact(got); !slices.Equal(got, want) {
			t.Errorf("the apply went %q", got)
		}
	}
	doc := e.plan(engine.PlanRequest{})
	_, err := e.tryApply(doc, "terraform_data.reader[0]")
	expectError(t, err, engine.InvalidArgument, "also needs terraform_data.base[0]")
	expectOrder(doc, "base", "create reader", "create waiter")

	e.write("main.tf", inLines(layers(40, 2)))
	expectOrder(e.plan(engine.PlanRequest{}), "destroy reader", "base", "create reader")

	e.write("main.tf", "locals {}\n")
	e.Engine = e.open()
	expectOrder(e.plan(engine.PlanRequest{}), "destroy waiter", "destroy reader", "base")
}
