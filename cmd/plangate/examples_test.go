//go:build linux

package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

func TestExamplePolicies(t *testing.T) {
	t.Parallel()
	const allow, ask, deny = "allow", "needs_approval", "deny"
	plans := []string{"create", "unknown-mode", "chmod", "delete", "move", "forget"}
	want := map[string][]string{
		"approve-destroys.cue": {allow, allow, ask, ask, allow, ask},
		"never-destroy.cue":    {ask, ask, deny, deny, ask, ask},
		"blast-radius.cue":     {allow, allow, ask, deny, allow, ask},
		"guard-attribute.cue":  {allow, ask, ask, allow, allow, ask},
		"confine-actor.cue":    {ask, ask, ask, deny, deny, deny},
	}
	examples := &estate{t: t, binary: enginetest.Binary(t), dir: "../../examples/policies"}
	files, _ := filepath.Glob(filepath.Join(examples.dir, "*.cue"))
	if len(files) != len(want) {
		t.Fatalf("the examples are %v", files)
	}
	for file, decisions := range want {
		args := []string{"policy", "test", file, "--json"}
		for _, plan := range plans {
			args = append(args, "plans/"+plan+".json")
		}
		stdout, _ := examples.command(args...).Output() // It exits 5 for a denial.
		for i, decision := range decisions {
			parseObject(t, stdout).want(t, fmt.Sprintf("results.%d.verdict.decision", i), decision)
		}
	}
	examples.run("policy", "test", "never-destroy.cue", "plans/delete.json", "plans/chmod.json", "--expect", deny)
	wantExit(t, examples.command("policy", "test", "never-destroy.cue", "plans/create.json", "--expect", deny), 5,
		"but deny was expected")
	wantExit(t, examples.command("policy", "test", "never-destroy.cue", "plans/delete.json"), 5,
		"webhook: delete is not allowed")
	wantExit(t, examples.command("policy", "test", "never-destroy.cue", "blast-radius.cue"), 1, "not a plan document")
}

func TestEditorExampleValidatesPlansAndCancels(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	e.run("apply", "--auto-approve")
	wantContains(t, outputOf(t, nodeCommand(t, "../../examples/editor", "editor.js", e.dir, e.binary)),
		"valid: false", "main.cue:16:", "did you mean path?", "progress: config refresh", "config: update",
		"is needs_approval", "cancelled: -32800 interrupted")
	if e.read("main.cue") != quickstart(t)["main.cue"] {
		t.Error("an unsaved buffer was written")
	}
}

func TestAgentExampleTellsTheWholeStory(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "go", "run", "./examples/agent", "-plangate", enginetest.Binary(t))
	cmd.Dir = "../.."
	cmd.Env = append(os.Environ(), "PLANGATE_STATE="+filepath.Join(os.DevNull, "not-for-the-example"))
	wantContains(t, outputOf(t, cmd), "config: create", "approval_required", "applied, 2 added", "port = 8080",
		"config drifted", "Done.")
}
