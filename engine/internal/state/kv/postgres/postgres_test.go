package postgres

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

func newReporter() *waits.Reporter { return waits.NewReporter(slog.New(slog.DiscardHandler)) }

func open(t *testing.T, url string) *db {
	t.Helper()
	store, err := Open(t.Context(), url, true, newReporter())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store.(*db)
}

func wantCount(t *testing.T, store kv.DB, count int) {
	t.Helper()
	var values [][]byte
	err := store.View(t.Context(), func(r kv.Reader) (err error) {
		values, err = r.Get("count")
		return err
	})
	if err != nil || len(values[0]) != count {
		t.Fatalf("the count is %v, %v; want %d", values, err, count)
	}
}

// increment adds one to a counter, calls beforeCommit, and returns the count it then finds stored.
func increment(t *testing.T, store kv.DB, beforeCommit func()) int {
	t.Helper()
	err := store.Update(t.Context(), func(r kv.Reader) ([]kv.Pair, error) {
		values, err := r.Get("count")
		if err != nil {
			return nil, err
		}
		beforeCommit()
		return []kv.Pair{{Key: "count", Value: append(values[0], 1)}}, nil
	})
	var values [][]byte
	err = errors.Join(err, store.View(t.Context(), func(r kv.Reader) (err error) {
		values, err = r.Get("count")
		return err
	}))
	if err != nil {
		t.Fatal(err)
	}
	return len(values[0])
}

func TestATransactionOutlivesARestart(t *testing.T) {
	server := enginetest.Postgres(t)
	store, restarted := open(t, server.URL), false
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

func TestACommitWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	link := enginetest.Postgres(t).NewLink(t)
	store := open(t, link.URL+"&pool_max_conns=1")
	increment(t, store, func() {}) // From now on the statements are described, and a commit is one exchange.
	link.LoseAnswerTo("COMMIT\x00", nil)
	runs := 0
	count := increment(t, store, func() { runs++ })
	if count != 2 || runs != 1 {
		t.Errorf("the second increment ran %d times and left a count of %d", runs, count)
	}
}

func TestNoMessageHoldsThePassword(t *testing.T) {
	server := enginetest.Postgres(t)
	host := fmt.Sprintf("127.0.0.1:%d", server.Port)
	if place := open(t, "postgres://postgres:hunter2@"+host+"/postgres?estate=blue").String(); place != "postgres://"+host+"/postgres?estate=blue" {
		t.Errorf("the location is shown as %s", place)
	}
	urls := []string{
		"postgres://nobody:hunter2@%s/postgres",
		"postgres://postgres:hunter2@%s/absent",
		"postgres://postgres@%s/absent?password=hunter2",
		"postgres://postgres:hunter2@%s/postgres?sslmode=wrong",
		"postgres://postgres@%s/postgres?password=hunter2&connect_timeout=soon",
		"postgres://postgres:hunter2%%zz@%s/postgres",
		"postgres://127.0.0.1:1/hunter2@%s/postgres",
		"postgres://127.0.0.1:1?hunter2@%s/postgres",
		"postgres://127.0.0.1:1#hunter2@%s/postgres",
		"postgres://postgres:hunter2@%s/postgres?estate=",
		"postgres://postgres:hunter2@%s/postgres?answer_timeout=0",
	}
	for _, url := range urls {
		url = fmt.Sprintf(url, host)
		_, err := Open(t.Context(), url, true, nil)
		if err == nil || strings.Contains(err.Error()+Describe(url), "hunter2") {
			t.Errorf("%s is shown as %s, with the error %v", url, Describe(url), err)
		}
	}
}

func TestAServerIsUsedOverTLS(t *testing.T) {
	server := enginetest.Postgres(t)
	server.OfferTLS(t)
	store := open(t, strings.Replace(server.URL, "sslmode=disable", "sslmode=require", 1))
	increment(t, store, func() {})
	wantCount(t, store, 1)
}
