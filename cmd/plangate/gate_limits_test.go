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
	e := newEstate(t, map[string]string{"main.cue": localRoot, "notes.txt": "for anyone", "where.txt": private}, "PLANGATE_PLUGIN_DIR="+enginetest.PluginDir(t))
	if err := os.Symlink(outside.dir, filepath.Join(e.dir, "link")); err != nil {
		t.Fatal(err)
	}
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
		{fmt.Sprintf("import \"pravo.dev/pravo\"\nx: pravo.#RemoteOutputs & {state: path: %q}", filepath.Join(outside.dir, ".plangate")), outsideRoot},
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
	if e.run("plan"); !e.exists("ran") {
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

func proposedFile(name, content string) string {
	return fmt.Sprintf("package estate\n%s: $builtin.#Resource.builtin_file & {path: \"%[1]s.out\", content: %q}\n", name, content)
}

func TestProposalIsWrittenWhenItsPlanIsAdmitted(t *testing.T) {
	t.Parallel()
	e := newEstate(t, map[string]string{"main.cue": builtinRoot, "a.cue": proposedFile("a", "one"), "old.cue": proposedFile("old", "x")})
	e.run("apply", "--auto-approve")
	client := e.startMCP()
	text := strings.Replace(client.ok("source", object{"path": "a.cue"}).text("text"), "one", "two", 1)
	files := object{"a.cue": text, "b.cue": proposedFile("b", "new"), "old.cue": nil}
	propose := func() object {
		id := client.ok("plan", object{"files": files}).text("plan_id")
		wantContains(t, e.run("approve", id, "--yes"), "a.cue", `content: "one"`, `content: "two"`, "b.cue", "old.cue")
		return object{"plan_id": id}
	}
	untouched := func() {
		t.Helper()
		if e.exists("b.cue") || !e.exists("old.cue") || strings.Contains(e.read("a.cue"), "two") || e.read("a.out") != "one" {
			t.Fatal("a part of the proposal reached the root")
		}
	}

	client.fails("forbidden", "plan", object{"files": files, "only": []string{"a", "old"}})
	client.fails("approval_required", "apply-saved-plan", object{"plan_id": client.ok("plan", object{"files": files})["plan_id"]})
	plan := propose()
	client.fails("forbidden", "apply-saved-plan", object{"plan_id": plan["plan_id"], "only": []string{"b"}})
	e.write("a.cue", e.read("a.cue")+"// A colleague's remark.\n")
	wantContains(t, client.fails("stale_plan", "apply-saved-plan", plan).text("message"), "a.cue")
	untouched()

	client.ok("apply-saved-plan", propose()).want(t, "status", "applied")
	if e.read("a.cue") != text || e.exists("old.cue") || e.read("b.out") != "new" {
		t.Fatal("the root is not as proposed")
	}
	client.ok("plan", object{}).want(t, "status", "empty")
}

func TestProposalAndSourceStayInsideTheSpecification(t *testing.T) {
	t.Parallel()
	e := newEstate(t, map[string]string{"main.cue": builtinRoot, "policy/server.cue": "auto_approve: true", "rules.cue": "summary: destroy: 0"})
	client := e.startMCP("--policy", "policy/server.cue", "--policy", "rules.cue")
	for _, path := range []string{"../x.cue", filepath.Join(e.dir, "x.cue"), "cue.mod/module.cue", ".plangate/x.cue", "run.sh", "policy/server.cue", "rules.cue"} {
		for _, tool := range []string{"validate", "plan"} {
			client.fails("invalid_argument", tool, object{"files": object{path: "package estate\n"}})
		}
		client.call("source", object{"path": path}).want(t, "kind", "error")
	}
	if listed := client.ok("source", object{}).list("files"); len(listed) != 1 {
		t.Fatalf("source lists %v", listed)
	}
	client.fails("forbidden", "plan", object{"files": object{"x.cue": "package estate\n$settings: state: path: \"elsewhere\""}})

	// A managed file is written by the provider, and must not reach what a proposal may not.
	for _, path := range []string{"policy/server.cue", ".plangate/x"} {
		id := client.call("plan", object{"files": object{"x.cue": fmt.Sprintf(
			"package estate\nx: $builtin.#Resource.builtin_file & {path: %q, content: \"permit: outside_root: true\", $import: %[1]q}", path)}})["plan_id"]
		if id != nil {
			client.call("apply-saved-plan", object{"plan_id": id}).want(t, "kind", "error")
		}
	}
}

func TestProposalCannotRedirectCredentials(t *testing.T) {
	t.Parallel()
	const things = "import \"pravo.dev/pravo\"\n_label: \"one\"\n$test: label: _label\nkey: pravo.#SecretEnv & {name: \"CLOUD_KEY\"}\n$test: token: key.value\n" +
		`web: $test.#Resource.test_thing & {name: "web"}`
	e := newThingEstate(t, things)
	e.env = append(e.env, "CLOUD_KEY=the-cloud-key", "OTHER=the-other-value")
	client := e.startMCP()
	reading := func(kind, name string) object {
		return object{"x.cue": fmt.Sprintf("package estate\nimport \"pravo.dev/pravo\"\nv: pravo.#%s & {name: %q}\n"+
			`x: $test.#Resource.test_thing & {name: "x", password: v.value}`, kind, name)}
	}
	for _, c := range []struct {
		files  object
		permit string
	}{
		{object{"x.cue": "package estate\n$test: faults: []"}, "provider_config: true"},
		{object{"things.cue": strings.Replace(e.read("things.cue"), `"one"`, `"two"`, 1)}, "provider_config: true"},
		{object{"main.cue": e.read("main.cue") + fmt.Sprintf("$second: test.#Provider & {$path: %q, token: key.value}", enginetest.TestProvider(t))}, "provider_config: true"},
		{reading("Env", "OTHER"), `env: ["OTHER"]`},
		{reading("SecretEnv", "OTHER"), `env: ["OTHER"]`},
		{reading("Env", "CLOUD_KEY"), `env: ["CLOUD_KEY"]`},
	} {
		t.Log(c.files)
		e.setPolicy("permit: provider_paths: true")
		wantContains(t, client.fails("forbidden", "plan", object{"files": c.files}).text("next"), c.permit)
		client.fails("forbidden", "why", object{"addrs": []string{"web"}, "files": c.files})
		e.setPolicy("permit: provider_paths: true\npermit: " + c.permit)
		client.ok("plan", object{"files": c.files})
	}
}
