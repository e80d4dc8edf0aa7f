//go:build linux

package main_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

func TestAnEditToAFileReachesItsReadersAndStalesTheirPlan(t *testing.T) {
	t.Parallel()
	e := newEstate(t, map[string]string{
		"main.tf": `
variable "name" { default = "a" }
module "m" { source = "./m" }
data "local_file" "where" { filename = "where.txt" }

resource "terraform_data" "computed" { input = file("${path.module}/${var.name}.json") }
resource "terraform_data" "chained" { input = file(file("pointer.txt")) }
resource "terraform_data" "late" { input = file(data.local_file.where.content) }
resource "terraform_data" "hashed" { input = filesha256("large.zip") }
resource "terraform_data" "optional" { input = fileexists("optional.txt") }
resource "terraform_data" "listed" {
  for_each = fileset("site", "**/*.html")
  input    = file("site/${each.key}")
}`,
		"m/main.tf": `resource "terraform_data" "t" { input = templatefile("${path.module}/t.tftpl", { n = 1 }) }`,
		"m/t.tftpl": "n=${n}", "a.json": "{}", "b.json": "never read", "pointer.txt": "target.txt", "target.txt": "1",
		"where.txt": "late.txt", "late.txt": "1", "site/index.html": "1", "large.zip": "only hashed",
	}, "PLANGATE_PLUGIN_DIR="+enginetest.PluginDir(t))
	e.setPolicy("auto_approve: true")
	client := e.startMCP()
	plan := func() object { return object{"plan_id": client.ok("plan", object{})["plan_id"]} }
	client.ok("apply-saved-plan", plan()).want(t, "added", "7")

	for _, c := range []struct{ file, reader string }{
		{"a.json", "terraform_data.computed"}, {"target.txt", "terraform_data.chained"},
		{"late.txt", "terraform_data.late"}, {"large.zip", "terraform_data.hashed"},
		{"optional.txt", "terraform_data.optional"}, {"m/t.tftpl", "module.m.terraform_data.t"},
		{"site/index.html", `terraform_data.listed["index.html"]`},
		{"site/a/b.html", `terraform_data.listed["a/b.html"]`},
	} {
		t.Log(c.file)
		client.ok("plan", object{}).want(t, "status", "empty")
		e.write(c.file, "reviewed")
		reviewed := client.ok("plan", object{}).want(t, "changes.0.addr", c.reader, "changes.1", "<nil>")
		if c.file != "optional.txt" {
			e.write(c.file, "swapped")
			client.fails("stale_plan", "apply-saved-plan", object{"plan_id": reviewed["plan_id"]})
			e.write(c.file, "reviewed")
			reviewed = plan()
		}
		e.run("apply", reviewed.text("plan_id"))
	}
	wantContains(t, e.run("plan"), "No changes")

	// A colleague's new reader of another file leaves a plan good.
	e.write("a.json", "mine")
	client.ok("why", object{"addrs": "terraform_data.computed"}).
		want(t, "answers.0.cause.0.file", "main.tf", "answers.0.cause.0.line", "6")
	mine := plan()
	e.write("colleague.tf", `resource "terraform_data" "theirs" { input = file("pointer2.txt") }`)
	e.write("pointer2.txt", "theirs")
	client.ok("apply-saved-plan", mine).want(t, "status", "applied")

	const large = 70 << 20
	check(t, os.Truncate(filepath.Join(e.dir, "large.zip"), 0))
	check(t, os.Truncate(filepath.Join(e.dir, "large.zip"), large))
	wantContains(t, e.run("plan", "--out", "saved.plan"), fmt.Sprintf("%x", sha256.Sum256(make([]byte, large))))
	if saved := e.read("saved.plan"); len(saved) > 1<<20 || strings.Contains(saved, "b.json") {
		t.Fatalf("the plan file has %d bytes, or a file that nothing reads", len(saved))
	}
	e.edit("main.tf", "filesha256", "filebase64")
	wantExit(t, e.command("plan"), 6, "larger than 64 MiB")
}

func TestAPlanKeepsNoEphemeralOrUnusedVariableOfTheEnvironment(t *testing.T) {
	t.Parallel()
	e := newEstate(t, map[string]string{
		"main.tf": hclBlock(`variable "token"`, `ephemeral = true; default = "none"`) + dataWith("1"),
	}, "TF_VAR_another=CanaryOfAnotherRoot", "TF_VAR_token=CanaryForOneRun")
	e.run("plan", "--out", "saved.plan")
	if strings.Contains(e.read("saved.plan"), "Canary") {
		t.Fatal("the plan file holds a variable that it should not")
	}
	unset := e.command("apply", "saved.plan")
	unset.Env = e.env[:len(e.env)-1]
	wantExit(t, unset, 1, "TF_VAR_token")
	e.run("apply", "saved.plan")
}

func TestNeitherAPlanFileNorTheLogKeepsAVariableOfTheCommandLine(t *testing.T) {
	t.Parallel()
	e := newEstate(t, map[string]string{
		"main.tf": hclBlock(`variable "token"`, `ephemeral = true`) +
			hclBlock(`variable "size"`, "") + dataWith("var.size"),
		"given.tfvars": "size = 1\ntoken = \"CanaryOfAFile\"\n",
	})
	e.run("plan", "--out", "saved.plan", "-var-file", "given.tfvars", "-var", "token=CanaryOfAFlag")
	if strings.Contains(e.read("saved.plan"), "Canary") {
		t.Fatal("the plan file holds the ephemeral variable")
	}
	wantExit(t, e.command("apply", "saved.plan"), 1, "var.token is ephemeral")
	wantExit(t, e.command("apply", "saved.plan", "-var", "token=x", "-var", "size=2"), 1, "-var size cannot change")
	e.run("apply", "saved.plan", "-var-file", "given.tfvars")

	e.run("apply", "-auto-approve", "-var=size=2", "-t", "token=Canary", "-t=token=Canary", "--tag", "token=Canary")
	log := e.run("state", "log")
	wantContains(t, log, "--var=size=VALUE -t token=VALUE -t=token=VALUE --tag token=VALUE")
	if strings.Contains(log+e.read(".plangate/state.db"), "Canary") {
		t.Errorf("the state holds the ephemeral variable; its log is:\n%s", log)
	}
}
