package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

const importPostgreSQL = "import pg \"pravo.dev/providers/hashicorp/postgresql\"\n"

func postgreSQLInstance(name string, server *enginetest.Server, more string) string {
	const format = `%s: pg.#Provider & {host: "127.0.0.1", port: %d, username: "postgres", sslmode: "disable", %s}`
	return fmt.Sprintf(format, name, server.Port, more) + "\n"
}

func TestWhatStoodOnAReplacedDatabaseIsReadAgain(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.source(importPostgreSQL + postgreSQLInstance("$inside", d.server, "database: db.name") + `
db: $postgresql.#Resource.postgresql_database & {name: "shop"}
reads: $postgresql.#Resource.postgresql_schema & {name: "reads", database: db.name}
ordered: $postgresql.#Resource.postgresql_schema & {name: "ordered", database: "shop", $depends_on: [db]}
provided: $inside.#Resource.postgresql_schema & {name: "provided"}
unknown: $postgresql.#Resource.postgresql_schema & {name: "late", database: db.name, $depends_on: [reads]}
survivor: $postgresql.#Resource.postgresql_role & {name: "survivor", $depends_on: [db]}`)
	d.apply(d.plan(engine.PlanRequest{}))

	result := d.apply(d.plan(engine.PlanRequest{Replace: []string{"db"}}))

	expectWarning(t, result.Warnings, "ordered, provided, reads, unknown: its object is gone after this apply")
	doc := d.expectNothingHidden()
	expectChanges(t, doc, "create ordered", "create provided", "create reads", "create unknown")
	d.apply(doc)
	d.survey()
}

func TestProtectedSchemasOfAReplacedDatabaseAreWarnedOf(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.source(importPostgreSQL + postgreSQLInstance("$inside", d.server, "database: db.name") + `
_kept: {$lifecycle: prevent_destroy: true}
db: $postgresql.#Resource.postgresql_database & {name: "shop"}
reads: $postgresql.#Resource.postgresql_schema & _kept & {name: "reads", database: db.name}
ordered: $postgresql.#Resource.postgresql_schema & _kept & {name: "ordered", database: "shop", $depends_on: [db]}
provided: $inside.#Resource.postgresql_schema & _kept & {name: "provided"}
apart: $postgresql.#Resource.postgresql_role & _kept & {name: "apart"}`)
	d.apply(d.plan(engine.PlanRequest{}))

	doc := d.plan(engine.PlanRequest{Replace: []string{"db"}})

	expectWarning(t, doc.Warnings, "ordered, provided, reads: has prevent_destroy set, but may be lost")
}

func TestServerThatIsGoneHidesNothingElse(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	const kept = `kept: $postgresql.#Resource.postgresql_role & {name: "kept", login: true}` + "\n"
	var instance string
	t.Run("while it runs", func(t *testing.T) {
		instance = importPostgreSQL + postgreSQLInstance("$old", enginetest.Postgres(t), "connect_timeout: 1")
		d.source(instance + kept + `abandoned: $old.#Resource.postgresql_role & {name: "abandoned"}`)
		d.converge("create abandoned", "create kept")
	})
	d.exec("ALTER ROLE kept NOLOGIN")

	// Under a limit of one, the dead server must not use up the run.
	for _, request := range []engine.DriftRequest{{}, {Due: true, Limit: 1}} {
		report := d.expectFindings(d.drift(request), "drifted kept: login", "unread abandoned")
		d.expectValues(report.Drifted[0].Difference, "login", "true", "false")
		if !strings.Contains(report.Unread[0].Next, "--forget") {
			t.Errorf("the next step is %q", report.Unread[0].Next)
		}
	}
	_, err := d.Drift(t.Context(), operator, engine.DriftRequest{Only: []string{"abandoned"}})
	expectError(t, err, engine.ProviderError, "abandoned", "--forget")

	d.source(instance + kept)
	d.failPlan("abandoned", "--forget")
	d.survey("drifted kept: login", "unread abandoned")
}

// The manual gives this as its example of what drift cannot see.
func TestPasswordChangedByHandIsNotSeen(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.source(`app: $postgresql.#Resource.postgresql_role & {name: "app", login: true, password: "declared"}`)
	d.converge("create app")

	d.exec("SET password_encryption = 'scram-sha-256'; ALTER ROLE app PASSWORD 'by-hand'")

	d.expectRow("SELECT left(rolpassword, 5) FROM pg_authid WHERE rolname = 'app'", "SCRAM")
	d.survey()
}

func TestPastedPasswordIsMasked(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.source(`import b "pravo.dev/providers/plangate/builtin"
$builtin: b.#Provider
app: $postgresql.#Resource.postgresql_role & {name: "app", password: "correct-horse"}
other: $postgresql.#Resource.postgresql_role & {name: "other"}
notes: $builtin.#Resource.builtin_file & {path: "notes.txt", content: "nothing here"}`)
	d.init(engine.InitRequest{})
	d.converge("create app", "create notes", "create other")
	d.write("notes.txt", "the password is correct-horse\n")
	d.exec(`ALTER ROLE other SET search_path = "correct-horse"`)

	report := d.survey("drifted notes: content", "drifted other: search_path", "noted notes: sha256")
	d.expectValues(report.Drifted[0].Difference, "content", "nothing here", "$sensitive")
	doc := d.expect("update notes", "update other")
	shown, err := d.ShowPlan(t.Context(), agent, engine.ShowPlanRequest{PlanID: doc.PlanID})
	d.must(err)
	records, err := d.Records(t.Context(), agent, engine.RecordsRequest{})
	d.must(err)
	answers, err := d.Why(t.Context(), agent, engine.WhyRequest{Addrs: []string{"notes", "other"}})
	d.must(err)
	for _, secret := range []string{"correct-horse", d.attribute("notes", "sha256")} {
		d.expectUnshown(secret, report, doc, shown, records, answers)
	}
	d.apply(doc)
	d.survey()
}
