package engine_test

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/engine"
)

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

func TestADataSourceWaitsForTheInstancesOfABlockThatLosesItsCount(t *testing.T) {
	t.Parallel()
	const data = `data "terraform_remote_state" "in" {
		backend    = "local"
		config     = { path = "o.json" }
		depends_on = [terraform_data.a]
	};`
	w := newTwin(t, data+`resource "terraform_data" "a" { count = 2 }`, "o.json", otherState)
	w.settle()
	w.edit(data + `resource "terraform_data" "a" {}`)
	expectAddrsWith(t, w.settle(), engine.ActionRead, "data.terraform_remote_state.in")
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
