package engine_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

const everyNesting = `n: $test.#Resource.test_nested & {
	block_single: {key: "s", password: "written-only"}
	block_group: key: "g"
	block_list: [{key: "l0", secret: "hush-hush"}, {key: "l1", password: "written-only"}]
	block_set: [%[1]s]
	block_map: "a-b": key: "m"
	attr_single: key: "s"
	attr_list: [{key: "l0", weight: 7}]
	attr_set: [%[1]s]
	attr_map: x: {key: "m", secret: "hush-hush", password: "written-only"}
	anything: [1, {a: "b"}]
}
`

// uids returns the computed members of n's objects, by attribute and key.
func (l *lab) uids() map[string]string {
	found := map[string]string{}
	for name, raw := range l.record("n").Attributes {
		for _, object := range regexp.MustCompile(`\{[^{}]*\}`).FindAll(raw, -1) {
			var member struct{ Key, UID string }
			if l.must(json.Unmarshal(object, &member)); member.UID != "" {
				found[name+" "+member.Key] = member.UID
			}
		}
	}
	return found
}

func TestComputedMembersSurviveInEveryNesting(t *testing.T) {
	l := newLab(t, fmt.Sprintf(everyNesting, `{key: "a"}, {key: "b", secret: "hush-hush"}`))
	doc := l.expect("create n")
	l.apply(doc)
	before := l.uids()
	if len(before) != 12 {
		t.Fatalf("the members are %v", before)
	}
	expectChanges(t, l.plan(engine.PlanRequest{Full: true}))
	l.expectDrifted()

	l.source(fmt.Sprintf(everyNesting, `{key: "c"}, {key: "b", secret: "hush-hush"}`))
	update := l.expect("update n")
	if changed := update.Changes[0].Changed; !slices.Equal(changed, []string{"attr_set", "block_set"}) {
		t.Errorf("the plan changes %q", changed)
	}
	l.apply(update)
	after := l.uids()
	for member, uid := range before {
		if !strings.HasSuffix(member, " a") && after[member] != uid {
			t.Errorf("the uid of %s went from %s to %s", member, uid, after[member])
		}
	}
	if after["block_set c"] == "" || after["block_set c"] == before["block_set a"] {
		t.Errorf("the new element has the uid %q", after["block_set c"])
	}
	records, err := l.Records(t.Context(), agent, engine.RecordsRequest{})
	l.must(err)
	l.expectUnshown("hush-hush", doc, update, records)
	l.expectUnshown("written-only", doc, update, l.record("n"))

	l.source(fmt.Sprintf(everyNesting, `{key: "b", secret: "hush-hush"}, {key: "c"}`))
	l.expect()
}

func TestAbsentBlocksAreEmptyAndAbsentAttributesNull(t *testing.T) {
	l := newLab(t, `n: $test.#Resource.test_nested & {}`)
	l.converge("create n")
	for name, want := range map[string]string{
		"block_single": "null", "block_list": "[]", "block_set": "[]", "block_map": "{}", "attr_list": "null", "attr_map": "null", "anything": "null",
	} {
		l.expectAttribute("n", name, want)
	}
	if l.uids()["block_group "] == "" {
		t.Errorf("the group is %s", l.attribute("n", "block_group"))
	}
}

func TestUnknownValuesFlowIntoAndOutOfNestedObjects(t *testing.T) {
	l := newLab(t, testThing("a", "")+fmt.Sprintf(everyNesting, `{key: a.id}, {key: "\(a.id)-2"}, {key: "known"}`)+
		testThing("z", `value: "\(n.block_list[1].uid) \(n.attr_map.x.uid) \(n.block_group.weight)"`))
	l.converge("create a", "create n", "create z")
	uids := l.uids()
	if uids["block_set "+l.attribute("a", "id")] == "" || len(uids) != 14 {
		t.Errorf("the members are %v", uids)
	}
	l.expectAttribute("z", "value", uids["block_list l1"]+" "+uids["attr_map m"]+" 1")
}

func TestOptionalComputedAttributeKeepsItsValueWhenUnset(t *testing.T) {
	l := newLab(t, testThing("a", "size: 5"))
	l.converge("create a")
	l.source(testThing("a", `value: "new"`))
	l.converge("update a")
	l.expectAttribute("a", "size", "5")
}

func TestPrivateBytesAndIdentityTravelThroughEveryStep(t *testing.T) {
	l := newLab(t, "")
	l.must(l.world.Put(world.Object{ID: "old", Name: "a", Size: 1}))
	l.source(testThing("a", `$import: "old"`))
	l.converge("import a")
	l.source(testThing("a", `value: "new"`))
	l.converge("update a")
	l.source("")
	l.converge("delete a")

	var steps []string
	for _, entry := range l.ledger("read", "update", "plan_destroy", "delete") {
		if steps = append(steps, entry.Op+" with "+entry.Private); entry.Identity != "old" {
			t.Errorf("%s came with the identity %q", entry.Op, entry.Identity)
		}
	}
	want := []string{
		"read with imported:old", "read with read:old", "update with planned:old",
		"read with applied:old", "plan_destroy with read:old", "delete with planned:old",
	}
	if steps = slices.Compact(steps); !slices.Equal(steps, want) {
		t.Errorf("the steps were %q, want %q", steps, want)
	}
}

// release installs the test provider with another schema for test_versioned.
func (l *lab) release(name, source string) {
	l.t.Helper()
	if runtime.GOOS == "windows" {
		enginetest.Skip(l.t, "needs a Unix shell")
	}
	path := filepath.Join(l.t.TempDir(), "terraform-provider-test")
	script := fmt.Sprintf("#!/bin/sh\nTESTPROVIDER_SCHEMA=%s exec '%s'\n", name, enginetest.TestProvider(l.t))
	l.must(os.WriteFile(path, []byte(script), 0o700))
	l.write("providers.cue", fmt.Sprintf("import \"pravo.dev/providers/plangate/test\"\n$test: test.#Provider & {$path: %q}", path))
	l.source(source)
	_, err := l.Init(l.t.Context(), operator, engine.InitRequest{Upgrade: true})
	l.must(err)
}

func versioned(fields string) string {
	return `v: $test.#Resource.test_versioned & {name: "v", ` + fields + "}\n"
}

func TestRecordIsUpgradedToANewerSchemaAndNeverBack(t *testing.T) {
	l := newLab(t, versioned(`size: "3"`))
	l.converge("create v")
	id := l.attribute("v", "id")

	l.release("1", versioned("bytes: 3")+testThing("a", "size: v.bytes"))
	l.converge("record v", "create a")
	l.expectAttribute("v", "bytes", "3")
	upgrades := len(l.ledger("upgrade"))
	l.expectDrifted()
	if upgrades == 0 || len(l.ledger("upgrade")) != upgrades {
		t.Errorf("the record was upgraded %d times before its apply, and %d in all", upgrades, len(l.ledger("upgrade")))
	}
	for _, read := range l.ledger("read") {
		if read.Name == "v" && read.Identity != id {
			t.Errorf("v was read with the identity %q", read.Identity)
		}
	}

	l.release("", versioned(`size: "4"`))
	l.failPlan("v: upgrading its record: the record was written by a newer provider")
	l.expectAttribute("v", "bytes", "3")
}

func TestAttributeThatTheSchemaLostIsDropped(t *testing.T) {
	l := newLab(t, versioned(`size: "3"`)+testThing("a", "value: v.id"))
	l.converge("create v", "create a")
	l.release("trimmed", versioned(`size: "3"`)+testThing("a", "value: v.id")+testThing("b", "value: v.size"))
	l.apply(l.plan(engine.PlanRequest{}))
	l.expectCalls("create a", "create b")
	l.expect()

	l.release("trimmed", versioned(`size: "4"`))
	l.apply(l.plan(engine.PlanRequest{}))
	if _, kept := l.record("v").Attributes["obsolete"]; kept || l.attribute("v", "size") != "4" {
		t.Errorf("the record is %+v", l.record("v"))
	}
}

func TestRecordOfAnOlderSchemaCanBeDeleted(t *testing.T) {
	l := newLab(t, versioned(`size: "3"`))
	l.converge("create v")
	l.release("1", "")
	l.converge("delete v")
}

func TestEachInstanceServesItsOwnResources(t *testing.T) {
	l := newLab(t, "")
	l.write("providers.cue", fmt.Sprintf(`import "pravo.dev/providers/plangate/test"
$east: test.#Provider & {$path: %[1]q, label: "east"}
$west: test.#Provider & {$path: %[1]q, label: "west"}`, enginetest.TestProvider(t)))
	l.source(`east: $east.#Resource.test_thing & {name: "east"}
west: $west.#Resource.test_thing & {name: "west"}`)
	l.converge("create east", "create west")
	l.source("")
	l.apply(l.plan(engine.PlanRequest{}))
	l.expect()
	for _, entry := range l.ledger("plan", "create", "read", "delete") {
		if entry.Label != entry.Name {
			t.Errorf("%s of %s went to %s", entry.Op, entry.Name, entry.Label)
		}
	}
}

func TestFunctionIsCalledOnceItsArgumentsAreKnown(t *testing.T) {
	l := newLab(t, testThing("a", "")+`joined: $test.#Function.join & {args: ["+", "x", a.id]}`+"\n"+testThing("b", "value: joined.result"))
	doc := l.expect("create a", "create b")
	if value := string(doc.Changes[1].After["value"]); !strings.Contains(value, "$unknown") {
		t.Errorf("the plan has the value %s", value)
	}
	l.apply(doc)
	l.expectAttribute("b", "value", "x+"+l.attribute("a", "id"))

	l.source(`joined: $test.#Function.join & {args: ["fail"]}` + "\n" + testThing("b", "value: joined.result"))
	l.failPlan("joined: calling: function join: join failed on purpose")
}
