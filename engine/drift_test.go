package engine_test

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

// meddle changes the stored thing of that name by hand.
func (l *lab) meddle(name string, change func(*world.Object)) {
	l.t.Helper()
	for _, object := range l.objects() {
		if object.Name == name {
			change(&object)
			l.must(l.world.Put(object))
		}
	}
}

func bumpSerial(object *world.Object) { object.Serial++ }

func TestComputedAttributeIsDriftOnlyIfSomethingReadsIt(t *testing.T) {
	source := testThing("idle", "") + testThing("counted", "") +
		testThing("reader", `value: "\(counted.serial) \(idle.id)", $depends_on: [idle]`)
	l := newLab(t, source)
	l.converge("create counted", "create idle", "create reader")
	l.source(source + "idle: value: \"new\"")
	saved := l.expect("update idle")
	l.source(source)

	l.meddle("idle", bumpSerial)
	l.expectValues(l.survey("noted idle: serial").Noted[0].Difference, "serial", "1", "2")
	l.expectAttribute("idle", "serial", "2")
	l.expect()
	l.source(source + "idle: value: \"new\"")
	l.apply(saved)

	l.meddle("counted", bumpSerial)
	l.survey("drifted counted: serial")
	l.converge("record counted", "update reader")
}

func TestUpdateKeepsAnIgnoredChangeMadeSinceItsPlan(t *testing.T) {
	const ignoring = `value: "mine", size: %d, $lifecycle: ignore_changes: ["value"]`
	l := newLab(t, testThing("a", fmt.Sprintf(ignoring, 1)))
	l.converge("create a")
	l.source(testThing("a", fmt.Sprintf(ignoring, 2)))
	saved := l.expect("update a")
	l.meddle("a", func(object *world.Object) { object.Value = new("theirs") })

	l.apply(saved)

	if object := l.objects()[0]; *object.Value != "theirs" || object.Size != 2 {
		t.Errorf("the object has the value %q and the size %d", *object.Value, object.Size)
	}
	l.survey()
}

func TestSavedPlanUsesTheIgnoredValueThatItRead(t *testing.T) {
	source := testThing("a", `value: "planned", $lifecycle: ignore_changes: ["value"]`)
	l := newLab(t, source)
	l.converge("create a")
	l.source(source + testThing("b", "value: a.value"))
	saved := l.expect("create b")
	l.meddle("a", func(object *world.Object) { object.Value = new("later") })
	l.survey("noted a: upper value")

	l.apply(saved)

	l.expectAttribute("b", "value", "planned")
	l.converge("update b")
}

func TestAbandonedPlanLeavesNoTrace(t *testing.T) {
	const ignoring = `value: "1", $lifecycle: ignore_changes: ["value"]`
	const lookup = "%s: $test.#Data.test_lookup & {name: %q}\n"
	things := testThing("heeded", `value: "1"`) + testThing("ignored", ignoring)
	applied := things + fmt.Sprintf(lookup, "found", "nobody")
	l := newLab(t, applied)
	l.apply(l.expect("create heeded", "create ignored"))
	if l.record("found") == nil {
		t.Fatal("the apply did not record its plan's data source")
	}
	abandon := func(source string) {
		t.Helper()
		l.expectNoTrace(func() {
			l.source(source + testThing("extra", ""))
			l.plan(engine.PlanRequest{})
		})
		l.source(applied)
	}
	abandon(applied + fmt.Sprintf(lookup, "added", "heeded"))
	abandon(things + fmt.Sprintf(lookup, "found", "heeded"))
	abandon(things)

	l.meddle("heeded", func(object *world.Object) { object.Value = new("2") })
	l.meddle("ignored", func(object *world.Object) { object.Value = new("2") })
	abandon(testThing("heeded", ignoring) + testThing("ignored", `value: "1"`))
	abandon(applied + `$test: label: "elsewhere"` + "\n")
	abandon("")
	l.survey("drifted heeded: value", "noted heeded: upper", "noted ignored: upper value")

	l.meddle("ignored", bumpSerial)
	abandon(applied + testThing("reader", `value: "\(ignored.serial)"`))

	l.source(things)
	l.apply(l.expect("update heeded"))
	if l.record("found") != nil {
		t.Error("the apply kept the record of a data source that its source lacks")
	}
}

func TestOnlyASurveyLiftsWhatOnlyAPlanFound(t *testing.T) {
	l := newLab(t, testThing("a", ""))
	l.converge("create a")
	revision := l.record("a").Revision
	l.faults("a", "plan:restless")
	l.expect()
	l.survey("drifted a: serial")
	l.expect("update a")

	// Where the provider plans nothing, the mark asks for nothing.
	l.faults("a")
	l.expect()
	if record := l.record("a"); record.Drift != "outdated" || record.Revision != revision {
		t.Errorf("the record is %+v", record)
	}
	l.survey()
	if mark := l.record("a").Drift; mark != "" {
		t.Errorf("the mark is %s", mark)
	}
}

func TestChildThatCouldNotBeReadAfterAnApplyIsNotSkipped(t *testing.T) {
	l := newLab(t, testThing("top", "")+testThing("child", "parent: top.name")+
		testThing("grandchild", "parent: child.name"))
	l.converge("create top", "create child", "create grandchild")
	doc := l.plan(engine.PlanRequest{Replace: []string{"top"}})
	l.faults("child", "read:error")

	warnings := l.apply(doc).Warnings

	expectWarning(t, warnings, "child: the next plan reads it")
	expectWarning(t, warnings, "grandchild: its object is gone")
	l.faults("child")
	l.converge("create child", "create grandchild")
}

func TestSecretIsMaskedByWhicheverWayItEnters(t *testing.T) {
	const recorded, variable = "recorded-canary", "variable-canary"
	t.Setenv("CANARY", variable)
	source := importPravo + `key: pravo.#SecretEnv & {name: "CANARY"}` + "\n" +
		testThing("holder", fmt.Sprintf("secret: %q", recorded)) + testThing("pasted", "")
	e := newEstate(t, []string{"test"}, source)
	l := &lab{estate: e, world: world.World(e.dir + "/.testprovider")}
	l.converge("create holder", "create pasted")
	for _, name := range []string{"outside", "foreign"} {
		l.must(l.world.Put(world.Object{ID: name + "-1", Name: name, Value: new("x=" + recorded), Size: 1}))
	}
	l.meddle("pasted", func(object *world.Object) { object.Value = new("x=" + variable) })
	l.source(source + `found: $test.#Data.test_lookup & {name: "foreign"}
alias: pravo.#Env & {name: "CANARY"}
` + testThing("looked", "value: found.value") + testThing("named", "value: alias.value") +
		testThing("outside", `$import: "outside-1"`))

	report := l.drift(engine.DriftRequest{})
	doc := l.expect("create looked", "create named", "update outside", "update pasted")
	l.apply(doc)
	records, err := l.Records(t.Context(), agent, engine.RecordsRequest{})
	l.must(err)

	for _, secret := range []string{recorded, variable, "RECORDED-CANARY", "VARIABLE-CANARY"} {
		l.expectUnshown(secret, report, doc, records)
	}
	l.expect()
}

func TestDataSourceStaysPublicWhenASecretCopiesIt(t *testing.T) {
	l := newLab(t, `account: $test.#Data.test_lookup & {name: "account"}`+"\n"+
		testThing("copy", "secret: account.value")+testThing("user", "value: account.value"))
	l.must(l.world.Put(world.Object{ID: "account-1", Name: "account", Value: new("123456789012")}))
	l.converge("create copy", "create user")
}
