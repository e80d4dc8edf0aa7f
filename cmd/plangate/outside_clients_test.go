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
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	return cmd
}

func TestTypeScriptClientAcceptsEveryResult(t *testing.T) {
	t.Parallel()
	local := newOpenQuickstart(t)
	remote := newOpenQuickstart(t)
	for _, args := range [][]string{
		{local.binary, local.dir}, {remote.startDaemon().url + "/mcp", remote.run("token", "create", "agent")},
	} {
		wantContains(t, outputOf(t, nodeCommand(t, "testdata/clients", "every_tool.js", args[0], args[1])),
			"every tool was called")
	}
}

func TestInspectorListsAndCallsTools(t *testing.T) {
	t.Parallel()
	e := newOpenQuickstart(t)
	inspect := func(args ...string) object {
		cmd := nodeCommand(t, "testdata/clients",
			slices.Concat([]string{"cli.js", "--cli", e.binary, "-C", e.dir, "mcp", "--method"}, args)...)
		// It looks for its package.json from the working directory.
		cmd.Dir = filepath.Join(cmd.Dir, "node_modules/@modelcontextprotocol/inspector-cli/build")
		return parseObject(t, []byte(outputOf(t, cmd)))
	}
	if tools := inspect("tools/list").list("tools"); len(tools) != 15 {
		t.Fatalf("%d tools are listed", len(tools))
	}
	plan := inspect("tools/call", "--tool-name", "plan", "--tool-arg", `only=["release"]`, "destroy=false")
	inspect("tools/call", "--tool-name", "apply-saved-plan", "--tool-arg",
		"plan_id="+plan.text("structuredContent.plan_id")).
		want(t, "structuredContent.status", "applied", "structuredContent.added", "1")
}
