package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

// trustAgents stores a policy under which an agent's plans run unattended, with any further rules.
func (e *estate) trustAgents(rules string) {
	e.t.Helper()
	e.write("trust.policy", "auto_approve: true\n"+rules)
	_, err := e.SetPolicy(e.t.Context(), operator, filepath.Join(e.dir, "trust.policy"))
	e.must(err)
}

// expectHeld checks that an agent's plan needs approval for the reason, and is refused without it.
func (e *estate) expectHeld(request engine.PlanRequest, reason string) *engine.Document {
	e.t.Helper()
	doc, err := e.Plan(e.t.Context(), agent, request)
	e.must(err)
	if doc.Status != engine.StatusNeedsApproval || !strings.Contains(strings.Join(doc.Verdict.Reasons, "\n"), reason) {
		e.t.Fatalf("the plan is %s because of %q, want it held for %q", doc.Status, doc.Verdict.Reasons, reason)
	}
	_, err = e.Apply(e.t.Context(), agent, engine.ApplyRequest{PlanID: doc.PlanID})
	expectError(e.t, err, engine.ApprovalRequired)
	return doc
}

// expectUnattended checks that an agent's plan has those changes and runs without approval.
func (e *estate) expectUnattended(request engine.PlanRequest, want ...string) {
	e.t.Helper()
	doc, err := e.Plan(e.t.Context(), agent, request)
	e.must(err)
	expectFates(e.t, doc, want...)
	_, err = e.Apply(e.t.Context(), agent, engine.ApplyRequest{PlanID: doc.PlanID})
	e.must(err)
}

const appRoles = "SELECT count(*) FROM pg_roles WHERE rolname = 'app'"

func TestTwoRecordsOfOneRole(t *testing.T) {
	t.Parallel()
	const role = `: $postgresql.#Resource.postgresql_role & {name: "app", %s}` + "\n"
	old, imported := "old"+fmt.Sprintf(role, ""), "new"+fmt.Sprintf(role, `$import: "app"`)
	d := newDatabase(t)
	d.trustAgents("")
	d.source(old)
	d.expectUnattended(engine.PlanRequest{}, "create old")

	d.source(imported)
	for _, only := range [][]string{nil, {"new"}} {
		_, err := d.tryPlan(engine.PlanRequest{Only: only})
		expectError(t, err, engine.InvalidSpec, `$from: "old"`)
	}
	expectFates(t, d.plan(engine.PlanRequest{Forget: []string{"old"}}), "forget old", "import new")
	d.source("new" + fmt.Sprintf(role, `$import: "app", $from: "old"`))
	expectFates(t, d.plan(engine.PlanRequest{}), "move new from old")

	d.source(old + "copy" + fmt.Sprintf(role, ""))
	copied := d.expectHeld(engine.PlanRequest{}, "same file or id as old")
	expectWarning(t, copied.Warnings, "copy: it names the same id as old")
	d.source(old + imported)
	doc := d.expectHeld(engine.PlanRequest{}, "new: acts on the same file or id as old")
	if result := d.apply(doc); doc.Summary.Import != 1 || result.Imported != 1 {
		t.Errorf("the summary is %+v, and the result %+v", doc.Summary, result)
	}
	d.source(imported)
	expectWarning(t, d.expectHeld(engine.PlanRequest{}, "old: acts on").Warnings, "which deleting it would destroy")
	d.expectRow(appRoles, "1")
}

func TestImportUnderAnotherTypeDoesNotLoseTheObject(t *testing.T) {
	t.Parallel()
	const builtin = `: $builtin.#Resource.builtin_file & {path: "f.txt", content: "x", $import: "f.txt"}`
	const local = `old: $local.#Resource.local_file & {filename: "f.txt", content: "x", %s}`
	e := newEstate(t, []string{"local", "builtin"}, fmt.Sprintf(local, ""))
	e.trustAgents("")
	e.expectUnattended(engine.PlanRequest{}, "create old")
	e.source("new" + builtin)
	expectWarning(t, e.expectHeld(engine.PlanRequest{}, "new: acts on").Warnings, "which is to be deleted")
	e.apply(expectFates(t, e.plan(engine.PlanRequest{Forget: []string{"old"}}), "forget old", "import new"))

	e.source(`new: $builtin.#Resource.builtin_value & {$import: "f.txt"}`)
	_, err := e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "$import names its own object", "a plan that forgets new")
	e.read("f.txt")
}

func TestRoleThatIsHandedToAnotherServer(t *testing.T) {
	t.Parallel()
	const (
		header = `import pg "pravo.dev/providers/hashicorp/postgresql"
_login: {host: "127.0.0.1", username: "postgres", password: "any", sslmode: "disable"}
$one: pg.#Provider & _login & {port: %d}
$two: pg.#Provider & _login & {port: %d}
`
		role = `app: %s.#Resource.postgresql_role & {name: "app", %s}` + "\n"
	)
	d := newDatabase(t)
	d.trustAgents("")
	one, two := d.server.Port, enginetest.Postgres(t).Port
	declare := func(first int, resources string) { d.source(fmt.Sprintf(header, first, two) + resources) }
	declare(one, fmt.Sprintf(role, "$one", ""))
	d.expectUnattended(engine.PlanRequest{}, "create app")

	for _, edit := range []struct {
		port              int
		resources, change string
	}{
		{one, fmt.Sprintf(role, "$two", ""), "create app"},
		{two, fmt.Sprintf(role, "$one", ""), "create app"},
		{two, "", "delete app"},
	} {
		declare(edit.port, edit.resources)
		for range 2 { // Looking once must not make the next plan harmless.
			doc := expectFates(t, d.expectHeld(engine.PlanRequest{}, "may leave behind"), edit.change)
			expectWarning(t, doc.Warnings, `the postgresql_role "app" that was made through $one is not found`)
		}
	}
	declare(one, fmt.Sprintf(role, "$two", ""))
	d.expectHeld(engine.PlanRequest{Refresh: "false"}, "may leave behind")
	declare(one, fmt.Sprintf(role, "$two", "$lifecycle: prevent_destroy: true"))
	_, err := d.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.Forbidden, "app has prevent_destroy set", "leave its object behind")

	// A role that someone dropped is left nowhere.
	declare(one, fmt.Sprintf(role, "$one", ""))
	d.expect() // Those plans read another server, and left no mark.
	d.exec("DROP ROLE app")
	d.expectUnattended(engine.PlanRequest{Refresh: "all"}, "create app")
	d.expectRow(appRoles, "1")
	d.exec("DROP ROLE app")
	d.expectDrifted("app")
	declare(one, fmt.Sprintf(role, "$two", ""))
	d.expectUnattended(engine.PlanRequest{}, "create app")
}

func TestProviderThatIsSpeltAnewChangesNothing(t *testing.T) {
	t.Parallel()
	const key = `key: $tls.#Resource.tls_private_key & {algorithm: "ED25519", %s}`
	e := newEstate(t, []string{"tls"}, fmt.Sprintf(key, ""))
	e.converge("create key")
	for _, source := range []string{
		"registry.opentofu.org/hashicorp/tls", "HashiCorp/tls", "registry.terraform.io/hashicorp/tls",
	} {
		e.write("providers.cue", fmt.Sprintf("import p \"pravo.dev/providers/%s\"\n$tls: p.#Provider", source))
		_, err := e.Init(t.Context(), operator, engine.InitRequest{})
		e.must(err)
		e.expect()
		expectChanges(t, e.plan(engine.PlanRequest{Full: true, Refresh: "all"}))
	}
	expectChanges(t, e.plan(engine.PlanRequest{Destroy: true}), "delete key")
	e.source("new" + fmt.Sprintf(key, `$from: "key"`))
	e.converge("move newkey")
}

func TestCopiedServiceDoesNotOverwriteALiveKey(t *testing.T) {
	t.Parallel()
	service := func(name, typ, filename string) string {
		return fmt.Sprintf(`%s: {
			key: $tls.#Resource.tls_private_key & {algorithm: "ED25519"}
			file: $local.#Resource.%s & {filename: %q, content: key.private_key_pem}
		}`+"\n", name, typ, filename)
	}
	web := service("web", "local_sensitive_file", "keys/web.pem")
	e := newEstate(t, []string{"tls", "local"}, web)
	e.trustAgents("")
	e.expectUnattended(engine.PlanRequest{}, "create web.key", "create web.file")
	live := e.read("keys/web.pem")

	spellings := []string{"keys/web.pem", "./keys/../keys/web.pem", filepath.Join(e.dir, "keys", "web.pem")}
	if os.Symlink("keys", filepath.Join(e.dir, "link")) == nil {
		spellings = append(spellings, "link/web.pem")
	}
	for _, filename := range spellings {
		e.source(web + service("api", "local_file", filename))
		doc := e.expectHeld(engine.PlanRequest{Only: []string{"api"}}, "the same file or id as web.file")
		expectWarning(t, doc.Warnings, "api.file: it names the same file as web.file")
	}
	e.source(web + service("api", "local_file", "new.pem") + service("db", "local_file", "new.pem"))
	e.expectHeld(engine.PlanRequest{}, "db.file: acts on the same file or id as api.file")
	if e.read("keys/web.pem") != live {
		t.Fatal("the live key was overwritten")
	}

	// The path is free when the first plan is made, and taken by the time it is applied.
	api := service("api", "local_file", "keys/api.pem")
	e.source(web + api + service("db", "local_file", "keys/api.pem"))
	late := e.plan(engine.PlanRequest{Only: []string{"db"}})
	e.expectUnattended(engine.PlanRequest{Only: []string{"api"}}, "create api.key", "create api.file")
	_, err := e.tryApply(late)
	expectError(t, err, engine.StalePlan, "api.file has taken the file that db.file names")

	e.source(web + service("api", "local_file", "keys/web.pem"))
	e.expectHeld(engine.PlanRequest{}, "api.file: acts on the same file or id as web.file")

	// A path that the same plan frees is free, but not for a part that leaves that out.
	e.source(service("web", "local_sensitive_file", "keys/api.pem") + service("api", "local_file", "keys/web.pem"))
	_, err = e.tryApply(e.plan(engine.PlanRequest{}), "api")
	expectError(t, err, engine.InvalidArgument, "also needs web.file")
	e.expectUnattended(engine.PlanRequest{}, "replace api.file", "replace web.file")
	if e.read("keys/api.pem") != live || e.read("keys/web.pem") != e.attribute("api.key", "private_key_pem") {
		t.Error("the files did not trade paths")
	}
}

func TestPlanIsStaleOnceItsArchiveIsRewritten(t *testing.T) {
	t.Parallel()
	const source = `zip: $archive.#Data.archive_file & {
	type: "zip", output_path: "code.zip", source_content: %q, source_content_filename: "main.py"
}
upload: $local.#Resource.local_file & {filename: "deployed.zip", source: zip.output_path}`
	e := newEstate(t, []string{"archive", "local"}, fmt.Sprintf(source, "approved"))
	first := e.expect("create upload")
	e.source(fmt.Sprintf(source, "unapproved"))
	e.expect("create upload")
	e.source(fmt.Sprintf(source, "approved"))
	_, err := e.tryApply(first)
	expectError(t, err, engine.StalePlan, `the file "code.zip" changed after upload was planned from it`)

	second := e.expect("create upload")
	e.must(os.Remove(filepath.Join(e.dir, "code.zip")))
	_, err = e.tryApply(second)
	expectError(t, err, engine.StalePlan, "is missing")

	// The archive is written anew after admission.
	meddler := operator
	meddler.Progress = func(event engine.Event) {
		if event.Kind == engine.EventApply {
			e.write("code.zip", "unapproved")
		}
	}
	_, err = e.Apply(t.Context(), meddler, engine.ApplyRequest{PlanID: e.expect("create upload").PlanID})
	expectError(t, err, engine.ProviderError, "upload was not applied", "changed after")

	// A later plan that writes the same bytes stales nothing.
	third := e.expect("create upload")
	e.expect("create upload")
	if e.apply(third); e.read("deployed.zip") != e.read("code.zip") {
		t.Error("the archive was not copied")
	}
}

func TestPlanIsStaleOnceAFileThatItCopiesHasChanged(t *testing.T) {
	t.Parallel()
	const copied = `copy: $local.#Resource.local_file & {filename: "out.txt", source: %s}` + "\n"
	e := newEstate(t, []string{"local"}, "")
	for _, source := range []string{
		fmt.Sprintf(copied, `"in.txt"`),
		fmt.Sprintf(copied, "read.filename") + `read: $local.#Data.local_file & {filename: "in.txt"}`,
	} {
		e.source(source)
		e.write("in.txt", "reviewed")
		doc := e.expect("create copy")
		e.write("in.txt", "edited")
		_, err := e.tryApply(doc)
		expectError(t, err, engine.StalePlan, `"in.txt" changed`)
	}

	// A file that the plan itself writes is meant to change.
	e.source(fmt.Sprintf(copied, "made.filename") +
		`made: $local.#Resource.local_file & {filename: "in.txt", content: "new"}`)
	if e.converge("create made", "create copy"); e.read("out.txt") != "new" {
		t.Errorf("the copy holds %q", e.read("out.txt"))
	}
}

func TestCheckoutThatNeverReceivedAProposalCannotUndoItUnattended(t *testing.T) {
	t.Parallel()
	server := enginetest.Postgres(t)
	shared := func(o *engine.Options) { o.State = server.URL }
	value := func(input string) string { return fmt.Sprintf("package estate\nv: %s & {input: %q}\n", aValue, input) }
	proposing := func(path string, text *string) engine.PlanRequest {
		return engine.PlanRequest{Inputs: engine.Inputs{Files: map[string]*string{path: text}}}
	}
	const never = "this checkout of the source never received"
	db := "package estate\ndb: " + anID + "\n"
	here := newEstate(t, []string{"builtin"}, value("1"), shared)
	there := newEstate(t, []string{"builtin"}, value("1"), shared)
	here.trustAgents("")
	here.expectUnattended(engine.PlanRequest{}, "create v")

	here.expectUnattended(proposing("db.cue", &db), "create db")
	expectFates(t, there.expectHeld(engine.PlanRequest{}, "db: undoes a proposal that "+never), "delete db")
	there.expectHeld(proposing("other.cue", new("package estate\nother: "+anID)), never)

	// The checkout that has the declaration may remove it, on disk or by proposal.
	here.must(os.Remove(filepath.Join(here.dir, "db.cue")))
	here.Engine = here.open()
	here.expectUnattended(engine.PlanRequest{}, "delete db")
	here.expectUnattended(proposing("db.cue", &db), "create db")
	there.write("db.cue", db)
	there.expectUnattended(proposing("db.cue", nil), "delete db")

	// So may one that was seen to have it. That says nothing of the next proposal for the same address.
	here.must(os.Remove(filepath.Join(here.dir, "db.cue")))
	here.expectUnattended(proposing("db.cue", &db), "create db")
	there.write("db.cue", db)
	there.expect()
	there.write("db.cue", "")
	there.expectUnattended(engine.PlanRequest{}, "delete db")
	here.must(os.Remove(filepath.Join(here.dir, "db.cue")))
	here.expectUnattended(proposing("db.cue", &db), "create db")
	there.expectHeld(engine.PlanRequest{}, never)

	there.write("db.cue", db)
	here.expectUnattended(proposing("main.cue", new(value("2"))), "update v")
	expectFates(t, there.expectHeld(engine.PlanRequest{}, never), "update v")

	// The proposal's own apply fails, and a plan without files finishes its work.
	here.write("f.txt", "in the way")
	file := "package estate\n" + `f: $builtin.#Resource.builtin_file & {path: "f.txt", content: "x"}`
	doc, err := here.Plan(t.Context(), agent, proposing("f.cue", &file))
	here.must(err)
	_, err = here.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: doc.PlanID})
	expectError(t, err, engine.ProviderError)
	here.must(os.Remove(filepath.Join(here.dir, "f.txt")))
	here.expectUnattended(engine.PlanRequest{}, "create f")
	there.expectHeld(engine.PlanRequest{Only: []string{"f"}, Refresh: "false"}, "f: undoes a proposal")
}
