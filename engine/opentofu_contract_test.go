package engine_test

import (
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

// newTofuLab is newLab for an OpenTofu root whose main.tf is source.
func newTofuLab(t *testing.T, source string) *lab {
	t.Helper()
	t.Parallel()
	e := &estate{t: t, dir: t.TempDir()}
	e.options = engine.Options{Root: e.dir, Home: t.TempDir(), PluginDir: mirrorOfTestProvider(t)}
	e.write("providers.tf", inLines(`terraform {; required_providers {
		test = { source = "example.test/plangate/test" }; }; }`))
	e.write("main.tf", inLines(source))
	e.Engine = e.open()
	_, err := e.Init(t.Context(), operator, engine.InitRequest{})
	e.must(err)
	return &lab{estate: e, world: world.World(filepath.Join(e.dir, ".testprovider"))}
}

func (l *lab) expectPassword(want string) {
	l.t.Helper()
	if got := *l.objects()[0].Password; got != want {
		l.t.Errorf("the object has the password %s, want %s", got, want)
	}
}

func TestAnImportBlockFindsAnObjectByItsIdentity(t *testing.T) {
	source := func(identity string) string {
		return inLines(`resource "test_versioned" "a" { name = "found" }
			import {; to = test_versioned.a; identity = ` + identity + `; }`)
	}
	l := newTofuLab(t, "")
	for identity, words := range map[string]string{
		`{ id = "7", regoin = "eu" }`: "regoin",
		`{ id = sensitive("7") }`:     "may not be sensitive",
		`"7"`:                         "not valid",
	} {
		l.write("main.tf", source(identity))
		_, err := l.tryPlan(engine.PlanRequest{})
		expectError(t, err, engine.InvalidSpec, words, "main.tf:4")
	}

	l.write("main.tf", source(`{ id = 7 }`))
	l.converge("import test_versioned.a")
	l.expectAttribute("test_versioned.a", "id", "7")
	expectChanges(t, l.plan(engine.PlanRequest{Refresh: "all"}))
	if reads := l.ledger("read"); reads[len(reads)-1].Identity != "7" {
		t.Errorf("the record lost its identity: %+v", reads)
	}
}

func TestAnEphemeralResourceOfAnOpenTofuRootReachesOnlyWriteOnlyAttributes(t *testing.T) {
	source := func(arguments string) string {
		return inLines(`ephemeral "test_lease" "l" { name = "lease" }
			locals { token = "${ephemeral.test_lease.l.token}!" }
			resource "test_thing" "a" {; name = "a"; ` + arguments + `; }`)
	}
	l := newTofuLab(t, source("password = local.token"))
	doc := l.expect("create test_thing.a")
	planned := l.expectClosed()
	result := l.apply(doc)
	used := l.expectClosed()
	l.expectPassword(used + "!")
	l.expectAttribute("test_thing.a", "password", "null")
	for _, token := range []string{planned, used} {
		l.expectUnstored(token)
		l.expectUnshown(token, doc, result)
	}

	// Nothing remembers a write-only value, so a new one goes only with another change.
	l.write("main.tf", source(`password = "second"`))
	l.expect()
	l.write("main.tf", source(`password = "second"; value = "rotated"`))
	l.converge("update test_thing.a")
	l.expectPassword("second")

	l.write("main.tf", source("secret = local.token"))
	_, err := l.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "secret", "ephemeral")
}

func TestNoPlanKeepsAnEphemeralVariableHoweverItIsGiven(t *testing.T) {
	l := newTofuLab(t, `variable "token" { ephemeral = true }
		variable "value" { default = "tag" }
		resource "test_thing" "a" {; name = "a"; value = var.value; password = var.token; }`)
	reopen := func(variables ...engine.Variable) {
		l.options.Variables = variables
		l.Engine = l.open()
	}
	const lacking = "var.token is ephemeral"

	// The process that took a tag remembers it. No other has it, or puts a file's value in its place.
	maker := l.Engine
	doc := l.plan(engine.PlanRequest{Inputs: engine.Inputs{Tags: map[string]string{"token": "CanaryOfATag"}}})
	l.write("terraform.tfvars", `token = "CanaryOfTheOperator"`)
	reopen()
	_, err := l.tryApply(doc)
	expectError(t, err, engine.InvalidArgument, lacking)
	l.Engine = maker
	l.apply(doc)
	l.expectPassword("CanaryOfATag")

	// A variable file of the root is read again, and its other variables are still those of the plan.
	l.write("terraform.tfvars", "# token = \"CanaryOfOld\"\nvalue = <<END\nfile\nEND\ntoken = \"CanaryOfAFile\"")
	proposed := map[string]*string{"more.tf": new(`output "one" { value = 1 }`)}
	doc = l.plan(engine.PlanRequest{Inputs: engine.Inputs{Files: proposed}})
	l.write("terraform.tfvars", "value = \"file\\n\"\ntoken = \"CanaryRenewed\"")
	reopen()
	l.apply(doc)
	l.expectPassword("CanaryRenewed")

	l.write("terraform.tfvars", "")
	l.write("given.tfvars.json", `{"token": "CanaryOfAGivenFile", "value": "given"}`)
	reopen(engine.Variable{Name: "token", Value: "CanaryOverridden"}, engine.Variable{File: "given.tfvars.json"})
	doc = l.expect("update test_thing.a")
	reopen()
	_, err = l.tryApply(doc)
	expectError(t, err, engine.InvalidArgument, lacking)
	reopen(engine.Variable{Name: "token", Value: "CanaryOfAFlag"})
	l.apply(doc)
	l.expectPassword("CanaryOfAFlag")
	l.expectAttribute("test_thing.a", "value", "given")
	l.expectUnstored("Canary")
}

func TestReservationsAndStateMovesTakeOpenTofusAddresses(t *testing.T) {
	t.Parallel()
	source := func(key, name string) string {
		return inLines(`module "svc" {; source = "./m"; for_each = toset(["` + key + `", "web"]); }
			resource "terraform_data" "` + name + `" { count = 2 }
			resource "terraform_data" "reader" {
				input = [terraform_data.` + name + `[*].id, module.svc["` + key + `"].id]
			}`)
	}
	e := newTofuEstate(t, source("api", "old"),
		"m/main.tf", `resource "terraform_data" "host" {}; output "id" { value = terraform_data.host.id }`)

	for _, reserved := range []string{"module.svc", `module.svc["api"]`, "terraform_data.old"} {
		_, err := e.Reserve(t.Context(), agent, engine.ReserveRequest{Addrs: []string{reserved}})
		e.must(err)
		_, err = e.tryPlan(engine.PlanRequest{})
		expectError(t, err, engine.Reserved, "agent")
		if reserved != "module.svc" {
			e.plan(engine.PlanRequest{Only: []string{`module.svc["web"]`}})
		}
		_, err = e.Release(t.Context(), agent, []string{reserved})
		e.must(err)
	}
	e.apply(e.plan(engine.PlanRequest{}))

	move := func(from, to string) (*engine.Document, error) {
		return e.PlanMove(t.Context(), operator, engine.RenameRequest{Old: from, New: to})
	}
	for _, to := range []string{"random_pet.old", "terraform_data.reader", "module.svc", "terraform_data.new[0]"} {
		_, err := move("terraform_data.old", to)
		expectError(t, err, engine.InvalidArgument, "cannot move")
	}
	for from, to := range map[string]string{
		"terraform_data.old": "terraform_data.new", `module.svc["api"]`: `module.svc["a.b"]`,
	} {
		doc, err := move(from, to)
		e.must(err)
		e.applyApproved(doc)
	}
	e.write("main.tf", source("a.b", "new"))
	expectChanges(t, e.plan(engine.PlanRequest{Full: true}))
}
