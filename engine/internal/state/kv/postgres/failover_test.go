package postgres

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// connect opens an administrator's session.
func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn
}

func run(t *testing.T, conn *pgx.Conn, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := conn.Exec(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

// await returns once a query gives true.
func await(t *testing.T, conn *pgx.Conn, query string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		var holds bool
		if conn.QueryRow(t.Context(), query).Scan(&holds) == nil && holds {
			return
		}
	}
	t.Fatalf("this never held: %s", query)
}

func urlOf(servers ...*enginetest.Server) string {
	var hosts []string
	for _, server := range servers {
		hosts = append(hosts, fmt.Sprintf("127.0.0.1:%d", server.Port))
	}
	return "postgres://postgres@" + strings.Join(hosts, ",") + "/postgres?sslmode=disable"
}

// replicated returns a primary with a count of one, and a standby that has caught up.
func replicated(t *testing.T) (primary, standby *enginetest.Server) {
	primary = enginetest.Postgres(t)
	standby = primary.Standby(t)
	increment(t, open(t, primary.URL), func() {})
	await(t, connect(t, standby.URL), `SELECT count(*) = 1 FROM plangate_entries`)
	return primary, standby
}

func write(t *testing.T, store kv.DB) error {
	return store.Update(t.Context(), func(kv.Reader) ([]kv.Pair, error) {
		return []kv.Pair{{Key: "other", Value: []byte("x")}}, nil
	})
}

func TestAFailoverIsFollowed(t *testing.T) {
	primary, standby := replicated(t)
	store := open(t, urlOf(standby, primary)) // The first in the list is not the one to write to.
	wantCount(t, store, 1)
	failedOver := false
	count := increment(t, store, func() {
		if !failedOver {
			failedOver = true
			primary.Stop(t)
			run(t, connect(t, standby.URL), `SELECT pg_promote()`)
		}
	})
	if count != 2 {
		t.Errorf("two increments left a count of %d", count)
	}
}

func TestConnectionsLeaveAServerThatWasDemotedUnderThem(t *testing.T) {
	old, promoted := replicated(t)
	writer := open(t, urlOf(old, promoted))
	reader := open(t, urlOf(old, promoted))
	run(t, connect(t, promoted.URL), `SELECT pg_promote()`)
	administrator := connect(t, old.URL)
	run(t, administrator, `ALTER SYSTEM SET default_transaction_read_only = on`, `SELECT pg_reload_conf()`)
	await(t, administrator, `SELECT current_setting('default_transaction_read_only')::boolean`)
	connect(t, old.URL) // The server takes this only after it has told every session.

	increment(t, writer, func() {})
	wantCount(t, open(t, promoted.URL), 2)
	wantCount(t, reader, 2) // The old server would say 1.
}

func TestAStandbyAloneCanBeReadAndSaysThatItTakesNoWrites(t *testing.T) {
	_, standby := replicated(t)
	store := open(t, standby.URL)
	wantCount(t, store, 1)
	store.bounds.reconnect = 0
	if err := write(t, store); !errors.Is(err, errReadOnly) || store.waits.Count(waits.Database) != 1 {
		t.Errorf("a write gave %v, with %d timeouts", err, store.waits.Count(waits.Database))
	}
	store.bounds = defaultBounds
	run(t, connect(t, standby.URL), `SELECT pg_promote()`)
	increment(t, store, func() {})
	wantCount(t, store, 2)
}

func TestARestartBehindPgBouncerIsOutlived(t *testing.T) {
	server := enginetest.Postgres(t)
	store := open(t, server.PgBouncer(t))
	store.bounds.reconnect = time.Minute
	restarted := false
	count := increment(t, store, func() {
		if !restarted {
			restarted = true
			server.Restart(t)
		}
	})
	if count != 1 {
		t.Errorf("one increment left a count of %d", count)
	}
}

func TestTheWaitForAnotherWriterIsBoundedButNotTakenForSilence(t *testing.T) {
	server := enginetest.Postgres(t)
	store := open(t, server.URL+"&answer_timeout=6")
	holder := connect(t, server.URL)
	run(t, holder, `BEGIN`, `UPDATE plangate_estates SET commits = commits`)
	store.bounds.lock = 0
	err := write(t, store)
	if err == nil || !strings.Contains(err.Error(), "held a lock") || store.waits.Count(waits.Database) != 1 {
		t.Errorf("a write gave %v, with %d timeouts", err, store.waits.Count(waits.Database))
	}
	run(t, holder, `ROLLBACK`)
	increment(t, store, func() {})
}

func TestAServerWithAFullDiskIsToldApartAndStillRead(t *testing.T) {
	server := enginetest.Postgres(t)
	store := open(t, server.URL)
	increment(t, store, func() {})
	run(t, connect(t, server.URL),
		`CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'`,
		`CREATE TRIGGER no_room BEFORE INSERT ON plangate_entries EXECUTE FUNCTION no_room()`)
	if err := write(t, store); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a write gave %v", err)
	}
	wantCount(t, store, 1)
}

func TestACommitThatNoSynchronousStandbyHasIsNotReportedAsStored(t *testing.T) {
	server := enginetest.Postgres(t)
	store := open(t, server.URL)
	run(t, connect(t, server.URL), `ALTER SYSTEM SET synchronous_standby_names = absent`)
	server.Restart(t)
	err := store.Update(t.Context(), func(r kv.Reader) ([]kv.Pair, error) {
		store.bounds.answer = 500 * time.Millisecond
		r.(*reader).patience = store.bounds.answer
		return []kv.Pair{{Key: "count", Value: []byte{1}}}, nil
	})
	if !errors.Is(err, errInDoubt) {
		t.Errorf("the commit gave %v", err)
	}
}
