package engine_test

import (
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestMovedBlocksMoveWhatOpenTofuMoves(t *testing.T) {
	t.Parallel()
	w := newTwin(t, `
		resource "terraform_data" "a" { count = 2 }
		resource "terraform_data" "reader" { input = terraform_data.a[*].id }
		resource "terraform_data" "list" { count = 2 }
		resource "terraform_data" "gains-count" {}
		resource "terraform_data" "loses-count" { count = 2 }
		resource "terraform_data" "none" {}
		resource "terraform_data" "blocked" {}
		resource "terraform_data" "taken" {}
		resource "terraform_data" "enters" {}
		resource "terraform_data" "enabled" { count = 1 }
		module "old" {; source = "./m"; for_each = toset(["x", "$${y}"]); }
		module "counted" { source = "./m" }
		module "plain" { source = "./o" }
		module "home" { source = "./n" }`,
		"o/main.tf", `resource "terraform_data" "inner" {}`,
		"m/main.tf", `resource "terraform_data" "inner" {}`,
		"n/main.tf", `resource "terraform_data" "own" {}`)
	w.settle()
	id := w.attribute(`module.old["x"].terraform_data.inner`, "id")

	w.edit(`
		resource "terraform_data" "c" { count = 3 }
		moved {; from = terraform_data.b; to = terraform_data.c; }
		moved {; from = terraform_data.a; to = terraform_data.b; }
		resource "terraform_data" "reader" { input = terraform_data.c[*].id }
		resource "terraform_data" "list" { for_each = toset(["first"]) }
		moved {; from = terraform_data.list[0]; to = terraform_data.list["first"]; }
		resource "terraform_data" "gains-count" { count = 2 }
		resource "terraform_data" "loses-count" { input = "changed too" }
		resource "terraform_data" "none" { count = 0 }
		resource "terraform_data" "taken" {}
		moved {; from = terraform_data.blocked; to = terraform_data.taken; }
		moved {; from = terraform_data.enters; to = module.home.terraform_data.guest; }
		resource "terraform_data" "enabled" {; lifecycle { enabled = true }; }
		module "new" {; source = "./m"; for_each = toset(["x", "$${y}"]); }
		moved {; from = module.old; to = module.new; }
		module "counted" {; source = "./m"; count = 1; }
		module "plain" {; source = "./o"; count = 1; }
		module "home" { source = "./n" }`,
		"m/main.tf", `resource "terraform_data" "renamed" {}
			moved {; from = terraform_data.inner; to = terraform_data.renamed; }`,
		"n/main.tf", `resource "terraform_data" "own" {}; resource "terraform_data" "guest" {}`)
	doc := w.settle()

	expectWarningWith(t, doc.Warnings, "cannot move to terraform_data.taken")
	if now := w.attribute(`module.new["x"].terraform_data.renamed`, "id"); now != id {
		t.Errorf("the object %s became %s", id, now)
	}
	w.refuseBoth(`resource "terraform_data" "taken" {}; moved {; from = terraform_data.taken; to = terraform_data.z; }`,
		engine.InvalidSpec, "main.tf:2", "still declared")
}

func TestAMoveAcrossTypesIsTheProvidersToMake(t *testing.T) {
	t.Parallel()
	const providers = `terraform {; required_providers {
		null = { source = "registry.terraform.io/hashicorp/null" }
	}; };`
	w := newTwin(t, providers+`resource "null_resource" "a" { triggers = { k = "v" } }`)
	w.settle()
	id := w.attribute("null_resource.a", "id")

	w.edit(providers + `resource "terraform_data" "a" { triggers_replace = { k = "v" } }
		moved {; from = null_resource.a; to = terraform_data.a; }`)
	w.planBoth()
	if record := w.record("null_resource.a"); record == nil || record.Type != "null_resource" {
		t.Fatalf("planning left the record as %+v", record)
	}
	w.settle()
	if now := w.attribute("terraform_data.a", "id"); now != id {
		t.Errorf("the object %s became %s", id, now)
	}

	w.refuseBoth(providers+`resource "null_resource" "b" {}; moved {; from = terraform_data.a; to = null_resource.b; }`,
		engine.ProviderError, "moving from terraform_data.a")
}

func TestImportAndRemovedBlocks(t *testing.T) {
	t.Parallel()
	const stays = `resource "terraform_data" "source" { input = "known" };`
	w := newTwin(t, stays+`
		resource "terraform_data" "forgotten" { count = 2 }
		resource "terraform_data" "destroyed" {}
		resource "terraform_data" "guarded" {; count = 2; lifecycle { prevent_destroy = true }; }
		module "m" { source = "./m" }`,
		"m/main.tf", `resource "terraform_data" "inner" {}`)
	w.settle()
	w.refuseBoth(`resource "terraform_data" "guarded" {; count = 1; lifecycle { prevent_destroy = true }; }`,
		engine.Forbidden, "terraform_data.guarded[1]", "prevent_destroy = false")
	w.refuseBoth(stays+`removed {; from = terraform_data.source; lifecycle { destroy = false }; }`,
		engine.InvalidSpec, "still declared")
	w.refuseBoth(`resource "terraform_data" "new" {}; resource "terraform_data" "late" {}
		import {; to = terraform_data.late; id = terraform_data.new.id; }`,
		engine.InvalidSpec, "known only after apply")

	w.edit(stays + `
		removed {; from = terraform_data.forgotten; lifecycle { destroy = false }; }
		removed {; from = terraform_data.destroyed; lifecycle { destroy = true }; }
		removed {; from = module.m; lifecycle { destroy = false }; }
		resource "terraform_data" "adopted" { for_each = toset(["a", "b"]) }
		import {
			for_each = toset(["a", "b"])
			to = terraform_data.adopted[each.key]
			id = "${terraform_data.source.output}-${each.key}"
		}`)
	doc := w.settle()

	expectAddrsWith(t, doc, engine.ActionForget,
		"module.m.terraform_data.inner", "terraform_data.forgotten[0]", "terraform_data.forgotten[1]")
	if id := w.attribute(`terraform_data.adopted["b"]`, "id"); id != "known-b" {
		t.Errorf("it imported %s", id)
	}
	for _, c := range doc.Changes {
		if c.Addr == "terraform_data.guarded[0]" && !c.LiftsPreventDestroy {
			t.Error("deleting a protected resource's block is not held for approval")
		}
	}
}

// The OpenTofu of the tests is older than lifecycle.destroy.
func TestAnObjectThatIsNotToBeDestroyedIsForgotten(t *testing.T) {
	t.Parallel()
	const kept = `resource "terraform_data" "kept" {; lifecycle { destroy = false }; `
	e := newTofuEstate(t, kept+`count = 2; }`)
	e.converge("create terraform_data.kept[0]", "create terraform_data.kept[1]")

	e.write("main.tf", inLines(kept+`count = 1; triggers_replace = 1; }`))
	result := e.applyApproved(e.expect("create terraform_data.kept[0]", "forget terraform_data.kept[1]"))
	if result.Destroyed != 0 || result.Added != 1 {
		t.Errorf("got %+v", result)
	}
	expectChanges(t, e.plan(engine.PlanRequest{Destroy: true}), "forget terraform_data.kept[0]")

	e.write("main.tf", "locals {}\n")
	e.Engine = e.open()
	e.expect("forget terraform_data.kept[0]")
}

func TestAnAddressCoversItsInstances(t *testing.T) {
	t.Parallel()
	e := newTofuEstate(t, `
		module "svc" {; source = "./m"; for_each = toset(["api", "web"]); }
		output "api" { value = module.svc["api"].ids }`,
		"m/main.tf", `resource "terraform_data" "my-host" { count = 2 }
			output "ids" { value = terraform_data.my-host[*].id }`)
	const host = `module.svc["api"].terraform_data.my-host`

	doc := e.plan(engine.PlanRequest{Only: []string{`module.svc["api"]`}})
	expectChanges(t, doc, "create "+host+"[0]", "create "+host+"[1]", "record output.api")
	e.apply(doc)
	doc = e.plan(engine.PlanRequest{Only: []string{host}, Replace: []string{host}})
	expectAddrsWith(t, doc, engine.ActionReplace, host+"[0]", host+"[1]")

	answers, err := e.Why(t.Context(), operator, engine.WhyRequest{Addrs: []string{"module.svc"}})
	e.must(err)
	if len(answers) != 4 {
		t.Errorf("why answers %+v", answers)
	}
	_, err = e.tryPlan(engine.PlanRequest{Only: []string{"module.svc[api]"}})
	expectError(t, err, engine.InvalidArgument, "single quotes")
}
