package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/plangate/plangate/engine"
)

// keptLog holds what an engine logs, at every level.
type keptLog struct {
	t    testing.TB
	mu   sync.Mutex
	text bytes.Buffer // guarded by mu
}

// keepLog gives the estate a new engine, whose log it returns.
func (e *estate) keepLog() *keptLog {
	log := &keptLog{t: e.t}
	e.options.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	e.Engine = e.open()
	return log
}

func (l *keptLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *keptLog) expect(parts ...string) {
	l.t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, part := range parts {
		if !strings.Contains(l.text.String(), part) {
			l.t.Errorf("the log lacks %q:\n%s", part, &l.text)
		}
	}
}

func (l *lab) await(op, name string) {
	l.t.Helper()
	l.must(l.world.Await(l.t.Context(), op, name))
}

// startApply applies a plan in the background, and returns the channel of its error.
func startApply(on *engine.Engine, doc *engine.Document) <-chan error {
	ended, _ := startNotedApply(on, doc)
	return ended
}

// startNotedApply also returns the channel of the apply's first note.
func startNotedApply(on *engine.Engine, doc *engine.Document) (<-chan error, <-chan string) {
	ended := make(chan error, 1)
	notes := make(chan string, 1)
	caller := operator
	caller.Progress = func(event engine.Event) {
		if event.Kind != engine.EventNote {
			return
		}
		select {
		case notes <- event.Addr + ": " + event.Message:
		default:
		}
	}
	go func() {
		_, err := on.Apply(context.Background(), caller, engine.ApplyRequest{PlanID: doc.PlanID})
		ended <- err
	}()
	return ended, notes
}

// newFamily has a parent with two children to be made, and a stranger. The slow child's create waits at its gate.
func newFamily(t *testing.T) (l *lab, slow <-chan error) {
	l = newLab(t, testThing("parent", ""))
	l.converge("create parent")
	l.source(testThing("parent", "") + testThing("stranger", "") +
		testThing("slow", `value: parent.id, faults: ["create:wait"]`) + testThing("quick", "value: parent.id"))
	slow = startApply(l.Engine, l.planOnly("slow"))
	l.await("wait", "slow")
	t.Cleanup(func() { l.must(l.world.OpenGate("slow")) })
	return l, slow
}

func (e *estate) planOnly(addrs ...string) *engine.Document {
	e.t.Helper()
	return e.plan(engine.PlanRequest{Only: addrs})
}

func TestWritesToOneParentOverlapInOneServer(t *testing.T) {
	l, slow := newFamily(t)
	l.apply(l.planOnly("quick"))
	l.must(l.world.OpenGate("slow"))
	l.must(<-slow)
	l.expectCalls("create parent", "create quick", "create slow")
	if creates := l.ledger("create"); creates[1].PID != creates[2].PID {
		t.Errorf("the applies used two processes: %+v", creates)
	}
}

func TestWritesToOneParentTakeTurnsAcrossServersAndOthersOverlap(t *testing.T) {
	l, slow := newFamily(t)
	quick, notes := startNotedApply(l.open(), l.planOnly("quick", "stranger"))
	if note := <-notes; !strings.HasPrefix(note, "quick: Waiting for slow") {
		t.Errorf("the note is %q", note)
	}
	l.await("create", "stranger")
	l.must(l.world.OpenGate("slow"))
	l.must(<-slow)
	l.must(<-quick)
	l.expectCalls("create parent", "create stranger", "create slow", "create quick")
}

func TestAnApplyThatWaitsForItsTurnCanBeHalted(t *testing.T) {
	l, slow := newFamily(t)
	other := l.open()
	quick, notes := startNotedApply(other, l.planOnly("quick"))
	<-notes
	other.Drain()
	expectError(t, <-quick, engine.Interrupted)
	l.must(l.world.OpenGate("slow"))
	l.must(<-slow)
	if doc := l.expect("create quick", "create stranger"); doc.Changes[0].Uncertain {
		t.Error("a write that never began is uncertain")
	}
}

func TestATurnEndsWhenItsWriteFails(t *testing.T) {
	for _, fault := range []string{"create:error", "create:crash"} {
		t.Run(fault, func(t *testing.T) {
			l := newLab(t, testThing("parent", ""))
			l.converge("create parent")
			l.source(testThing("parent", "") + testThing("quick", "value: parent.id") +
				testThing("bad", fmt.Sprintf(`value: parent.id, faults: ["create:wait", %q]`, fault)) +
				testThing("long", `faults: ["create:wait"]`))
			failing := startApply(l.Engine, l.planOnly("bad", "long"))
			l.await("wait", "bad")
			quick, notes := startNotedApply(l.open(), l.planOnly("quick"))
			<-notes
			l.must(l.world.OpenGate("bad"))
			l.must(<-quick)
			l.must(l.world.OpenGate("long"))
			expectError(t, <-failing, engine.ProviderError)
		})
	}
}
