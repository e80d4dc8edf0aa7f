//go:build linux

package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

const localRoot = `package estate

import "pravo.dev/providers/hashicorp/local"

$local: local.#Provider
`

func TestPlanningThroughAToolRunsNoCommandAndReadsNothingOutside(t *testing.T) {
	t.Parallel()
	outside := newEstate(t, map[string]string{"main.cue": builtinRoot, "private.txt": "not for agents"})
	private := filepath.Join(outside.dir, "private.txt")
	e := newEstate(t, map[string]string{"main.cue": localRoot, "notes.txt": "for anyone", "where.txt": private},
		"PLANGATE_PLUGIN_DIR="+enginetest.PluginDir(t))
	check(t, os.Symlink(outside.dir, filepath.Join(e.dir, "link")))
	database, _ := filepath.Glob(filepath.Join(e.dir, ".plangate", "*.db"))
	client := e.startMCP()
	read := func(name string) string { return `x: $local.#Data.local_file & {filename: ` + name + `}` }
	const command = `x: $local.#Data.local_command & {command: "touch", arguments: ["ran"]}`
	const outsideRoot = "outside_root: true"

	for _, c := range []struct{ declaration, permit string }{
		{command, `types: ["local_command"]`},
		{read(fmt.Sprintf("%q", private)), outsideRoot},
		{read(fmt.Sprintf(`"../%s/private.txt"`, filepath.Base(outside.dir))), outsideRoot},
		{read(`"link/private.txt"`), outsideRoot},
		{`where: $local.#Data.local_file & {filename: "where.txt"}` + "\n" + read("where.content"), outsideRoot},
		{
			fmt.Sprintf("import \"pravo.dev/pravo\"\nx: pravo.#RemoteOutputs & {state: path: %q}",
				filepath.Join(outside.dir, ".plangate")),
			outsideRoot,
		},
		{read(fmt.Sprintf("%q", database[0])), ""},
	} {
		t.Log(c.declaration)
		text := "package estate\n" + c.declaration
		e.setPolicy("auto_approve: true")
		client.fails("forbidden", "plan", object{"files": object{"x.cue": text}})
		e.write("x.cue", text)
		client.fails("forbidden", "why", object{"addrs": []string{"x"}})
		client.fails("forbidden", "drift", object{})
		refusal := client.fails("forbidden", "plan", object{})
		if e.exists("ran") || strings.Contains(refusal.String(), "not for agents") {
			t.Fatal("it ran before it was refused")
		}
		if c.permit == "" {
			e.setPolicy("permit: " + outsideRoot)
			client.fails("forbidden", "plan", object{})
		} else {
			wantContains(t, refusal.text("next"), c.permit)
			e.setPolicy("permit: " + c.permit)
			client.ok("plan", object{})
		}
		if c.declaration == command {
			e.remove("ran")
		}
		e.remove("x.cue")
	}

	e.run("policy", "unset")
	client.ok("plan", object{"files": object{"x.cue": "package estate\n" + read(`"notes.txt"`)}})
	e.write("x.cue", "package estate\n"+command)
	e.run("plan")
	if !e.exists("ran") {
		t.Fatal("the command line met a limit that is only for tools")
	}
}

func TestToolRunsNoLocalProgramAsAProvider(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, `web: $test.#Resource.test_thing & {name: "web"}`)
	e.setPolicy("auto_approve: true")
	client := e.startMCP()
	client.fails("forbidden", "plan", object{})
	if e.ledger("configure") != 0 {
		t.Fatal("the provider was configured before it was refused")
	}
	e.setPolicy("auto_approve: true\npermit: provider_paths: true")
	plan := object{"plan_id": client.ok("plan", object{})["plan_id"]}
	client.ok("apply-saved-plan", plan).want(t, "added", "1")
}
