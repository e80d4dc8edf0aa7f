package postgres

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// The bounds are short only while the server is frozen, so a slow machine cannot trip them.
var shortBounds = bounds{connect: 100 * time.Millisecond, answer: 100 * time.Millisecond, reconnect: time.Minute}

func TestAServerThatStopsAnsweringGivesAnErrorAndIsUsedAgain(t *testing.T) {
	server := enginetest.Postgres(t)
	for name, url := range map[string]string{"direct": server.URL, "behind PgBouncer": server.PgBouncer(t)} {
		t.Run(name, func(t *testing.T) {
			store := open(t, url+"&estate="+name[:6])
			increment(t, store, func() {})
			thaw := server.Freeze(t)
			store.bounds = shortBounds
			err := store.View(t.Context(), func(kv.Reader) error { return nil })
			// One timeout is on the old connection, and one on the new.
			if timeouts := store.waits.Count(waits.Database); err == nil || timeouts != 2 {
				t.Errorf("a read gave %v, with %d timeouts", err, timeouts)
			}
			thaw()
			store.bounds = defaultBounds
			increment(t, store, func() {})
			wantCount(t, store, 2)
		})
	}
}

func TestOpeningAServerThatDoesNotAnswerFails(t *testing.T) {
	server := enginetest.Postgres(t)
	server.Freeze(t)
	reporter := newReporter()
	_, err := Open(t.Context(), server.URL+"&connect_timeout=1", true, reporter)
	if err == nil || !strings.Contains(err.Error(), "no answer") || reporter.Count(waits.Database) != 1 {
		t.Errorf("it gave %v, with %d timeouts", err, reporter.Count(waits.Database))
	}
}

func TestSilenceDuringACommitLeavesItInDoubt(t *testing.T) {
	server := enginetest.Postgres(t)
	store := open(t, server.URL)
	increment(t, store, func() {})
	err := store.Update(t.Context(), func(r kv.Reader) ([]kv.Pair, error) {
		server.Freeze(t)
		store.bounds = shortBounds
		r.(*reader).patience = shortBounds.answer
		return []kv.Pair{{Key: "other", Value: []byte("x")}}, nil
	})
	if !errors.Is(err, errInDoubt) {
		t.Errorf("the commit gave %v", err)
	}
}
