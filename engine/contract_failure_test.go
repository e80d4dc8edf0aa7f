package engine_test

import (
	"slices"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestFailedCreateLeavesNoRecordAndStopsOnlyItsDependents(t *testing.T) {
	l := newLab(t, testThing("a", "")+testThing("b", "value: a.id")+testThing("c", ""))
	l.faults("a", "create:error")
	failure := l.failApply(l.expect("create a", "create b", "create c"), "a: creating: create of a failed on purpose")
	l.expectCalls("create c")
	if l.record("a") != nil || failure.Details.Added != 1 || len(failure.Details.Uncertain) != 0 {
		t.Errorf("a is recorded as %+v, and the outcome is %+v", l.record("a"), failure.Details.Outcome)
	}
	l.faults("a")
	l.converge("create a", "create b")
}

func TestHalfMadeObjectIsTaintedAndReplaced(t *testing.T) {
	l := newLab(t, testThing("a", "")+testThing("b", "value: a.id"))
	l.faults("a", "create:partial")
	l.failApply(l.expect("create a", "create b"), "failed halfway")
	l.expectCalls("create a")
	l.expectAttribute("a", "id", l.objects()[0].ID)

	// A read that finds drift must not lift the taint.
	half := l.objects()[0]
	half.Size = 9
	l.must(l.world.Put(half))
	l.faults("a")
	l.expectDrifted("a")
	if !l.record("a").Tainted {
		t.Error("a is not tainted")
	}
	l.converge("replace a", "create b")
	l.expectCalls("delete a", "create a", "create b")
	if l.record("a").Tainted || len(l.objects()) != 2 {
		t.Errorf("a is %+v among %+v", l.record("a"), l.objects())
	}
}

func TestFailedUpdateKeepsWhatTheProviderSaysIsThere(t *testing.T) {
	l := newLab(t, testThing("a", `value: "one"`))
	l.converge("create a")
	l.source(testThing("a", `value: "two"`))

	l.faults("a", "update:error")
	l.failApply(l.expect("update a"), "a: updating: ")
	l.expectAttribute("a", "value", "one")

	l.faults("a", "update:partial")
	l.failApply(l.expect("update a"), "failed halfway")
	l.expectAttribute("a", "value", "two")
	if l.record("a").Tainted {
		t.Error("an update tainted the object")
	}

	// The last configuration that was applied in full no longer describes the object.
	l.faults("a")
	l.source(testThing("a", `value: "one"`))
	l.converge("update a")
}

func TestFailedDeleteKeepsTheRecordAndWhatItDependsOn(t *testing.T) {
	l := newLab(t, testThing("a", "")+testThing("b", "value: a.id"))
	l.converge("create a", "create b")
	l.expectCalls("create a", "create b")
	l.source("")
	for _, fault := range []string{"delete:error", "delete:partial"} {
		l.faults("b", fault)
		l.failApply(l.expect("delete b", "delete a"), "b: deleting: ")
		l.expectCalls()
	}
	l.faults("b")
	l.converge("delete b", "delete a")
	l.expectCalls("delete b", "delete a")
}

func TestReplacementWhoseCreateFailsRemembersTheDelete(t *testing.T) {
	l := newLab(t, testThing("a", `key: "1"`))
	l.converge("create a")
	l.source(testThing("a", `key: "2"`))
	l.faults("a", "create:error")
	l.failApply(l.expect("replace a"))
	l.faults("a")
	l.converge("create a")
	l.expectCalls("create a", "delete a", "create a")
}

func lateThing(key string) string {
	return testThing("a", `$lifecycle: create_before_destroy: true, key: "`+key+`"`)
}

// withDeposed returns a lab in which a's replacement could not delete the old object, and that object's id.
func withDeposed(t *testing.T) (*lab, string) {
	l := newLab(t, lateThing("1"))
	l.converge("create a")
	old := l.attribute("a", "id")
	l.source(lateThing("2"))
	l.faults("a", "delete:error")
	l.failApply(l.expect("replace a"), "delete of a failed")
	l.faults("a")
	l.expectCalls("create a", "create a")
	if record := l.record("a"); len(record.Deposed) != 1 || l.attribute("a", "key") != "2" {
		t.Fatalf("the record is %+v", record)
	}
	return l, old
}

func TestDeposedObjectIsDeletedByTheNextPlan(t *testing.T) {
	l, old := withDeposed(t)
	current, doc := l.attribute("a", "id"), l.expect("record a", "delete a")
	if doc.Changes[1].Deposed == "" || doc.Summary.Destroy != 1 {
		t.Errorf("the plan is %+v", doc)
	}
	l.apply(doc)
	l.expect()
	if deleted := l.ledger("delete"); len(deleted) != 1 || deleted[0].ID != old || deleted[0].Identity != old || deleted[0].Private != "planned:"+old {
		t.Errorf("the provider deleted %+v, want %s as its destroy was planned", deleted, old)
	}
	l.expectAttribute("a", "id", current)
}

func TestDeposedObjectThatIsGoneIsOnlyForgotten(t *testing.T) {
	l, old := withDeposed(t)
	l.must(l.world.Remove(old))
	l.faults("a", "delete:error") // as many providers do when asked to delete what is not there
	l.converge("record a", "delete a")
	if record := l.record("a"); len(record.Deposed) != 0 {
		t.Errorf("the record is %+v", record)
	}
}

func TestDeposedObjectsPileUpAndGoWithTheirResource(t *testing.T) {
	l, _ := withDeposed(t)
	l.source(lateThing("3"))
	l.faults("a", "delete:error")
	l.failApply(l.plan(engine.PlanRequest{}))
	l.faults("a")
	l.source("")
	if result := l.converge("delete a", "delete a", "delete a"); result.Destroyed != 3 || len(l.objects()) != 0 || l.record("a") != nil {
		t.Errorf("the result is %+v, and %+v are left", result, l.objects())
	}
}

func TestCreateBeforeDestroyKeepsTheOldObjectUntilANewOneIsWhole(t *testing.T) {
	l := newLab(t, lateThing("1"))
	l.converge("create a")
	old := l.attribute("a", "id")
	l.source(lateThing("2"))

	l.faults("a", "create:error")
	l.failApply(l.expect("replace a"))
	l.expectAttribute("a", "id", old)

	l.faults("a", "create:partial")
	l.failApply(l.expect("replace a"))
	l.expectCalls("create a", "create a")

	l.faults("a")
	l.apply(l.plan(engine.PlanRequest{}))
	l.expectCalls("create a", "delete a", "delete a")
	l.expect()
	l.expectAttribute("a", "id", l.objects()[0].ID)
}

func TestProviderCrashLeavesItsOperationUncertain(t *testing.T) {
	l := newLab(t, testThing("a", "")+testThing("b", "value: a.id"))
	l.faults("a", "plan:crash")
	l.failPlan("a: planning: provider plangate/test crashed", "panic: plan of a crashed on purpose")

	l.faults("a")
	l.faults("b", "create:crash_after")
	failure := l.failApply(l.expect("create a", "create b"), "b: creating: provider plangate/test crashed")
	if !slices.Equal(failure.Details.Uncertain, []string{"b"}) || !l.record("b").Uncertain {
		t.Errorf("the outcome is %+v", failure.Details.Outcome)
	}
	l.faults("b")
	if doc := l.expect("create b"); !doc.Changes[0].Uncertain {
		t.Errorf("the change is %+v", doc.Changes[0])
	}

	// The object was made, so the cure is to adopt it.
	l.source(testThing("a", "") + testThing("b", `value: a.id, $import: "`+l.objects()[1].ID+`"`))
	l.converge("import b")
	l.expectCalls("create a", "create b")
}

func TestCrashDuringADeleteIsSettledByARead(t *testing.T) {
	l := newLab(t, testThing("a", ""))
	l.converge("create a")
	l.source("")
	l.faults("a", "delete:crash_after")
	l.failApply(l.expect("delete a"), "crashed")
	l.converge("delete a")
	l.expectCalls("create a", "delete a")
}

func TestFailedReadIsNotMistakenForADeletion(t *testing.T) {
	l := newLab(t, testThing("a", ""))
	l.converge("create a")
	l.faults("a", "read:error")
	_, err := l.Drift(t.Context(), operator, engine.DriftRequest{})
	expectError(t, err, engine.ProviderError, "a: reading: read of a failed on purpose")
	l.faults("a")
	l.expect()
}

func TestProviderMayRefuseToPlanADestroy(t *testing.T) {
	l := newLab(t, testThing("a", ""))
	l.converge("create a")
	l.source("")
	l.faults("a", "plan_destroy:error")
	l.failPlan("plan_destroy of a failed")
}
