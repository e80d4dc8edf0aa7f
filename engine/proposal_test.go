package engine_test

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

// underPolicy gives the engine a policy file, which the test writes as rules/policy.cue.
func underPolicy(o *engine.Options) { o.Policies = []string{"rules/policy.cue"} }

func TestProposalThatMayDoMoreThanItsPlanShowsNeedsApproval(t *testing.T) {
	t.Parallel()
	const (
		head   = "package estate\n"
		flag   = "flag: " + aValue + ` & {input: "off"}` + "\n"
		stage  = `_stage: *"dev" | string @tag(stage)` + "\n"
		env    = `token: pravo.#Env & {name: "PROPOSAL_TEST_TOKEN"}`
		branch = `if _stage == "prod" {flag: $lifecycle: ignore_changes: _ignored}` + "\n"
	)
	e := newEstate(t, []string{"builtin"}, flag, underPolicy)
	e.write("rules/policy.cue", "auto_approve: true")
	e.write("data.json", `{"on": false}`)
	e.converge("create flag")

	for _, c := range []struct{ name, root, path, text, reason string }{
		{"a new tag", "", "new.cue", head + importPravo + stage + `if _stage == "prod" {` + env + "}", "@tag (new.cue:3)"},
		{"a tag of the root", stage, "new.cue", head + importPravo + `if _stage == "prod" {` + env + "}", "@tag (main.cue:3)"},
		{"a value that only a branch reads", stage + branch + "_ignored: [...string]", "new.cue", head + `_ignored: ["input"]`, "@tag (main.cue:3)"},
		{"the last tag removed", stage + branch + "_ignored: []", "main.cue", head + flag, "@tag (main.cue:3)"},
		{"a file under a tag", "", "new.cue", "@if(prod)\n" + head + importPravo + env, "@if (new.cue:1)"},
		{"an embedded file", "", "new.cue", "@extern(embed)\n" + head + importPravo + "_data: _ @embed(file=data.json)\nif _data.on {" + env + "}", "@embed (new.cue:4)"},
		{"another node's value", "", "new.cue", head + importPravo + `if flag.input == "on" {` + env + "}", "the values of others (new.cue:3)"},
		{"a broken root", "half: {", "main.cue", head + flag, "does not evaluate"},
	} {
		e.source(flag + c.root)
		doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{Inputs: engine.Inputs{Files: map[string]*string{c.path: &c.text}}})
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		if doc.Status != engine.StatusNeedsApproval || !strings.Contains(doc.Verdict.Reasons[0], c.reason) {
			t.Fatalf("%s: the verdict is %+v, want approval because of %q", c.name, doc.Verdict, c.reason)
		}
		_, err = e.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: doc.PlanID})
		expectError(t, err, engine.ApprovalRequired, c.reason)
	}

	e.source(flag)
	apply := func(text string, approve bool) {
		t.Helper()
		doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{Inputs: engine.Inputs{Files: map[string]*string{"new.cue": &text}}})
		if e.must(err); approve {
			e.approve(doc.PlanID)
		}
		_, err = e.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: doc.PlanID})
		if e.must(err); e.read("new.cue") != text {
			t.Errorf("new.cue holds %q", e.read("new.cue"))
		}
	}
	apply(head+"// No @tag(x) here.\nfor k in [\"a\"] {(k): "+aValue+` & {input: "me@if.example \(flag.id)"}}`, false)
	apply(head+stage, true)
}

func TestProposalsThatAreHarmlessApartCannotCombine(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "", underPolicy)
	e.write("rules/policy.cue", "auto_approve: true")
	propose := func(path, text string) string {
		text = "package estate\n" + text + "\n"
		doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{Inputs: engine.Inputs{Files: map[string]*string{path: &text}}})
		e.must(err)
		return doc.PlanID
	}
	apply := func(planID string) error {
		_, err := e.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: planID})
		return err
	}
	const dormant = importPravo + `_on: *false | bool
if _on {token: pravo.#Env & {name: "PROPOSAL_TEST_TOKEN"}}`

	branch, trigger := propose("branch.cue", dormant), propose("trigger.cue", "_on: true")
	clash, unrelated := propose("clash.cue", "_on: 1"), propose("a.cue", "a: "+anID)
	late := propose("late.cue", "_stage: *\"dev\" | string\n_late: _stage")
	e.must(apply(branch))
	expectError(t, apply(trigger), engine.StalePlan, "would now make another change to token")
	expectError(t, apply(clash), engine.StalePlan, "does not evaluate with the proposed files")

	// A tag that arrives later stops only the proposal that it bears on.
	e.source(`_stage: *"dev" | string @tag(stage)`)
	e.must(apply(unrelated))
	expectError(t, apply(late), engine.StalePlan, "@tag (main.cue:2)")
	if e.has("trigger.cue") || e.has("clash.cue") || e.has("late.cue") {
		t.Error("a refused proposal was written")
	}

	// The other file arrives after admission, as when two applies race.
	e.source("")
	e.write("branch.cue", "")
	racing := agent
	racing.Progress = func(event engine.Event) {
		if event.Kind == engine.EventApply && event.Phase == engine.PhaseStart {
			e.write("branch.cue", dormant)
		}
	}
	_, err := e.Apply(t.Context(), racing, engine.ApplyRequest{PlanID: propose("trigger.cue", "_on: true")})
	if expectError(t, err, engine.StalePlan, "token"); e.has("trigger.cue") {
		t.Error("the proposal was written")
	}
}

func TestAPlanFileThatOnlyEditsTheSourceRunsOnce(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "// before")
	edits := []engine.TextEdit{{Path: "main.cue", Old: "before", New: "after"}}
	e.plan(engine.PlanRequest{Inputs: engine.Inputs{Edits: edits}, Out: "edit.plan"})
	_, err := e.Apply(t.Context(), operator, engine.ApplyRequest{File: "edit.plan"})
	e.must(err)

	e.source("// before")
	_, err = e.Apply(t.Context(), operator, engine.ApplyRequest{File: "edit.plan"})
	expectError(t, err, engine.StalePlan, "a plan runs only once")
}
