package engine_test

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestOnlyStopsAtAnUnknownCountWhereOpenTofuDoes(t *testing.T) {
	t.Parallel()
	w := newTwin(t, `
		resource "terraform_data" "first" {}
		resource "terraform_data" "many" { count = length(terraform_data.first.id) > 0 ? 2 : 0 }
		resource "terraform_data" "reader" { input = terraform_data.many[*].id }
		resource "terraform_data" "waiter" { depends_on = [terraform_data.many] }
		module "m" {; source = "./m"; count = length(terraform_data.many); }
		resource "terraform_data" "outside" { input = module.m[*].word }
		output "ids" { value = terraform_data.many[*].id }`,
		"m/main.tf", `output "word" { value = "a" }`)
	for _, name := range []string{"many", "reader", "waiter", "outside"} {
		target := "terraform_data." + name
		if _, err := w.run("plan", "-target="+target); err == nil {
			t.Errorf("OpenTofu plans %s", target)
		}
		_, err := w.tryPlan(engine.PlanRequest{Only: []string{target}})
		expectError(t, err, engine.InvalidSpec, "count", "not known until apply")
	}

	_, err := w.run("apply", "-auto-approve", "-target=terraform_data.first")
	w.must(err)
	doc := w.plan(engine.PlanRequest{Only: []string{"terraform_data.first"}})
	expectChanges(t, doc, "create terraform_data.first")
	w.apply(doc)
	w.settle()
}

func TestForEachOverAnEchoOfASecretRunsUnlessItsKeysShowIt(t *testing.T) {
	t.Parallel()
	const pet = `terraform {; required_providers { random = { source = "registry.terraform.io/hashicorp/random" } }; }
		variable "word" {; default = "CanaryInAPrefix"; sensitive = true; }
		resource "random_pet" "p" { prefix = var.word };`
	over := func(value string) string {
		return pet + `resource "terraform_data" "x" {; for_each = ` + value + `; input = each.value; }`
	}
	w := newTwin(t, pet)
	w.settle()

	for _, value := range []string{`toset([random_pet.p.id])`, `{ (upper(random_pet.p.id)) = 1 }`} {
		w.edit(over(value))
		_, err := w.tryPlan(engine.PlanRequest{})
		w.expectUnshown("Canary", expectError(t, err, engine.InvalidSpec, "nonsensitive()"))
	}
	w.refuseBoth(over(`jsondecode(jsonencode({ a = var.word }))`), engine.InvalidSpec, "sensitive")

	w.edit(over(`{ for p in distinct([{ name = "a", id = random_pet.p.id }]) : p.name => p.id if p.id != "" }`))
	doc := w.settle()
	expectAddrsWith(t, doc, engine.ActionCreate, `terraform_data.x["a"]`)
	records, err := w.Records(t.Context(), agent, engine.RecordsRequest{})
	w.must(err)
	w.expectUnshown("Canary", doc, records)
}

func TestAMistakeInALocalThatNothingReadsIsRefused(t *testing.T) {
	t.Parallel()
	source := func(input, more string) string {
		return `resource "terraform_data" "a" { input = "` + input + `" }
			locals { port = tonumber(terraform_data.a.input) };` + more
	}
	w := newTwin(t, source("80", ""))
	w.settle()
	w.refuseBoth(source("http", ""), engine.InvalidSpec, "local.port", "converted to number")
	w.edit(source("80", `resource "terraform_data" "b" {; count = 1; input = local.port; }`))
	w.planBoth()
	w.refuseBoth(source("http", `resource "terraform_data" "b" {; count = 0; input = local.port; }`),
		engine.InvalidSpec, "local.port")
}

func TestATemplateCannotCallAProvidersFunction(t *testing.T) {
	t.Parallel()
	const providers = `terraform {; required_providers {
		terraform = { source = "terraform.io/builtin/terraform" }; }; };`
	w := newTwin(t, providers, "a.tpl", `${provider::terraform::encode_expr(1)}`)
	w.refuseBoth(providers+`output "o" { value = templatefile("a.tpl", {}) }`, engine.InvalidSpec, "unknown function")
}

func TestValidateTakesAVariableWithoutAValueForUnknown(t *testing.T) {
	t.Parallel()
	const source = `variable "names" {
			type = set(string)
			validation {; condition = length(var.names) > 0; error_message = "Give one."; }
		}
		variable "size" { type = number }
		resource "terraform_data" "many" {; for_each = var.names; input = each.key; }
		resource "terraform_data" "one" { input = var.size + 1 }
		output "all" { value = terraform_data.many };`
	w := newTwin(t, source)
	for _, c := range []struct {
		more  string
		valid bool
	}{{"", true}, {`output "o" { value = var.size.name }`, false}} {
		w.edit(source + c.more)
		_, refusal := w.run("validate")
		result, err := w.Validate(t.Context(), agent, engine.Inputs{})
		w.must(err)
		if result.Valid != c.valid || (refusal == nil) != c.valid {
			t.Fatalf("with %q plangate says %+v, and OpenTofu %v", c.more, result, refusal)
		}
		if c.valid && !strings.Contains(strings.Join(result.Warnings, "\n"), "size has no value") {
			t.Errorf("the warnings are %q", result.Warnings)
		}
	}
	w.refuseBoth(source, engine.InvalidSpec, "has no value")
}
