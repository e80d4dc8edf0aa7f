//go:build linux

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

const variableCanary = "canary-of-the-variable"

// sharedRoot is a root that plangate and another program, tofu or terraform, both run.
type sharedRoot struct {
	*estate
	program string
}

// newSharedRoot has the program apply the root in testdata/handover. plangate has not seen it yet.
func newSharedRoot(t *testing.T, program string, env ...string) *sharedRoot {
	e := &estate{t: t, binary: enginetest.Binary(t), dir: t.TempDir()}
	e.env = append(enginetest.TofuEnv(t), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(),
		"PLANGATE_HOME="+t.TempDir(), "PLANGATE_PLUGIN_DIR="+enginetest.PluginDir(t))
	e.env = append(e.env, env...)
	check(t, os.CopyFS(e.dir, os.DirFS("testdata/handover")))
	r := &sharedRoot{estate: e, program: enginetest.Program(t, program)}
	r.other("init")
	r.other("apply", "-auto-approve")
	return r
}

func (r *sharedRoot) otherCommand(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), r.program, args...)
	cmd.Dir = r.dir
	cmd.Env = r.env
	return cmd
}

// other runs the other program, which must exit with 0.
func (r *sharedRoot) other(args ...string) string {
	r.t.Helper()
	return outputOf(r.t, r.otherCommand(args...))
}

func withInput(cmd *exec.Cmd, input string) *exec.Cmd {
	cmd.Stdin = strings.NewReader(input)
	return cmd
}

func (r *sharedRoot) plan(args ...string) object {
	r.t.Helper()
	return parseObject(r.t, []byte(r.run(append([]string{"plan", "--json"}, args...)...)))
}

func (r *sharedRoot) wantNoSecretIn(text string) {
	r.t.Helper()
	for _, secret := range []string{variableCanary, r.run("output", "password", "--raw", "--show-sensitive")} {
		if at := strings.Index(text, secret); at >= 0 {
			r.t.Errorf("a secret is shown in: %s", text[max(0, at-200):at+len(secret)])
		}
	}
}

// editEveryWay makes a source whose plan creates, updates, replaces in both orders, deletes, moves and reads.
func (r *sharedRoot) editEveryWay() {
	r.edit("main.tf", `{ api = 2, "web.v2" = 1 }`, `{ api = 3, "a\"b" = 1 }`)
	r.edit("main.tf", "size = 1", "size = 2")
	r.edit("main.tf", "byte_length = 4", "byte_length = 5")
	r.edit("main.tf", `"random_id" "old"`, `"random_id" "new"`)
	r.write("moves.tf", "moved {\n  from = random_id.old\n  to   = random_id.new\n}\n")
}

func TestAnEstateOfOpenTofuMakesTheRoundTrip(t *testing.T) {
	t.Parallel()
	r := newSharedRoot(t, "tofu")
	wantContains(t, r.run("init"), "terraform.tfstate", "state import")
	wantExit(t, r.command("apply", "--auto-approve"), 1, "state import")
	agent := r.startMCP()
	agent.fails("state_missing", "plan", object{})
	r.roundTrip(agent.toolClient)
}

func TestAnEstateOfTerraformMakesTheRoundTripThroughAnEncryptedDatabase(t *testing.T) {
	t.Parallel()
	key := enginetest.NewAgeKey(t)
	database := enginetest.Postgres(t)
	r := newSharedRoot(t, "terraform", "PLANGATE_STATE="+database.URL, "PLANGATE_IDENTITY="+key.File)
	r.run("init", "--empty-state")
	r.run("state", "encrypt", "--recipient", key.Public)
	r.roundTrip(r.startMCP().toolClient)
	r.wantNoSecretIn(database.TableFiles(t))
}

func (r *sharedRoot) roundTrip(agent toolClient) {
	t := r.t
	original := r.read("terraform.tfstate")
	wantContains(t, outputOf(t, withInput(r.command("state", "import", "-"), r.other("state", "pull"))),
		"Imported 12 resources, 1 data source and 3 outputs")
	r.wantNoSecretIn(agent.ok("state", object{}).String() + r.run("output"))

	agent.ok("plan", object{}).want(t, "status", "empty", "stats.skipped", "0")
	r.plan().want(t, "status", "empty", "stats.reached", "0")
	r.plan("-full", "-refresh=all").want(t, "status", "empty")
	agent.ok("state", object{"addr": "random_password.database"}).want(t, "records.0.prevent_destroy", "true")
	r.wantNoSecretIn(agent.ok("state", object{}).String() + r.run("output"))

	r.editEveryWay()
	r.run("apply", "--auto-approve")
	r.plan("-full", "-refresh=all").want(t, "status", "empty")
	if r.read("terraform.tfstate") != original {
		t.Error("the imported file was written")
	}

	outputOf(t, withInput(r.otherCommand("state", "push", "-"), r.run("state", "export")))
	r.other("plan", "-detailed-exitcode")
	if doctor := r.run("doctor"); strings.Contains(doctor, "moved on") {
		t.Errorf("the doctor takes the export for another program's work:\n%s", doctor)
	}
	r.run("state", "export", "terraform.tfstate")
	r.other("plan", "-detailed-exitcode", "-refresh=false")

	r.edit("main.tf", "api = 3", "api = 1")
	r.other("apply", "-auto-approve")
	wantContains(t, r.run("doctor"), "terraform.tfstate has moved on")
	wantExit(t, r.command("state", "export", "terraform.tfstate"), 1, "has moved on")
	wantExit(t, r.command("state", "import", "terraform.tfstate"), 1, "--force")
	warned := r.run("state", "import", "terraform.tfstate", "--force")
	wantContains(t, warned, `module.service["api"].random_pet.worker[2]`)
	r.plan().want(t, "status", "empty")
}

func pagesEnv(t *testing.T) (root string, env []string) {
	root = t.TempDir()
	check(t, os.CopyFS(root, os.DirFS(filepath.Join(repository, "examples", "opentofu"))))
	programs := filepath.Dir(enginetest.Binary(t)) + ":" + filepath.Dir(enginetest.Program(t, "tofu"))
	return root, append(enginetest.TofuEnv(t), pathWith(programs), "PLANGATE_PLUGIN_DIR="+enginetest.PluginDir(t))
}

func TestCommandsOfTheOpenTofuExample(t *testing.T) {
	t.Parallel()
	root, env := pagesEnv(t)
	runPage(t, "examples/opentofu/README.md", root, env,
		"7 added", "port = 8080", "1 to add, 0 to change, 1 to destroy",
		`module.service["api"].local_file.config: replace`)
}
