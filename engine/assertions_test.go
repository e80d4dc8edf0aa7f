package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestAnAssertionOnAComputedValueWarnsAtApplyAndStopsTheNextPlan(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"random"}, `port: $random.#Resource.random_integer & {min: 1, max: 9}
_ok: true & (port.result > 100)`)
	warnings := e.apply(e.expect("create port")).Warnings
	if len(warnings) != 1 || !strings.Contains(warnings[0], "break an assertion") || !strings.Contains(warnings[0], "_ok") {
		t.Errorf("the apply warned of %q", warnings)
	}
	_, err := e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "_ok", "main.cue:3")

	e.source(`port: $random.#Resource.random_integer & {min: 101, max: 109}
_ok: true & (port.result > 100)`)
	if warnings := e.converge("replace port").Warnings; len(warnings) > 0 {
		t.Errorf("the apply warned of %q", warnings)
	}
}

func TestABrokenAssertionStopsEveryPlanItBearsOnButNotDriftOrDestroy(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"local"}, `d: $local.#Data.local_file & {filename: "in.txt"}
_v: d.content & =~"^v2"
f: $local.#Resource.local_file & {filename: "f.txt", content: d.content}
other: $local.#Resource.local_file & {filename: "other.txt", content: "x"}`)
	e.write("in.txt", "v2")
	e.converge("create f", "create other")
	e.write("in.txt", "v1")
	e.must(os.Remove(filepath.Join(e.Root(), "other.txt")))
	for range 2 { // The first stores what it read.
		_, err := e.tryPlan(engine.PlanRequest{Only: []string{"f"}})
		expectError(t, err, engine.InvalidSpec, "_v")
	}
	drift, err := e.Drift(t.Context(), operator, engine.DriftRequest{})
	if e.must(err); len(drift.Drifted) != 1 || len(drift.Warnings) != 1 || !strings.Contains(drift.Warnings[0], "_v") {
		t.Errorf("drift reports %+v", drift)
	}
	expectChanges(t, e.plan(engine.PlanRequest{Only: []string{"other"}}), "create other")
	_, err = e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "_v")
	if warnings := e.apply(e.plan(engine.PlanRequest{Destroy: true})).Warnings; len(warnings) > 0 {
		t.Errorf("the destroy warned of %q", warnings)
	}
}

func TestAPartialPlanIsHeldToAnAssertionThatAlsoReadsOtherResources(t *testing.T) {
	t.Parallel()
	const pair = `a: $local.#Resource.local_file & {filename: "a", content: %q + d.content}
b: $local.#Resource.local_file & {filename: "b", content: %q + d.content}
d: $local.#Data.local_file & {filename: "in.txt"}
_differ: true & (a.content != b.content)`
	e := newEstate(t, []string{"local"}, fmt.Sprintf(pair, "1", "2"))
	e.write("in.txt", "x")
	e.converge("create a", "create b")
	e.source(fmt.Sprintf(pair, "2", "3"))
	_, err := e.tryPlan(engine.PlanRequest{Only: []string{"a"}})
	expectError(t, err, engine.InvalidSpec, "_differ")
	e.apply(e.plan(engine.PlanRequest{Only: []string{"b"}}))
	e.converge("replace a")
}

func TestAnAssertionOverAGroupDoesNotComeBetweenProposals(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, `import "list"
ids: first: `+anID+`
_unique: list.UniqueItems() & [for x in ids {x.hex}]`, underPolicy)
	e.write("rules/policy.cue", "auto_approve: true")
	e.converge("create ids.first")
	var planIDs []string
	for _, name := range []string{"a", "b"} {
		files := map[string]*string{name + ".cue": new("package estate\nids: " + name + ": " + anID)}
		doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{Inputs: engine.Inputs{Files: files}, Only: []string{"ids." + name}})
		e.must(err)
		planIDs = append(planIDs, doc.PlanID)
	}
	for _, id := range planIDs {
		_, err := e.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: id})
		e.must(err)
	}
	e.expect()
}
