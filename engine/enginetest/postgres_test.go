package enginetest

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestPostgresKeepsItsDataAcrossARestart(t *testing.T) {
	server := Postgres(t)
	connect := func() *pgx.Conn {
		conn, err := pgx.Connect(t.Context(), server.URL)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close(t.Context()) })
		return conn
	}
	before := connect()
	if _, err := before.Exec(t.Context(), "CREATE TABLE kept AS SELECT 7 AS n"); err != nil {
		t.Fatal(err)
	}

	server.Restart(t)

	if before.Ping(t.Context()) == nil {
		t.Error("a connection survived the restart")
	}
	var n int
	if err := connect().QueryRow(t.Context(), "SELECT n FROM kept").Scan(&n); err != nil || n != 7 {
		t.Fatalf("read %d, %v; want 7", n, err)
	}
}
