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
	"github.com/plangate/plangate/engine/internal/model/schema"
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

func (b *bench) acquire(label string, exclusive bool) client {
	b.t.Helper()
	return acquire(b.t, b.pool, b.launch, b.config(label).AsValueMap(), exclusive)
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

func TestAnExclusiveLeaseSharesWithNobody(t *testing.T) {
	b := newBench(t, Options{})
	b.acquire("a", false).Release()
	first := b.acquire("a", true)
	b.wantStarts(1)
	b.acquire("a", false)
	b.wantStarts(2)
	b.acquire("a", true)
	b.wantStarts(3)
	first.Release()
	b.acquire("a", true)
	b.wantStarts(3)
}

func TestStopEndsTheCallsOfOneLeaseOnly(t *testing.T) {
	b := newBench(t, Options{})
	apply := func(c client, name string) chan error {
		done := make(chan error, 1)
		go func() {
			_, err := c.change(thing, Object{}, attrs{"name": str(name), "faults": faults("create:wait")})
			done <- err
		}()
		check(t, b.Await(t.Context(), "wait", name))
		return done
	}
	stopped, shared := b.acquire("a", true), b.acquire("a", false)
	first, second := apply(stopped, "first"), apply(shared, "second")
	stopped.Stop()
	shared.Stop()
	wantFailure(t, <-first, "stopped while waiting")
	check(t, b.OpenGate("second"))
	check(t, <-second)

	stopped.Release()
	b.acquire("a", true)
	b.wantStarts(3)
}

func TestACrashIsReportedAndTheProviderRestarted(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", false)
	healthy := attrs{"name": str("y")}
	planned, err := p.plan(thing, Object{}, healthy)
	check(t, err)

	applied, err := p.change(thing, Object{}, attrs{"name": str("x"), "faults": faults("create:crash")})
	wantFailure(t, err, "provider plangate/test crashed during ApplyResourceChange test_thing (exit status 2):\npanic: create of x crashed on purpose", "goroutine")
	if applied.Answered {
		t.Error("a crash counts as an answer")
	}
	applied, err = p.Apply(thing, cty.NilVal, planned.Object, planned.Value)
	wantFailure(t, err, "crashed before ApplyResourceChange")
	if !applied.Answered {
		t.Error("a request that was never sent has an uncertain outcome")
	}
	b.acquire("a", false).create(thing, healthy)
	b.wantStarts(2)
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
	if p.conn().alive() {
		t.Error("a provider outlived its pool")
	}
	if _, err := b.pool.Acquire(t.Context(), b.launch, b.config("a")); !fault.Is(err, fault.Interrupted) {
		t.Errorf("got %v", err)
	}
}

func TestAnOverusedProcessIsReplacedOnceItIsFree(t *testing.T) {
	b := newBench(t, Options{})
	overused := b.acquire("a", false)
	overused.instance.Load().calls.Store(mostCalls)
	b.acquire("a", false)
	b.wantStarts(2)
	overused.create(thing, attrs{"name": str("x")})
	if overused.Release(); b.pool.Running() != 1 {
		t.Errorf("%d providers are running", b.pool.Running())
	}
}

func TestALeaseRenewsItsOverusedProcess(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", true)
	renew := func(calls int64) {
		p.instance.Load().calls.Store(calls)
		p.Renew(t.Context())
		wantValue(t, p.create(thing, attrs{"name": str("x")}).Value.GetAttr("label"), str("a"))
	}
	renew(mostCalls - 1)
	b.wantStarts(1)
	renew(mostCalls)
	if creates := b.entries("create"); creates[0].PID == creates[1].PID || b.pool.Running() != 1 {
		t.Errorf("%d providers are running, and the creates were %+v", b.pool.Running(), creates)
	}

	check(t, b.SetFaults("provider", "configure:error"))
	renew(mostCalls)
	if creates := b.entries("create"); creates[1].PID != creates[2].PID || p.NeedsRenewal() {
		t.Errorf("a process that cannot be replaced must serve on, without more attempts: %+v", creates)
	}
}

func TestAProcessThatOpenedAnEphemeralIsNotRenewed(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", true)
	_, finish, err := p.Open(t.Context(), "test_lease", p.config(schema.Ephemeral, "test_lease", attrs{"name": str("x")}))
	check(t, err)
	p.instance.Load().calls.Store(mostCalls)
	p.Renew(t.Context())
	check(t, finish())
	b.wantStarts(1)
}
