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

func TestAnApplyDoesNotEvaluateALocalThatNothingReads(t *testing.T) {
	t.Parallel()
	w := newTwin(t, `
		resource "terraform_data" "a" {}
		locals {; none = []; unread = terraform_data.a.id != "" ? local.none[0] : ""; }`)
	w.applyBoth()
	_, err := w.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "local.unread", "Invalid index")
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
