package provider

import (
	"testing"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

// waysToWear make an instance due for renewal.
var waysToWear = map[string]func(*instance){
	"calls": func(in *instance) { in.calls.Store(mostCalls) },
	"age":   func(in *instance) { in.started = in.started.Add(-greatestAge) },
}

func TestAWornProcessIsReplacedHoweverBusyItIs(t *testing.T) {
	for name, wear := range waysToWear {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, Options{})
			first := b.acquire("a", false)
			wear(first.current())
			second := b.acquire("a", false)
			b.wantStarts(2)
			first.create(thing, attrs{"name": str("x")})
			if first.current() != second.current() || b.pool.Running() != 1 {
				t.Errorf("both leases should use the one new process, and %d are running", b.pool.Running())
			}
		})
	}
}

func TestAProcessThatCannotBeReplacedServesOn(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", true)
	check(t, b.SetFaults("provider", "configure:error"))
	waysToWear["age"](p.current())
	p.create(thing, attrs{"name": str("x")})
	check(t, b.SetFaults("provider"))
	p.create(thing, attrs{"name": str("y")})
	b.wantStarts(1)
}

func TestWritesThatOverlapStayInOneProcess(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", true)
	slow := b.startWaiting(p, "slow")
	waysToWear["calls"](p.current())
	p.create(thing, attrs{"name": str("beside")})
	if !p.NeedsRenewal() {
		t.Error("the lease does not ask for a pause")
	}
	check(t, b.OpenGate("slow"))
	check(t, <-slow)
	p.create(thing, attrs{"name": str("after")})
	if c := b.entries("create"); c[0].PID != c[1].PID || c[1].PID == c[2].PID || b.pool.Running() != 1 {
		t.Errorf("%d providers are running, and the creates were %+v", b.pool.Running(), c)
	}
}

func TestAnEphemeralIsClosedByTheProcessThatOpenedIt(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", true)
	config := p.config(schema.Ephemeral, "test_lease", attrs{"name": str("x")})
	_, finish, err := p.Open(t.Context(), "test_lease", config)
	check(t, err)
	waysToWear["age"](p.current())
	p.create(thing, attrs{"name": str("y")})
	check(t, finish())
	if e := b.entries("open", "create", "close"); e[0].PID == e[1].PID || e[0].PID != e[2].PID {
		t.Errorf("the calls were %+v", e)
	}
}

func TestAFailedReadIsTriedOnceMoreOnANewProcess(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", false)
	object := p.create(thing, attrs{"name": str("x")})
	check(t, b.SetFaults("x", "read:error", "read:wait"))
	check(t, b.OpenGate("x"))
	for range 5 {
		_, err := p.Read(t.Context(), thing, object)
		wantFailure(t, err, "read of x failed on purpose")
	}
	// Only the first is tried twice: a new process has then proved to be of no use.
	if tries := b.entries("wait"); len(tries) != 6 || tries[0].PID == tries[1].PID {
		t.Errorf("the reads were %+v", tries)
	}
	b.wantStarts(2)
}

func TestAnInvalidConfigurationCostsNoProcess(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", false)
	_, err := p.plan(thing, Object{}, attrs{"name": str("x"), "faults": faults("validate:error")})
	wantFailure(t, err, "validate of x failed")
	p.Release()
	b.acquire("a", false)
	b.wantStarts(1)
}

func TestAFailedWriteIsNotRepeatedAndTheNextGetsANewProcess(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", true)
	_, err := p.change(thing, Object{}, attrs{"name": str("x"), "faults": faults("create:partial")})
	wantFailure(t, err, "failed halfway")
	p.create(thing, attrs{"name": str("y")})
	if creates := b.entries("create"); len(creates) != 2 || creates[0].PID == creates[1].PID {
		t.Errorf("the creates were %+v", creates)
	}
}
