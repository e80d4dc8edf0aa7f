package engine_test

import (
	"strings"
	"testing"
)

func TestPlanThatBreaksTheContractIsRefused(t *testing.T) {
	l := newLab(t, testThing("a", `value: "x"`))
	l.faults("a", "plan:differs")
	l.failPlan("a: planning: the provider produced an invalid plan: value: ")
	l.faults("a", "plan:null", "legacy")
	l.failPlan("it planned no object")
}

func TestFinalPlanMustKeepWhatThePlanKnew(t *testing.T) {
	l := newLab(t, testThing("a", `value: "one"`))
	for _, faults := range [][]string{{"plan:unstable"}, {"plan:unstable", "legacy"}} {
		l.faults("a", faults...)
		l.failApply(l.expect("create a"), "a final plan that differs from the saved one: upper: ")
	}
	l.expectCalls()

	l.faults("a")
	l.converge("create a")
	l.source(testThing("a", `value: "two"`))
	doc := l.expect("update a")
	l.faults("a", "plan:replace", "legacy")
	l.failApply(doc, "planned as an update", "replace it because of value")
	l.expectCalls("create a")
}

func TestUpdateMayTurnOutToBeNothing(t *testing.T) {
	l := newLab(t, testThing("a", `value: "one"`)+testThing("b", "size: a.serial*0 + 5"))
	l.converge("create a", "create b")
	l.source(testThing("a", `value: "two"`) + testThing("b", "size: a.serial*0 + 5"))
	l.converge("update a", "update b")
	l.expectCalls("create a", "create b", "update a")
}

func TestResultThatBreaksTheContractIsRecordedAndReported(t *testing.T) {
	for name, test := range map[string]struct {
		faults []string
		want   string
	}{
		"another value":            {[]string{"apply:differs"}, "a result that differs from its plan: value: "},
		"an unknown value":         {[]string{"apply:unknown"}, "it left a value unknown"},
		"an unknown value, legacy": {[]string{"apply:unknown", "legacy"}, "it left a value unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, testThing("a", `value: "x"`)+testThing("b", "value: a.id"))
			l.faults("a", test.faults...)
			l.failApply(l.expect("create a", "create b"), "a: creating: ", test.want)
			l.expectCalls("create a")
			l.expectAttribute("a", "id", l.objects()[0].ID)
			l.faults("a")
			l.converge("replace a", "create b")
		})
	}
}

func TestSuccessWithoutAnObjectIsUncertain(t *testing.T) {
	l := newLab(t, testThing("a", ""))
	l.faults("a", "apply:null")
	l.failApply(l.expect("create a"), "it returned no object")
	if doc := l.expect("create a"); !doc.Changes[0].Uncertain {
		t.Errorf("the provider holds %+v, and the plan would make another without remark", l.objects())
	}
}

func TestLegacyTypeSystemIsTolerated(t *testing.T) {
	l := newLab(t, testThing("a", `value: "x"`))
	l.faults("a", "legacy", "plan:differs", "apply:differs")
	log := l.keepLog()
	doc := l.expect("create a")
	for _, warning := range append(doc.Warnings, l.apply(doc).Warnings...) {
		if !strings.Contains(warning, "does not converge") {
			t.Errorf("there is the warning %q", warning)
		}
	}
	log.expect("an invalid plan: value", "a result that differs from its plan: value")
	l.expectAttribute("a", "value", "x as planned as applied")
	if l.record("a").Tainted {
		t.Error("the object is tainted")
	}
}

func TestLegacyResultNeverChangesWhatADependentWasPlannedWith(t *testing.T) {
	l := newLab(t, testThing("a", `value: "x"`)+testThing("b", "value: a.value"))
	l.faults("a", "legacy", "apply:differs")
	l.failApply(l.expect("create a", "create b"), "b was not applied")
	l.expectCalls("create a")
}

func TestOnlyAChangedAttributeForcesReplacement(t *testing.T) {
	l := newLab(t, testThing("a", `key: "k", value: "one"`))
	l.faults("a", "plan:noisy")
	l.converge("create a")
	l.source(testThing("a", `key: "k", value: "two"`))
	l.converge("update a")
}

func TestUnknownAttributeForcesReplacement(t *testing.T) {
	l := newLab(t, testThing("a", `key: "1"`)+testThing("b", "key: a.id"))
	l.converge("create a", "create b")
	l.source(testThing("a", `key: "2"`) + testThing("b", "key: a.id"))
	l.converge("replace a", "replace b")
	l.expectCalls("create a", "create b", "delete b", "delete a", "create a", "create b")
}

func TestRestlessProviderGetsAWarning(t *testing.T) {
	l := newLab(t, testThing("a", ""))
	l.faults("a", "plan:restless")
	expectWarning(t, l.apply(l.expect("create a")).Warnings, "a: it does not converge")
}

func TestProviderWarningsArePassedOn(t *testing.T) {
	l := newLab(t, testThing("a", `faults: ["validate:warn", "plan:warn", "create:warn", "read:warn", "plan_destroy:warn", "delete:warn"]`)+
		`look: $test.#Data.test_lookup & {name: "other", faults: ["data:warn"]}`)
	l.faults("provider", "configure:warn")
	doc := l.expect("create a")
	for _, want := range []string{
		"$test: a warning from configure", "a: a warning from validate", "a: a warning from plan of", "look: a warning from data",
	} {
		expectWarning(t, doc.Warnings, want)
	}
	expectWarning(t, l.apply(doc).Warnings, "a: a warning from create")

	l.source("")
	doc = l.expect("delete a")
	expectWarning(t, doc.Warnings, "a: a warning from read")
	expectWarning(t, doc.Warnings, "a: a warning from plan_destroy")
	expectWarning(t, l.apply(doc).Warnings, "a: a warning from delete")
}

func TestValidationErrorNamesFileLineAndAttribute(t *testing.T) {
	l := newLab(t, testThing("a", `faults: ["validate:error"]`))
	l.failPlan("a: validating main.cue:2: value: validate of a failed on purpose")
}
