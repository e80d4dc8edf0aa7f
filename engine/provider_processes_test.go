//go:build unix

package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plangate/plangate/engine"
)

// shortTimeout is far longer than a call of the test provider takes.
const shortTimeout = 2 * time.Second

func (l *lab) freezeProvider(pid int) {
	l.t.Helper()
	l.must(syscall.Kill(pid, syscall.SIGSTOP))
}

func TestAFrozenProviderTimesOutAndIsReplaced(t *testing.T) {
	l := newLab(t, testThing("a", ""))
	l.options.Limits.ProviderTimeout = shortTimeout
	log := l.keepLog()
	l.expect("create a")
	frozen := l.ledger("configure")[0].PID
	l.freezeProvider(frozen)

	l.source(testThing("b", ""))
	l.expect("create b")
	log.expect("a wait timed out", "on=provider", "provider=plangate/test")
	if plans := l.ledger("plan"); plans[len(plans)-1].PID == frozen || l.Waits().Count("provider") == 0 {
		t.Errorf("%d timeouts were counted, and the plans were %+v", l.Waits().Count("provider"), plans)
	}
	for syscall.Kill(frozen, 0) == nil {
		time.Sleep(10 * time.Millisecond)
	}
}

func TestTheTimeoutBoundsAReadButNotAWrite(t *testing.T) {
	l := newLab(t, testThing("a", `faults: ["create:wait"]`)+testThing("b", ""))
	l.options.Limits.ProviderTimeout = shortTimeout
	l.Engine = l.open()
	l.apply(l.plan(engine.PlanRequest{Only: []string{"b"}}))
	created := startApply(l.Engine, l.expect("create a"))
	l.await("wait", "a")

	l.faults("b", "read:wait")
	_, err := l.tryPlan(engine.PlanRequest{Only: []string{"b"}, Refresh: "all"})
	expectError(t, err, engine.ProviderError, "did not answer ReadResource test_thing within 2s", "--provider-timeout")

	l.must(l.world.OpenGate("a"))
	l.must(<-created)
}

func TestAWriteInAFrozenProviderEndsAsUncertain(t *testing.T) {
	l := newLab(t, testThing("a", `faults: ["create:wait"]`))
	l.options.Limits.ProviderTimeout = shortTimeout
	l.Engine = l.open()
	created := startApply(l.Engine, l.expect("create a"))
	l.await("wait", "a")
	l.freezeProvider(l.ledger("wait")[0].PID)
	expectError(t, <-created, engine.ProviderError, "stopped answering during ApplyResourceChange")
	if doc := l.expect("create a"); !doc.Changes[0].Uncertain {
		t.Error("the create is not uncertain")
	}
}

func TestTheProviderLogIsKeptForItsOwnerAlone(t *testing.T) {
	// A provider heeds the level that the user has set, and whoever runs the tests may have turned it off.
	for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
		t.Setenv(name, "") // So that it is restored.
		if err := os.Unsetenv(name); err != nil {
			t.Fatal(err)
		}
	}
	e := newEstate(t, []string{"random", "local"}, "pet: $random.#Resource.random_pet")
	path := filepath.Join(e.dir, "providers.log")
	e.must(os.WriteFile(path, []byte("earlier\n"), 0o644))
	e.options.ProviderLog = "providers.log"
	e.Engine = e.open()
	e.expect("create pet")

	e.source(`log: $local.#Data.local_file & {filename: "providers.log"}`)
	_, err := e.Plan(t.Context(), agent, engine.PlanRequest{})
	expectError(t, err, engine.Forbidden)

	e.must(e.Close(t.Context()))
	log := e.read("providers.log")
	if !strings.HasPrefix(log, "earlier\nhashicorp/random: ") || !strings.Contains(log, "PlanResourceChange") {
		t.Errorf("the log holds %.500s", log)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the log is %v, %v", info, err)
	}

	e.source("pet: $random.#Resource.random_pet")
	e.options.ProviderLog = "missing/providers.log"
	e.Engine = e.open()
	_, err = e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidArgument, "--provider-log")
}
