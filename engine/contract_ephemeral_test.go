package engine_test

import (
	"testing"

	"github.com/plangate/plangate/engine"
)

const testLease = `lease: $test.#Ephemeral.test_lease & {name: "lease", renew_ms: 1}` + "\n"

// expectClosed checks that leases were opened and all closed, and returns the last one's token.
func (l *lab) expectClosed() string {
	l.t.Helper()
	opened, closed := l.ledger("open"), l.ledger("close")
	if len(opened) == 0 || len(opened) != len(closed) {
		l.t.Fatalf("%d leases were opened and %d closed", len(opened), len(closed))
	}
	return opened[len(opened)-1].Value
}

func TestEphemeralIsRenewedWhileInUseAndNeverStored(t *testing.T) {
	l := newLab(t, testLease+testThing("a", "password: lease.token"))
	doc := l.expect("create a")
	planned, renewals := l.expectClosed(), len(l.ledger("renew"))

	l.faults("a", "create:wait")
	applied := make(chan error)
	go func() {
		_, err := l.tryApply(doc)
		applied <- err
	}()
	l.must(l.world.Await(t.Context(), "wait", "a"))
	l.faults("lease", "renew:wait")
	l.must(l.world.Await(t.Context(), "wait", "lease"))
	l.must(l.world.OpenGate("lease"))
	l.must(l.world.OpenGate("a"))
	l.must(<-applied)

	used := l.expectClosed()
	if got := *l.objects()[0].Password; got != used || used == planned || len(l.ledger("renew")) == renewals {
		t.Errorf("the object got %s; the plan opened %s and the apply %s", got, planned, used)
	}
	l.expectAttribute("a", "password", "null")
	l.expectUnstored(planned)
	l.expectUnstored(used)

	if l.expect(); l.expectClosed() != used {
		t.Error("a plan that reaches nothing opened the lease")
	}
}

func TestEphemeralIsClosedWhenARunFails(t *testing.T) {
	l := newLab(t, testLease+testThing("a", "password: lease.token"))
	l.faults("a", "plan:echo")
	l.expectUnshown("lease-", l.failPlan("plan of a refused"))
	l.expectClosed()

	l.faults("a", "create:echo")
	l.expectUnshown("lease-", l.failApply(l.expect("create a"), "create of a refused"))
	l.expectUnstored(l.expectClosed())
}

func TestEphemeralThatCannotBeOpenedOrClosedIsReported(t *testing.T) {
	l := newLab(t, testLease+testThing("a", "password: lease.token"))
	l.faults("lease", "open:error")
	l.failPlan("lease: opening: open of lease failed on purpose")

	l.faults("lease", "close:error")
	doc := l.expect("create a")
	expectWarning(t, doc.Warnings, "close of lease failed on purpose")
	expectWarning(t, l.apply(doc).Warnings, "close of lease failed on purpose")
}

func TestEphemeralWaitsForItsArguments(t *testing.T) {
	l := newLab(t, testThing("a", "")+`lease: $test.#Ephemeral.test_lease & {name: a.id}`+"\n"+testThing("b", "password: lease.token"))
	doc := l.expect("create a", "create b")
	if opened := l.ledger("open"); len(opened) != 0 {
		t.Fatalf("the plan opened %+v", opened)
	}
	l.apply(doc)
	if got, want := *l.objects()[1].Password, l.expectClosed(); got != want {
		t.Errorf("b got the password %s, want %s", got, want)
	}
}

func TestEphemeralConfiguresAProviderForEveryKindOfCall(t *testing.T) {
	const second = testLease + `$second: ptest.#Provider & {$path: $test.$path, label: "second", token: lease.token}` + "\n"
	l := newLab(t, "")
	l.write("providers.cue", l.read("providers.cue")+second)
	l.source(`a: $second.#Resource.test_thing & {name: "a"}`)
	l.converge("create a")
	l.expect()
	l.expectDrifted()
	l.source("")
	l.converge("delete a")
	l.expectUnstored(l.expectClosed())
	for _, entry := range l.ledger("configure") {
		if entry.Label == "second" && entry.Value == "" {
			t.Error("the provider was configured without its token")
		}
	}
}

func TestEphemeralMayNotFlowIntoAStoredAttribute(t *testing.T) {
	l := newLab(t, testLease+testThing("a", "secret: lease.token"))
	_, err := l.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "secret", "ephemeral")
}

func TestWriteOnlyValueIsSentAndNeverKept(t *testing.T) {
	l := newLab(t, testThing("a", `password: "first-password"`))
	l.faults("a", "apply:leak")
	doc := l.expect("create a")
	l.expectUnshown("first-password", doc, l.apply(doc), l.record("a"))

	// Nothing remembers the old one, so a new one goes only with another change.
	l.source(testThing("a", `password: "second-password"`))
	l.expect()
	l.source(testThing("a", `password: "second-password", value: "rotated"`))
	l.converge("update a")
	if got := *l.objects()[0].Password; got != "second-password" {
		t.Errorf("the object has the password %s", got)
	}
}

func TestSecretsThatAProviderEchoesAreMasked(t *testing.T) {
	l := newLab(t, `$test: token: "hush-token"`+"\n"+testThing("a", `secret: "hush-secret", password: "hush-password"`)+testThing("b", "value: a.id"))
	l.faults("a", "create:echo")
	l.expectUnshown("hush", l.failApply(l.expect("create a", "create b"), "create of a refused"))

	l.faults("a", "id:echo")
	var events []engine.Event
	watcher := operator
	watcher.Progress = func(event engine.Event) { events = append(events, event) }
	result, err := l.Apply(t.Context(), watcher, engine.ApplyRequest{PlanID: l.expect("create a", "create b").PlanID})
	l.must(err)
	records, err := l.Records(t.Context(), agent, engine.RecordsRequest{})
	l.must(err)
	l.expectUnshown("hush", result, events, records, l.plan(engine.PlanRequest{Destroy: true}))
}
