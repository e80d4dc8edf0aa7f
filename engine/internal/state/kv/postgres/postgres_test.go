package postgres

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

func open(t *testing.T, url string) kv.DB {
	t.Helper()
	store, err := Open(t.Context(), url, true)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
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

// lossyLink relays to the database, and can lose the next answer together with its connection.
type lossyLink struct{ loseAnswer atomic.Bool }

func (l *lossyLink) listen(t *testing.T, port int) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go l.relay(client, port)
		}
	}()
	return listener.Addr().String()
}

func (l *lossyLink) relay(client net.Conn, port int) {
	defer client.Close()
	server, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(server, client) }()
	for answer := make([]byte, 1<<16); ; {
		n, err := server.Read(answer)
		if err != nil || l.loseAnswer.Swap(false) {
			return
		}
		_, _ = client.Write(answer[:n])
	}
}

func TestACommitWhoseAnswerIsLostIsNotRepeated(t *testing.T) {
	server, link := enginetest.Postgres(t), new(lossyLink)
	store := open(t, "postgres://postgres@"+link.listen(t, server.Port)+"/postgres?sslmode=disable&pool_max_conns=1")
	increment(t, store, func() {}) // From now on the statements are prepared, and a commit is one exchange.
	runs := 0
	count := increment(t, store, func() {
		runs++
		link.loseAnswer.Store(runs == 1)
	})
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
	}
	for _, url := range urls {
		url = fmt.Sprintf(url, host)
		if _, err := Open(t.Context(), url, true); err == nil || strings.Contains(err.Error()+Describe(url), "hunter2") {
			t.Errorf("%s is shown as %s, with the error %v", url, Describe(url), err)
		}
	}
}
