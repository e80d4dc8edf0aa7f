//go:build linux

package main_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

func proposedFile(name, content string) string {
	return fmt.Sprintf("package estate\n%s: $builtin.#Resource.builtin_file & {path: \"%[1]s.out\", content: %q}\n",
		name, content)
}

func TestProposalIsWrittenWhenItsPlanIsAdmitted(t *testing.T) {
	t.Parallel()
	e := newEstate(t, map[string]string{
		"main.cue": builtinRoot,
		"a.cue":    proposedFile("a", "one"),
		"old.cue":  proposedFile("old", "x"),
	})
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
		if e.exists("b.cue") || !e.exists("old.cue") || strings.Contains(e.read("a.cue"), "two") ||
			e.read("a.out") != "one" {
			t.Fatal("a part of the proposal reached the root")
		}
	}

	client.fails("forbidden", "plan", object{"files": files, "only": []string{"a", "old"}})
	client.fails("approval_required", "apply-saved-plan",
		object{"plan_id": client.ok("plan", object{"files": files})["plan_id"]})
	plan := propose()
	client.fails("forbidden", "apply-saved-plan", object{"plan_id": plan["plan_id"], "only": []string{"b"}})
	e.edit("a.cue", "one", "uno")
	wantContains(t, client.fails("stale_plan", "apply-saved-plan", plan).text("message"), "a.cue")
	untouched()

	const remark = "// A colleague's remark.\n"
	e.write("a.cue", proposedFile("a", "one")+remark)
	client.ok("apply-saved-plan", propose()).want(t, "status", "applied")
	if e.read("a.cue") != text+remark || e.exists("old.cue") || e.read("b.out") != "new" {
		t.Fatal("the root is not as proposed")
	}
	client.ok("plan", object{}).want(t, "status", "empty")
}

func TestProposalAndSourceStayInsideTheSpecification(t *testing.T) {
	t.Parallel()
	e := newEstate(t, map[string]string{
		"main.cue":          builtinRoot,
		"policy/server.cue": "auto_approve: true",
		"rules.cue":         "summary: destroy: 0",
	})
	client := e.startMCP("--policy", "policy/server.cue", "--policy", "rules.cue")
	for _, path := range []string{
		"../x.cue",
		filepath.Join(e.dir, "x.cue"),
		"cue.mod/module.cue",
		".plangate/x.cue",
		"run.sh",
		"policy/server.cue",
		"rules.cue",
	} {
		for _, tool := range []string{"validate", "plan"} {
			client.fails("invalid_argument", tool, object{"files": object{path: "package estate\n"}})
		}
		client.call("source", object{"path": path}).want(t, "kind", "error")
	}
	if listed := client.ok("source", object{}).list("files"); len(listed) != 1 {
		t.Fatalf("source lists %v", listed)
	}
	client.fails("forbidden", "plan",
		object{"files": object{"x.cue": "package estate\n$settings: state: path: \"elsewhere\""}})

	// A managed file is written by the provider, and must not reach what a proposal may not.
	for _, path := range []string{"policy/server.cue", ".plangate/x"} {
		id := client.call("plan", object{"files": object{"x.cue": fmt.Sprintf(
			"package estate\n"+
				"x: $builtin.#Resource.builtin_file & {path: %q, content: \"permit: outside_root: true\", "+
				"$import: %[1]q}", path)}})["plan_id"]
		if id != nil {
			client.call("apply-saved-plan", object{"plan_id": id}).want(t, "kind", "error")
		}
	}
}

func TestProposalCannotRedirectCredentials(t *testing.T) {
	t.Parallel()
	const things = "import \"pravo.dev/pravo\"\n_label: \"one\"\n$test: label: _label\n" +
		"key: pravo.#SecretEnv & {name: \"CLOUD_KEY\"}\n$test: token: key.value\n" +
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
		{
			object{
				"main.cue": e.read("main.cue") + fmt.Sprintf("$second: test.#Provider & {$path: %q, token: key.value}",
					enginetest.TestProvider(t)),
			},
			"provider_config: true",
		},
		{reading("Env", "OTHER"), `env: ["OTHER"]`},
		{reading("SecretEnv", "OTHER"), `env: ["OTHER"]`},
		{reading("Env", "CLOUD_KEY"), `env: ["CLOUD_KEY"]`},
	} {
		t.Log(c.files)
		e.setPolicy("permit: provider_paths: true")
		wantContains(t, client.fails("forbidden", "plan", object{"files": c.files}).text("next"), c.permit)
		client.fails("forbidden", "why", object{"addrs": []string{"web"}, "files": c.files})
		e.setPolicy("permit: provider_paths: true\npermit: " + c.permit)
		plan := object{"plan_id": client.ok("plan", object{"files": c.files})["plan_id"]}

		e.setPolicy("permit: provider_paths: true\nauto_approve: true")
		wantContains(t, client.fails("forbidden", "apply-saved-plan", plan).text("next"), c.permit)
	}
	if e.exists("x.cue") || e.ledger("create") > 0 {
		t.Fatal("a proposal ran after its permit was withdrawn")
	}
	e.setPolicy("permit: {provider_paths: true, env: [\"OTHER\"]}\nauto_approve: true")
	plan := object{"plan_id": client.ok("plan", object{"files": reading("SecretEnv", "OTHER")})["plan_id"]}
	client.ok("apply-saved-plan", plan).want(t, "status", "applied")
}
