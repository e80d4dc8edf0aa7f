package engine_test

import (
	"context"
	"crypto/md5"
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

// database is an estate that manages a real PostgreSQL server, and a connection to check it with.
type database struct {
	*estate
	server *enginetest.Server
	conn   *pgx.Conn
}

func newDatabase(t *testing.T) *database {
	d := &database{server: enginetest.Postgres(t), estate: newEstate(t, []string{"postgresql"}, "")}
	d.write("server.cue", fmt.Sprintf(`$postgresql: {host: "127.0.0.1", port: %d, username: "postgres", password: "any", sslmode: "disable"}`, d.server.Port))
	var err error
	d.conn, err = pgx.Connect(t.Context(), d.server.URL)
	d.must(err)
	t.Cleanup(func() { _ = d.conn.Close(context.Background()) })
	// Unlike the default, this form of a password has no salt, so a test can predict it.
	d.exec("ALTER ROLE postgres SET password_encryption = 'md5'")
	return d
}

func (d *database) exec(statement string) {
	d.t.Helper()
	_, err := d.conn.Exec(d.t.Context(), statement)
	d.must(err)
}

func (d *database) expectRow(query, want string) {
	d.t.Helper()
	var got string
	if d.must(d.conn.QueryRow(d.t.Context(), "SELECT ("+query+")::text").Scan(&got)); got != want {
		d.t.Errorf("%s gives %s, want %s", query, got, want)
	}
}

func (d *database) expectPassword(role, password string) {
	d.t.Helper()
	d.expectRow("SELECT rolpassword FROM pg_authid WHERE rolname = '"+role+"'", fmt.Sprintf("md5%x", md5.Sum([]byte(password+role))))
}

const shop = `import "pravo.dev/pravo"
key: pravo.#SecretEnv & {name: "SHOP_PASSWORD"}
owner: $postgresql.#Resource.postgresql_role & {name: "owner"}
app: $postgresql.#Resource.postgresql_role & {name: "app", login: true, password_wo: key.value, password_wo_version: "%d"}
db: $postgresql.#Resource.postgresql_database & {name: "shop", "owner": owner.name, connection_limit: %d}
access: $postgresql.#Resource.postgresql_grant & {database: db.name, role: app.name, object_type: "database", privileges: [%s]}
`

func TestPostgreSQLProviderManagesARealServer(t *testing.T) {
	const mayCreate, limit = "has_database_privilege('app', 'shop', 'CREATE')", "SELECT datconnlimit FROM pg_database WHERE datname = 'shop'"
	t.Setenv("SHOP_PASSWORD", "first-password")
	d := newDatabase(t)
	d.source(fmt.Sprintf(shop, 1, 10, `"CONNECT"`))
	doc := d.expect("create app", "create owner", "create db", "create access")
	if warnings := slices.Concat(doc.Warnings, d.apply(doc).Warnings); len(warnings) > 0 {
		t.Errorf("the legacy SDK's ordinary ways gave the warnings %q", warnings)
	}
	d.expectPassword("app", "first-password")
	d.expectRow(mayCreate, "false")
	d.expect()
	expectChanges(t, d.plan(engine.PlanRequest{Full: true}))
	d.expectDrifted()

	t.Setenv("SHOP_PASSWORD", "second-password")
	d.source(fmt.Sprintf(shop, 2, 20, `"CONNECT", "CREATE"`))
	d.converge("update app", "update db", "update access")
	d.expectPassword("app", "second-password")
	d.expectRow(limit, "20")
	d.expectRow(mayCreate, "true")
	d.expectUnstored("first-password")
	d.expectUnstored("second-password")

	d.exec("ALTER ROLE app NOLOGIN; ALTER DATABASE shop CONNECTION LIMIT 3; REVOKE CREATE ON DATABASE shop FROM app")
	d.expectDrifted("access", "app", "db")
	d.converge("update app", "update db", "update access")
	d.expectRow("SELECT rolcanlogin FROM pg_roles WHERE rolname = 'app'", "true")
	d.expectRow(limit, "20")
	d.expectRow(mayCreate, "true")
	d.expectDrifted()

	if result := d.apply(d.plan(engine.PlanRequest{Destroy: true})); result.Destroyed != 4 {
		t.Errorf("the result is %+v", result)
	}
	d.expectRow("SELECT count(*) FROM pg_roles WHERE rolname IN ('app', 'owner')", "0")
	d.expectRow("SELECT count(*) FROM pg_database WHERE datname = 'shop'", "0")
}

func TestPostgreSQLProviderImportsWhatExists(t *testing.T) {
	t.Parallel()
	d := newDatabase(t)
	d.exec("CREATE ROLE legacy LOGIN")
	d.exec("CREATE DATABASE archive OWNER legacy")
	const adopted = `who: $postgresql.#Resource.postgresql_role & {name: "legacy", login: true, $import: %q}
db: $postgresql.#Resource.postgresql_database & {name: "archive", owner: who.name, connection_limit: 5, $import: "archive"}`

	d.source(fmt.Sprintf(adopted, "nobody"))
	_, err := d.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.NotFound, "who: importing: ", "nobody")

	d.source(fmt.Sprintf(adopted, "legacy"))
	d.converge("import who", "update db")
	d.expectRow("SELECT datconnlimit FROM pg_database WHERE datname = 'archive'", "5")
	d.expectDrifted()

	// The provider has no importer for grants, and its refusal is passed on.
	d.write("grant.cue", `access: $postgresql.#Resource.postgresql_grant & {
	database: "archive", role: "legacy", object_type: "database", privileges: ["CONNECT"], $import: "legacy_archive_database"
}`)
	_, err = d.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.ProviderError, "access: importing: ", "support import")
	d.write("grant.cue", "")

	d.exec("DROP DATABASE archive WITH (FORCE)")
	d.expectDrifted("db")
	d.converge("create db")
}
