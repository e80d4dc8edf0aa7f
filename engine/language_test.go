package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

const importPravo = `import "pravo.dev/pravo"` + "\n"

func TestResourcesKeyedByAnUnknownAreAnErrorUntilItIsApplied(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"random", "local"}, `pet: $random.#Resource.random_pet & {length: 2}
for name in [pet.id] {files: (name): $local.#Resource.local_file & {filename: "\(name).txt", content: "x"}}`)
	_, err := e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "pet.id", "main.cue:3", "only")
	e.apply(e.plan(engine.PlanRequest{Only: []string{"pet"}}))
	e.converge(fmt.Sprintf("create files.%q", e.attribute("pet", "id")))

	// Replacing the pet makes the key unknown again, which must never read as the file's absence.
	_, err = e.tryPlan(engine.PlanRequest{Replace: []string{"pet"}})
	expectError(t, err, engine.InvalidSpec, "pet.id")
	expectChanges(t, e.plan(engine.PlanRequest{Only: []string{"pet"}, Replace: []string{"pet"}}), "replace pet")
	if doc := e.plan(engine.PlanRequest{Destroy: true}); doc.Summary.Destroy != 2 {
		t.Errorf("a destroy plans %+v", doc.Summary)
	}
}

func TestLargeIntegersKeepEveryDigit(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"random"}, `n: $random.#Resource.random_integer & {min: 7227701560655103597, max: 7227701560655103598}`)
	doc := e.expect("create n")
	if got := string(doc.Changes[0].After["min"]); got != "7227701560655103597" {
		t.Errorf("the plan shows %s", got)
	}
	e.apply(doc)
	if got := e.attribute("n", "result"); got != "7227701560655103597" && got != "7227701560655103598" {
		t.Errorf("the state holds %s", got)
	}
	e.expect()
	expectChanges(t, e.plan(engine.PlanRequest{Full: true, Refresh: "all"}))
}

func TestFieldThatHidesAResourceIsNamed(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"random", "null"}, `pem: $random.#Resource.random_pet
n: $null.#Resource.null_resource & {triggers: pem: pem.id}`)
	_, err := e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "hides", `"pem"`, "main.cue:3")
}

func TestDataSourceIsReadAtPlanOrDeferred(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"local"}, `seed: $local.#Data.local_file & {filename: "seed.txt"}
copy: $local.#Resource.local_file & {filename: "copy.txt", content: seed.content}
back: $local.#Data.local_file & {filename: copy.filename}
last: $local.#Resource.local_file & {filename: "last.txt", content: "\(back.content)!"}`)
	e.write("seed.txt", "one")
	doc := e.expect("create copy", "read back", "create last")
	e.write("seed.txt", "two")
	if e.apply(doc); e.read("last.txt") != "one!" {
		t.Errorf("the apply did not use what the plan read: %q", e.read("last.txt"))
	}
	doc = e.expect("replace copy", "read back", "replace last")
	var chain []string
	for _, link := range doc.Changes[2].Cause {
		chain = append(chain, link.Addr)
	}
	if !slices.Equal(chain, []string{"last", "back", "copy", "seed"}) {
		t.Errorf("the cause is %q", chain)
	}
	e.apply(doc)
	e.expect()
}

func TestOutputsAreRecordedAndReadByOtherRoots(t *testing.T) {
	t.Parallel()
	network := newEstate(t, []string{"builtin"}, importPravo+`id: $builtin.#Resource.builtin_id
name: pravo.#Output & {value: {"id": id.id, ports: [1, 2]}}
hidden: pravo.#Output & {value: "s3cret", sensitive: true}`)
	result := network.converge("record hidden", "create id", "record name")
	if got := string(result.Outputs["hidden"]); got != `{"$sensitive":true}` {
		t.Errorf("the sensitive output shows as %s", got)
	}
	source := importPravo + fmt.Sprintf("net: pravo.#RemoteOutputs & {state: path: %q}\n", network.dir) + "v: $builtin.#Resource.builtin_value & {input: net.outputs.%s}"
	app := newEstate(t, []string{"builtin"}, fmt.Sprintf(source, "name.id"))
	if app.converge("create v"); app.attribute("v", "input") != network.attribute("id", "id") {
		t.Error("the value is not the other root's output")
	}
	network.apply(network.plan(engine.PlanRequest{Replace: []string{"id"}}))
	app.converge("update v")

	_, err := app.Plan(t.Context(), agent, engine.PlanRequest{})
	expectError(t, err, engine.Forbidden, "outside the root")
	app.source(fmt.Sprintf(source, "hidden"))
	_, err = app.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "hidden")

	network.source("id: $builtin.#Resource.builtin_id")
	if outputs := network.converge("record hidden", "record name").Outputs; len(outputs) != 0 {
		t.Errorf("the outputs are still %s", outputs)
	}
}

func TestEnvironmentAndTagsAreKeptWithThePlan(t *testing.T) {
	e := newEstate(t, []string{"builtin"}, importPravo+`region: pravo.#Env & {name: "LANGUAGE_TEST_REGION", default: "north"}
_stage: *"dev" | string @tag(stage)
id: $builtin.#Resource.builtin_id
v: $builtin.#Resource.builtin_value & {input: "\(region.value) \(_stage) \(id.id)"}`)
	e.converge("create id", "create v")
	t.Setenv("LANGUAGE_TEST_REGION", "south")
	e.expect("update v")
	doc := e.plan(engine.PlanRequest{Inputs: engine.Inputs{Tags: map[string]string{"stage": "prod"}}, Replace: []string{"id"}})
	t.Setenv("LANGUAGE_TEST_REGION", "east")
	if e.apply(doc); !strings.HasPrefix(e.attribute("v", "input"), "south prod ") {
		t.Errorf("the apply wrote %q", e.attribute("v", "input"))
	}
	e.expect("update v")
}

func TestFunctionResultIsKeptSoThatAnIdlePlanStartsNoProvider(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"time", "builtin"}, `at: $time.#Resource.time_static & {rfc3339: "2031-05-06T07:08:09Z"}
parsed: $time.#Function.rfc3339_parse & {args: [at.id]}
v: $builtin.#Resource.builtin_value & {input: parsed.result.year}`)
	if e.apply(e.expect("create at", "create v")); e.attribute("v", "input") != "2031" {
		t.Errorf("the year is %s", e.attribute("v", "input"))
	}
	cold := e.open()
	doc, err := cold.Plan(t.Context(), operator, engine.PlanRequest{})
	e.must(err)
	if expectChanges(t, doc); cold.Load().Providers != 0 {
		t.Errorf("an idle plan started %d providers", cold.Load().Providers)
	}
}

func TestProviderConfiguredFromAResource(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"test", "builtin"}, `id: $builtin.#Resource.builtin_id
$test: token: id.id
thing: $test.#Resource.test_thing & {name: "thing"}`)
	e.converge("create id", "create thing")
	if !strings.Contains(e.read(".testprovider/ledger.jsonl"), e.attribute("id", "id")) {
		t.Error("the provider was not configured with the applied value")
	}
	done, _ := e.operations(e.plan(engine.PlanRequest{Destroy: true}))
	if !slices.Equal(done, []string{"destroy thing", "destroy id"}) {
		t.Errorf("the order was %q", done)
	}
}

func TestImportedPackageOfTheModule(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "")
	e.write("lib/lib.cue", "package lib\n#Greeting: {who: string, text: \"hello \\(who)\"}\n")
	e.source(`import "estate.local/lib"
id: $builtin.#Resource.builtin_id
v: $builtin.#Resource.builtin_value & {input: (lib.#Greeting & {who: id.id}).text}`)
	doc := e.expect("create id", "create v")
	e.write("lib/lib.cue", "package lib\n#Greeting: {who: string, text: \"goodbye \\(who)\"}\n")
	_, err := e.tryApply(doc)
	expectError(t, err, engine.StalePlan, "the configuration changed")
	if e.converge("create id", "create v"); e.attribute("v", "input") != "goodbye "+e.attribute("id", "id") {
		t.Errorf("the input is %q", e.attribute("v", "input"))
	}
}

func TestAListThatCUEOrdersOtherwiseIsNotReplacedInSilence(t *testing.T) {
	t.Parallel()
	const pool = "\npool: [for k, _ in _names {$builtin.#Resource.builtin_value & {input: k}}]"
	// This is the order in which earlier releases made the second struct.
	e := newEstate(t, []string{"builtin"}, `_names: {b: 1, a: 1}`+pool)
	e.converge("create pool[0]", "create pool[1]")
	e.source(`_names: b: 1` + "\nif true {_names: a: 1}" + pool)
	_, err := e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "pool[0] is now configured as pool[1]")
	e.source(`_names: {a: 1, b: 1}` + pool)
	e.expect("update pool[0]", "update pool[1]")
}
