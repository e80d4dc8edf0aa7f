package systemtest

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// Admission's commit goes through, its answer is lost, and the database stays away for longer than is waited.
func TestTheLocksOfAnAdmissionInDoubtAreFreed(t *testing.T) {
	for name, backForTheRefusal := range map[string]bool{"back for the refusal": true, "back later": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := enginetest.Postgres(t)
			link := server.NewLink(t)
			s := newSite(t, link.URL+"&pool_max_conns=1")
			s.write(`thing: #Thing & {name: "thing"}`)
			doc := s.plan(operator, engine.PlanRequest{})
			var answered atomic.Bool
			link.LoseAnswerTo("claim/txn-", func() bool {
				gaveUp := s.Waits().Count(waits.Database) > 0
				return !answered.Load() && (!backForTheRefusal || !gaveUp)
			})
			_, err := s.Apply(t.Context(), operator, engine.ApplyRequest{PlanID: doc.PlanID})
			answered.Store(true)
			wantFault(t, err, engine.StateError, "whether it went through is unknown")

			// The first engine gets no more calls, and its process lives on.
			other := *s
			other.options.State = server.URL
			other.open()
			for deadline := time.Now().Add(patience); other.lastTxn().Status == engine.StatusRunning; {
				if backForTheRefusal || time.Now().After(deadline) {
					t.Fatal("the transaction is still running")
				}
				time.Sleep(50 * time.Millisecond)
			}
			other.wantNoLocks()
			want(t, "the log", []any{other.lastTxn().Status, len(s.operations())}, "[interrupted 0]")
			other.converge(operator)
			want(t, "operations", len(s.operations()), "1")
		})
	}
}
