package postgres

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

const canary = "CanaryInAnOldRow"

// replaceCanaries leaves the canary in dead rows, in the index and in the planner's statistics.
func replaceCanaries(t *testing.T, server *enginetest.Server, store *db) {
	t.Helper()
	err := store.Update(t.Context(), func(kv.Reader) (pairs []kv.Pair, err error) {
		for i := range 3 {
			pairs = append(pairs, kv.Pair{Key: canary + strconv.Itoa(i), Value: []byte(canary)})
		}
		return pairs, nil
	})
	run(t, connect(t, server.URL), `ANALYZE`)
	err = errors.Join(err, store.Replace(t.Context(), func(kv.Reader) ([]kv.Pair, error) {
		return []kv.Pair{{Key: "count", Value: []byte{1}}}, nil
	}))
	if err != nil {
		t.Fatal(err)
	}
}

func wantCanary(t *testing.T, server *enginetest.Server, wanted bool) {
	t.Helper()
	if strings.Contains(server.TableFiles(t), canary) != wanted {
		t.Errorf("whether the tables' files hold the canary is %v", !wanted)
	}
}

func TestPurgeLeavesNoOldRowAndKeepsOtherEstates(t *testing.T) {
	server := enginetest.Postgres(t)
	store := open(t, server.PgBouncer(t))
	other := open(t, server.URL+"&estate=other")
	increment(t, other, func() {})
	replaceCanaries(t, server, store)
	wantCanary(t, server, true)
	if err := store.Purge(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantCanary(t, server, false)
	wantCount(t, store, 1)
	wantCount(t, other, 1)
}

func TestPurgeSaysWhenOldRowsStay(t *testing.T) {
	server := enginetest.Postgres(t)
	store := open(t, server.URL)
	dump := connect(t, server.URL)
	run(t, dump, `CREATE ROLE modest LOGIN`,
		`GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO modest`)
	increment(t, store, func() {})
	run(t, dump, `BEGIN ISOLATION LEVEL REPEATABLE READ`, `SELECT 1`)
	replaceCanaries(t, server, store)

	store.bounds.purge = 0
	if err := store.Purge(t.Context()); !errors.Is(err, errOldSnapshot) {
		t.Errorf("under an old snapshot it gave %v", err)
	}
	wantCanary(t, server, true)
	run(t, dump, `ROLLBACK`)

	modest := open(t, strings.Replace(server.URL, "postgres@", "modest@", 1))
	if err := modest.Purge(t.Context()); err == nil || !strings.Contains(err.Error(), "may not run VACUUM FULL") {
		t.Errorf("for a role that does not own the table it gave %v", err)
	}
	store.bounds = defaultBounds
	if err := store.Purge(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantCanary(t, server, false)
}
