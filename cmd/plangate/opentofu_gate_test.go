//go:build linux

package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

const builtinRootInHCL = `terraform {
  required_providers {
    builtin = { source = "plangate/builtin" }
  }
}
`

// mirrorWithTestProvider returns the variable that names a mirror of the real providers and plangate/test.
func mirrorWithTestProvider(t *testing.T) string {
	mirror := t.TempDir()
	const real = "registry.terraform.io"
	check(t, os.Symlink(filepath.Join(enginetest.PluginDir(t), real), filepath.Join(mirror, real)))
	dir := filepath.Join(mirror, "registry.opentofu.org/plangate/test/1.0.0", runtime.GOOS+"_"+runtime.GOARCH)
	check(t, os.MkdirAll(dir, 0o700))
	check(t, os.Symlink(enginetest.TestProvider(t), filepath.Join(dir, "terraform-provider-test")))
	return "PLANGATE_PLUGIN_DIR=" + mirror
}

func dataWith(input string) string {
	return fmt.Sprintf("resource \"terraform_data\" \"x\" {\n  input = %s\n}\n", input)
}

func proposing(text string) object { return object{"files": object{"x.tf": text}} }

func TestAToolCallReadsNoFileThatItShouldNot(t *testing.T) {
	t.Parallel()
	const hidden = "not-for-agents"
	outside := t.TempDir()
	for _, name := range []string{"private.txt", "other.tfstate", "main.tf"} {
		check(t, os.WriteFile(filepath.Join(outside, name), []byte("# "+hidden+"\n"), 0o600))
	}
	e := newEstate(t, map[string]string{
		"main.tf": `variable "word" { sensitive = true }` + "\n" + `provider "local" {}`, "notes.txt": "for anyone",
		"terraform.tfvars": `word = "` + hidden + `"`, "given.txt": "# " + hidden, "old/terraform.tfstate": hidden,
		"renamed.json": `{"terraform_version": "1.9.0", "lineage": "` + hidden + `"}`, ".git/config": hidden,
		"nested.tftpl": `${file("terraform.tfvars")}`, "where.txt": "terraform.tfvars",
	}, "PLANGATE_PLUGIN_DIR="+enginetest.PluginDir(t))
	check(t, os.Symlink(outside, filepath.Join(e.dir, "link")))
	check(t, os.Symlink("terraform.tfvars", filepath.Join(e.dir, "alias.txt")))
	client := e.startMCP("-var-file", "given.txt")
	refused := func(text string, tools ...string) (next string) {
		t.Helper()
		t.Log(text)
		for _, tool := range tools {
			refusal := client.fails("forbidden", tool, proposing(text))
			if strings.Contains(refusal.String(), hidden) {
				t.Fatalf("the refusal tells: %s", refusal)
			}
			next = refusal.text("next")
		}
		return next
	}
	const readsWhere = "data \"local_file\" \"where\" {\n  filename = \"where.txt\"\n}\n"

	beyond := []string{
		dataWith(fmt.Sprintf("file(%q)", outside+"/private.txt")),
		dataWith(`try(file("link/private.txt"), "")`),
		dataWith(fmt.Sprintf(`filemd5("${path.module}/../%s/private.txt")`, filepath.Base(outside))),
		dataWith(`fileset("..", "*")`),
		dataWith(`fileexists("~/${var.word}")`),
		fmt.Sprintf(`module "m" { source = "../%s" }`, filepath.Base(outside)),
	}
	for _, text := range beyond {
		wantContains(t, refused(text, "validate", "plan"), "outside_root: true")
	}
	e.setPolicy("permit: outside_root: true")
	for _, text := range beyond {
		client.ok("plan", proposing(text))
	}

	for _, name := range []string{
		"terraform.tfvars", "given.txt", "alias.txt", "old/terraform.tfstate", "link/other.tfstate", "renamed.json",
		".terraform.lock.hcl", "plangate.lock.json", ".plangate/state.db", ".git/config",
	} {
		refused(dataWith(fmt.Sprintf("filebase64(%q)", name)), "validate", "plan")
	}
	refused(dataWith(`templatefile("nested.tftpl", {})`), "validate", "plan")
	refused(readsWhere+dataWith("file(data.local_file.where.content)"), "plan")
	for _, name := range []string{"terraform.tfvars", "given.txt", "alias.txt", "old/terraform.tfstate"} {
		refused(strings.Replace(readsWhere, "where.txt", name, 1), "plan")
	}
	refused("data \"terraform_remote_state\" \"x\" {\n  backend = \"local\"\n}", "plan")
	client.ok("plan", proposing(dataWith(`file("notes.txt")`))).want(t, "changes.0.after.input", "for anyone")

	// The root's own source meets the limits too, and again when its plan is applied.
	e.write("x.tf", beyond[0])
	plan := object{"plan_id": client.ok("plan", object{})["plan_id"]}
	e.setPolicy("auto_approve: true")
	client.fails("forbidden", "apply-saved-plan", plan)
	wantContains(t, client.fails("forbidden", "why", object{"addrs": "terraform_data.x"}).text("message"), "x.tf:2")
	wantContains(t, e.run("plan"), hidden)
	e.remove("x.tf")
	client.ok("plan", object{}).want(t, "status", "empty")
}

func TestProposalsAndManagedFilesStayInsideAnOpenTofuRoot(t *testing.T) {
	t.Parallel()
	e := newEstate(t, map[string]string{
		"main.tf": builtinRootInHCL + `module "a" { source = "./a" }`, "a/main.tf": "", "other/main.tf": "",
		"terraform.tfvars": "", "notes.txt": "",
	})
	e.setPolicy("auto_approve: true")
	client := e.startMCP()
	for _, path := range []string{
		"../x.tf", "terraform.tfvars", "x.auto.tfvars.json", ".terraform/modules/m/main.tf", ".terraform.lock.hcl",
		"terraform.tfstate", "other/main.tf", "x.cue",
	} {
		client.fails("invalid_argument", "plan", object{"files": object{path: "# new\n"}})
		client.call("source", object{"path": path}).want(t, "kind", "error")
		client.call("plan", proposing(fmt.Sprintf(
			"resource \"builtin_file\" \"x\" {\n  path = %q\n  content = \"\"\n}\n", path))).want(t, "kind", "error")
	}
	client.ok("source", object{}).want(t, "files.0.path", "a/main.tf", "files.1.path", "main.tf", "files.2", "<nil>")
	client.fails("forbidden", "plan", proposing("terraform {\n  backend \"http\" {}\n}\n"))
	wantContains(t, client.fails("forbidden", "plan", proposing(`module "b" { source = "acme/b/aws" }`)).text("next"),
		"plangate init")

	files := object{"x.tf": `module "b" { source = "./b" }`, "b/main.tf": dataWith("1"), "a/main.tf": dataWith("2")}
	client.fails("forbidden", "plan", object{"files": files, "only": "module.b"})
	plan := client.ok("plan", object{"files": files}).want(t, "status", "ready")
	client.ok("apply-saved-plan", object{"plan_id": plan["plan_id"]}).want(t, "added", "2")
	client.ok("plan", object{}).want(t, "status", "empty")

	wantContains(t, client.session.InitializeResult().Instructions, "written in HCL", "the .tf files")
	guide := client.ok("schema", object{"type": "guide"}).text("guide")
	_, example, _ := strings.Cut(guide, "```hcl\n")
	example, _, _ = strings.Cut(example, "```")
	client.ok("plan", object{"files": object{"guide.tf": example}, "tags": object{"env": "prod"}}).
		want(t, "summary.add", "2")
}

func TestNeitherTagsNorFilesReachAProvidersConfiguration(t *testing.T) {
	t.Parallel()
	const provider = "provider \"test\" {\n  dir   = \"world\"\n  label = module.where.label\n}\n"
	e := newEstate(t, map[string]string{
		"main.tf": strings.ReplaceAll(builtinRootInHCL, "builtin", "test") +
			"variable \"label\" { default = \"one\" }\nvariable \"value\" {}\n" +
			"module \"where\" {\n  source = \"./where\"\n  given  = var.label\n}\n" +
			"resource \"test_thing\" \"web\" {\n  name  = \"web\"\n  value = var.value\n}\n",
		"provider.tf":   provider,
		"where/main.tf": "variable \"given\" {}\noutput \"label\" { value = var.given }\n",
	}, mirrorWithTestProvider(t))
	client := e.startMCP()
	tags := object{"value": "a"}
	withFile := func(name string, text any) object { return object{"files": object{name: text}, "tags": tags} }

	client.ok("plan", object{"tags": object{"value": "a", "label": "one"}})
	configured := e.ledger("configure")
	calls := []object{
		{"tags": object{"value": "a", "label": "two"}},
		withFile("provider.tf", strings.Replace(provider, "world", "elsewhere", 1)),
		withFile("provider.tf", nil),
		withFile("provider.tofu", `provider "test" {}`),
		withFile("override.tf", `provider "test" { label = "two" }`),
		withFile("override.tf", `variable "label" { default = "two" }`),
		withFile("where/main.tf", "variable \"given\" {}\noutput \"label\" { value = \"two\" }\n"),
		withFile("x.tf.json", `{"provider": {"test": {"alias": "second", "label": "two"}}}`),
	}
	for _, call := range calls {
		t.Log(call)
		wantContains(t, client.fails("forbidden", "plan", call).text("next"), "provider_config: true")
	}
	client.fails("forbidden", "drift", calls[0])
	if e.ledger("configure") != configured {
		t.Fatal("the provider was configured before it was refused")
	}
	e.setPolicy("permit: provider_config: true")
	plan := object{"plan_id": client.ok("plan", calls[0])["plan_id"]}
	e.setPolicy("auto_approve: true")
	client.fails("forbidden", "apply-saved-plan", plan)
	e.run("plan", "-var", "value=a", "-t", "label=two")
}

func TestAProposalLiftsNoSecretOfAnOpenTofuRoot(t *testing.T) {
	t.Parallel()
	const canary = "CanaryInAVariable"
	e := newEstate(t, map[string]string{
		"main.tf":          dataWith("var.word") + `output "shown" { value = nonsensitive(local.shown) }`,
		"word.tf":          `variable "word" { sensitive = true }`,
		"shown.tf":         `locals { shown = sensitive("public") }`,
		"terraform.tfvars": fmt.Sprintf("word = %q\nstray = %[1]q\n", canary),
		"copy.txt":         canary,
	}, "TF_VAR_unread="+canary)
	e.run("apply", "--auto-approve")
	e.setPolicy("auto_approve: true")
	client := e.startMCP()
	plan := func(name, text string) object {
		t.Helper()
		result := client.call("plan", object{"files": object{name: text}})
		if strings.Contains(strings.ToLower(result.String()), strings.ToLower(canary)) {
			t.Fatalf("%s tells: %s", text, result)
		}
		return result
	}
	resource := func(input string) string { return strings.Replace(dataWith(input), `"x"`, `"y"`, 1) }

	plan("x.tf", resource("terraform_data.x.input")).want(t, "status", "ready")
	held := plan("x.tf", resource("upper(nonsensitive(terraform_data.x.input))")).want(t, "status", "needs_approval")
	wantContains(t, held.text("verdict.reasons.0"), "nonsensitive (x.tf:1)")
	plan("x.tf", resource("tonumber(nonsensitive(var.word))")).want(t, "name", "invalid_spec")
	plan("shown.tf", "locals { shown = var.word }").want(t, "status", "needs_approval")
	plan("x.tf", `output "x" { value = nonsensitive(var.word) }`).want(t, "status", "needs_approval")
	plan("x.tf", resource(`file("copy.txt")`)).want(t, "name", "forbidden")
	for _, c := range []struct{ file, variable string }{{"word.tf", "word"}, {"x.tf", "stray"}, {"x.tf", "unread"}} {
		text := fmt.Sprintf("variable %q {}\n", c.variable) + resource("var."+c.variable)
		wantContains(t, plan(c.file, text).want(t, "name", "forbidden").text("next"), "TF_VAR_"+c.variable)
	}

	// An unused local value is harmless, until another edit hands it to nonsensitive.
	e.write("spare.tf", `locals { spare = sensitive("public") }`)
	harmless := plan("spare.tf", "locals { spare = terraform_data.x.input }\n"+resource("1")).want(t, "status", "ready")
	e.write("later.tf", "locals { later = nonsensitive(local.spare) }")
	client.fails("stale_plan", "apply-saved-plan", object{"plan_id": harmless["plan_id"]})

	client.ok("plan", object{"tags": object{"word": canary + "2"}}).want(t, "tags.word", "(sensitive)")
	e.run("plan", "-var", "word="+canary+"3", "--actor", "operator")
	if said := e.run("transcript", "show") + e.run("plans", "--all", "--json"); strings.Contains(said, canary) {
		t.Fatalf("a secret variable's value shows in: %s", said)
	}
}
