package provider

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

const thing = "test_thing"

// bench is a pool of test providers that share one world.
type bench struct {
	world.World
	t      *testing.T
	pool   *Pool
	launch Launch
}

func newBench(t *testing.T, options Options) *bench {
	return &bench{world.World(t.TempDir()), t, newPool(t, options), launchOf(t, "plangate/test", enginetest.TestProvider(t))}
}

func (b *bench) config(label string) cty.Value {
	return fill(b.launch.Schema.Config, attrs{"dir": str(string(b.World)), "label": str(label)})
}

func (b *bench) acquire(label string, applying bool) client {
	b.t.Helper()
	return acquire(b.t, b.pool, b.launch, b.config(label).AsValueMap(), applying)
}

func (b *bench) entries(ops ...string) []world.Entry {
	b.t.Helper()
	entries, err := b.Ledger(ops...)
	check(b.t, err)
	return entries
}

func (b *bench) wantStarts(want int) {
	b.t.Helper()
	if got := len(b.entries("configure")); got != want {
		b.t.Fatalf("%d providers were configured, want %d", got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func faults(words ...string) cty.Value {
	var list []cty.Value
	for _, word := range words {
		list = append(list, str(word))
	}
	return cty.ListVal(list)
}

func TestLeasesShareAProcessByConfiguration(t *testing.T) {
	b := newBench(t, Options{})
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			lease, err := b.pool.Acquire(t.Context(), b.launch, b.config("a"))
			if err != nil {
				t.Error(err)
				return
			}
			lease.Release()
			lease.Release()
		})
	}
	callers.Wait()
	b.wantStarts(1)
	wantValue(t, b.acquire("b", false).create(thing, attrs{"name": str("x")}).Value.GetAttr("label"), str("b"))
	b.wantStarts(2)
	if running := b.pool.Running(); running != 2 {
		t.Errorf("%d providers are running", running)
	}
}

func TestAppliesShareAProcessWithEachOtherOnly(t *testing.T) {
	b := newBench(t, Options{})
	b.acquire("a", false).Release()
	first := b.acquire("a", true)
	b.wantStarts(2) // The idle one's credentials may have expired.
	second := b.acquire("a", true)
	plan := b.acquire("a", false)
	b.wantStarts(2)
	if first.current() != second.current() || plan.current() == first.current() {
		t.Error("the applies must share a process, and the plan must have another")
	}

	newest := first.current()
	for _, c := range []client{first, second, plan} {
		c.Release()
	}
	if b.pool.Running() != 1 || b.acquire("a", false).current() != newest {
		t.Errorf("of %d idle processes, only the newest should stay", b.pool.Running())
	}
}

func TestAnApplyHasALocalProviderToItselfAndTakesAWarmOne(t *testing.T) {
	pool := newPool(t, Options{})
	random := realProvider(t, "random")
	plan := acquire(t, pool, random, nil, false)
	plan.Release()
	first := acquire(t, pool, random, nil, true)
	second := acquire(t, pool, random, nil, true)
	if first.current() != plan.current() || second.current() == first.current() {
		t.Error("the first apply must take the warm process, and the second another")
	}
}

// startWaiting begins a create that waits at its gate, and returns the channel of its error.
func (b *bench) startWaiting(c client, name string) chan error {
	b.t.Helper()
	done := make(chan error, 1)
	go func() {
		_, err := c.change(thing, Object{}, attrs{"name": str(name), "faults": faults("create:wait")})
		done <- err
	}()
	check(b.t, b.Await(b.t.Context(), "wait", name))
	return done
}

func TestStopHarmsNoCallOfAnotherApply(t *testing.T) {
	b := newBench(t, Options{})
	stopped := b.acquire("a", true)
	other := b.acquire("a", true)
	first := b.startWaiting(stopped, "first")
	second := b.startWaiting(other, "second")
	stopped.Stop()
	third := b.startWaiting(other, "third")
	b.wantStarts(2)

	check(t, b.OpenGate("second"))
	check(t, <-second)
	wantFailure(t, <-first, "stopped while waiting")
	check(t, b.OpenGate("third"))
	check(t, <-third)
	if _, err := stopped.BeginWrite(); !fault.Is(err, fault.Interrupted) {
		t.Errorf("a write after Stop gave %v", err)
	}
}

func TestStopEndsTheCallsOfAppliesThatAllAskForIt(t *testing.T) {
	b := newBench(t, Options{})
	one := b.acquire("a", true)
	two := b.acquire("a", true)
	idle := b.acquire("a", true)
	first := b.startWaiting(one, "first")
	second := b.startWaiting(two, "second")
	one.Stop()
	two.Stop()
	wantFailure(t, <-first, "stopped while waiting")
	wantFailure(t, <-second, "stopped while waiting")
	idle.create(thing, attrs{"name": str("third")})
	b.wantStarts(2)
}

func TestACrashIsReportedAndTheProviderRestarted(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", true)
	healthy := attrs{"name": str("y")}
	crashing := attrs{"name": str("x"), "faults": faults("create:crash")}
	applied, err := p.change(thing, Object{}, crashing)
	wantFailure(t, err, "goroutine",
		"provider plangate/test crashed during ApplyResourceChange test_thing (exit status 2):\n"+
			"panic: create of x crashed on purpose")
	if applied.Answered {
		t.Error("a crash counts as an answer")
	}
	p.create(thing, healthy)
	b.wantStarts(2)

	planned, err := p.plan(thing, Object{}, healthy)
	check(t, err)
	check(t, b.SetFaults("provider", "configure:error"))
	_, err = p.change(thing, Object{}, crashing)
	wantFailure(t, err, "crashed during")
	applied, err = p.Apply(thing, cty.NilVal, planned.Object, planned.Value)
	wantFailure(t, err, "crashed before ApplyResourceChange")
	if !applied.Answered {
		t.Error("a request that was never sent has an uncertain outcome")
	}
}

func TestAFailedConfigurationIsNotKept(t *testing.T) {
	b := newBench(t, Options{})
	check(t, b.SetFaults("provider", "configure:error"))
	_, err := b.pool.Acquire(t.Context(), b.launch, b.config("a"))
	wantFailure(t, err, "configuring provider plangate/test: configure of provider failed on purpose")

	check(t, b.SetFaults("provider", "configure:warn"))
	if warnings := b.acquire("a", false).Warnings(); !slices.Equal(warnings, []string{"a warning from configure of provider"}) {
		t.Errorf("the warnings are %q", warnings)
	}
}

func TestACancelledCallerLeavesAProviderThatHangs(t *testing.T) {
	b := newBench(t, Options{})
	check(t, b.SetFaults("provider", "configure:wait"))
	cancelAt := func(name string) context.Context {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			_ = b.Await(ctx, "wait", name)
		}()
		return ctx
	}
	if _, err := b.pool.Acquire(cancelAt("provider"), b.launch, b.config("a")); !fault.Is(err, fault.Interrupted) {
		t.Fatalf("got %v", err)
	}
	check(t, b.SetFaults("provider"))
	p := b.acquire("a", false)
	object := p.create(thing, attrs{"name": str("x"), "faults": faults("read:wait")})
	if _, err := p.Read(cancelAt("x"), thing, object); !fault.Is(err, fault.Interrupted) {
		t.Fatalf("got %v", err)
	}
	p.create(thing, attrs{"name": str("y")})
}

func TestIdleProvidersStop(t *testing.T) {
	b := newBench(t, Options{IdleTimeout: time.Millisecond})
	held := b.acquire("held", false)
	b.acquire("idle", false).Release()
	eventually(t, "the idle provider stops", func() bool { return b.pool.Running() == 1 })
	held.create(thing, attrs{"name": str("x")})
}

func TestOnlySoManyProvidersStayWarm(t *testing.T) {
	b := newBench(t, Options{})
	for i := range mostIdle + 1 {
		b.acquire(strconv.Itoa(i), false).Release()
	}
	if running := b.pool.Running(); running != mostIdle {
		t.Errorf("%d providers are running", running)
	}
	b.acquire("1", false)
	b.wantStarts(mostIdle + 1)
}

func TestAWarmProviderStillNeedsAVerifiedBinary(t *testing.T) {
	b := newBench(t, Options{})
	b.acquire("a", false)
	refusal := errors.New("the binary does not match its pin")
	b.launch.Binary = func() (string, error) { return "", refusal }
	if _, err := b.pool.Acquire(t.Context(), b.launch, b.config("a")); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
}

func TestAClosedPoolLendsNothing(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", false)
	check(t, b.pool.Close())
	if p.current().conn.alive() {
		t.Error("a provider outlived its pool")
	}
	if _, err := b.pool.Acquire(t.Context(), b.launch, b.config("a")); !fault.Is(err, fault.Interrupted) {
		t.Errorf("got %v", err)
	}
}
