//go:build linux

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

// nodeCommand runs a script in dir, whose packages must be installed.
func nodeCommand(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		enginetest.Skip(t, "run npm ci in "+dir)
	}
	cmd := exec.CommandContext(t.Context(), enginetest.Program(t, "node"), args...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	return cmd
}

func newOpenQuickstart(t *testing.T) *estate {
	t.Helper()
	e := newEstate(t, quickstart(t))
	e.write("policy/open.cue", "auto_approve: true\n")
	e.run("policy", "set", "policy/open.cue")
	return e
}

func TestTypeScriptClientAcceptsEveryResult(t *testing.T) {
	t.Parallel()
	local, remote := newOpenQuickstart(t), newOpenQuickstart(t)
	for _, args := range [][]string{{local.binary, local.dir}, {remote.startDaemon().url + "/mcp", remote.run("token", "create", "agent")}} {
		wantContains(t, outputOf(t, nodeCommand(t, "testdata/clients", "every_tool.js", args[0], args[1])), "every tool was called")
	}
}

func TestInspectorListsAndCallsTools(t *testing.T) {
	t.Parallel()
	e := newOpenQuickstart(t)
	inspect := func(args ...string) object {
		cmd := nodeCommand(t, "testdata/clients", slices.Concat([]string{"cli.js", "--cli", e.binary, "-C", e.dir, "mcp", "--method"}, args)...)
		// It looks for its package.json from the working directory.
		cmd.Dir = filepath.Join(cmd.Dir, "node_modules/@modelcontextprotocol/inspector-cli/build")
		return parseObject(t, []byte(outputOf(t, cmd)))
	}
	if tools := inspect("tools/list").list("tools"); len(tools) != 14 {
		t.Fatalf("%d tools are listed", len(tools))
	}
	plan := inspect("tools/call", "--tool-name", "plan", "--tool-arg", `only=["release"]`, "destroy=false")
	inspect("tools/call", "--tool-name", "apply-saved-plan", "--tool-arg", "plan_id="+plan.text("structuredContent.plan_id")).
		want(t, "structuredContent.status", "applied", "structuredContent.added", "1")
}

func TestEditorExampleValidatesPlansAndCancels(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	e.run("apply", "--auto-approve")
	wantContains(t, outputOf(t, nodeCommand(t, "../../examples/editor", "editor.js", e.dir, e.binary)),
		"valid: false", "main.cue:16:", "did you mean path?", "progress: config refresh", "config: update", "is needs_approval", "cancelled: -32800 interrupted")
	if e.read("main.cue") != quickstart(t)["main.cue"] {
		t.Error("an unsaved buffer was written")
	}
}

func TestAgentExampleTellsTheWholeStory(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "go", "run", "./examples/agent", "-plangate", enginetest.Binary(t))
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), "PLANGATE_STATE="+filepath.Join(os.DevNull, "not-for-the-example"))
	wantContains(t, outputOf(t, cmd), "config: create", "approval_required", "applied, 2 added", "port = 8080", "config drifted", "Done.")
}
