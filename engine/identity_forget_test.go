package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestRoleIsForgottenOnceItsServerIsGone(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.trustAgents("")
	d.source(`app: $postgresql.#Resource.postgresql_role & {name: "app", password: "role-password"}`)
	d.expectUnattended(engine.PlanRequest{}, "create app")
	d.server.Stop(t)
	forget := engine.PlanRequest{Forget: []string{"app"}, Refresh: "all"}
	expectWarning(t, expectFates(t, d.plan(forget), "forget app").Warnings, "app: it is still declared")

	d.source("")
	_, err := d.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.ProviderError, "plan --forget app")
	_, err = d.tryPlan(engine.PlanRequest{Forget: []string{"ap"}})
	expectError(t, err, engine.NotFound, "cannot forget ap")

	doc := d.expectHeld(forget, "app: forgets its record")
	if d.expectUnshown("role-password", doc); doc.Summary != (engine.Summary{Forget: 1, BlastRadius: 1}) {
		t.Errorf("the summary is %+v", doc.Summary)
	}
	d.approve(doc.PlanID)
	result, err := d.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: doc.PlanID})
	d.must(err)
	if d.expect(); result.Forgotten != 1 || result.Destroyed != 0 || result.Remaining != 0 || d.record("app") != nil {
		t.Errorf("the result is %+v", result)
	}
}

func TestRecordIsForgottenWithoutItsProvider(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"local"}, `files: {
	a: $local.#Resource.local_sensitive_file & {filename: "a.txt", content: "file-secret"}
	b: $local.#Resource.local_file & {filename: "b.txt", content: a.id}
}
c: $local.#Resource.local_sensitive_file & {filename: "c.txt", content: "file-secret"}`)
	e.apply(e.plan(engine.PlanRequest{}))
	e.must(os.Remove(filepath.Join(e.dir, "plangate.lock.json")))

	// The specification still imports the provider, and so does not load.
	doc, err := e.PlanRemove(t.Context(), operator, engine.RemoveRequest{Addrs: []string{"c"}})
	e.must(err)
	e.expectUnshown("file-secret", expectFates(t, doc, "forget c"))
	e.apply(doc)
	_, err = e.PlanRemove(t.Context(), agent, engine.RemoveRequest{Addrs: []string{"files"}})
	expectError(t, err, engine.Forbidden)

	e.source("")
	e.write("providers.cue", "")
	_, err = e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "is not installed", "plan --forget files.")
	doc = expectFates(t, e.plan(engine.PlanRequest{Forget: []string{"files"}}), "forget files.a", "forget files.b")
	e.expectUnshown("file-secret", doc)
	e.apply(doc)
	if e.expect(); e.read("a.txt") != "file-secret" || e.read("c.txt") != "file-secret" {
		t.Error("a forgotten file was touched")
	}
}

func TestDestroyLeavesWhatItForgets(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"local"}, `a: $local.#Resource.local_file & {filename: "a.txt", content: "a"}
b: $local.#Resource.local_file & {filename: "b.txt", content: a.id}`)
	e.converge("create a", "create b")
	_, err := e.tryPlan(engine.PlanRequest{Forget: []string{"a"}, Replace: []string{"a"}})
	expectError(t, err, engine.InvalidArgument, "both forget and replace")
	e.apply(expectFates(t, e.plan(engine.PlanRequest{Destroy: true, Forget: []string{"a"}}), "forget a", "delete b"))
	if e.read("a.txt") != "a" || e.record("a") != nil || e.record("b") != nil {
		t.Error("a was not forgotten, or b not deleted")
	}
}

func TestPoliciesSeeTheNewCountsOnlyByName(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID+"\nb: "+anID)
	e.converge("create a", "create b")
	e.source("c: " + anID + ` & {$from: "a"}` + "\nb: " + anID)
	for rules, want := range map[string]engine.Decision{
		"summary: close({add: 0, change: 0, destroy: 0, read: 0, blast_radius: int})":         engine.DecisionAllow,
		`summary: _, for k, n in summary if k != "blast_radius" if n > 0 {error("not idle")}`: engine.DecisionAllow,
		"summary: {forget: 0, import: 0, move: 1}":                                            engine.DecisionAllow,
		"summary: move: 0": engine.DecisionDeny,
		`summary: _, if summary.move > 0 {require_approval: moves: "a move"}`: engine.DecisionNeedsApproval,
	} {
		e.trustAgents(rules)
		if verdict := e.expect("move c").Verdict; verdict.Decision != want {
			t.Errorf("under %s the verdict is %+v, want %s", rules, verdict, want)
		}
	}
}
