package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

// operations applies a plan, and returns its finished operations in order.
func (e *estate) operations(doc *engine.Document) (done []string, result *engine.ApplyResult) {
	e.t.Helper()
	watcher := operator
	watcher.Progress = func(event engine.Event) {
		if event.Phase == engine.PhaseDone && event.Addr != "" {
			done = append(done, event.Kind+" "+event.Addr)
		}
	}
	result, err := e.Apply(e.t.Context(), watcher, engine.ApplyRequest{PlanID: doc.PlanID})
	e.must(err)
	return done, result
}

func expectWarning(t testing.TB, warnings []string, part string) {
	t.Helper()
	if !slices.ContainsFunc(warnings, func(warning string) bool { return strings.Contains(warning, part) }) {
		t.Errorf("no warning holds %q: %q", part, warnings)
	}
}

func TestPreventDestroyOutlivesItsDeclaration(t *testing.T) {
	t.Parallel()
	const key = `key: $tls.#Resource.tls_private_key & {algorithm: %q, %s}`
	e := newEstate(t, []string{"tls"}, fmt.Sprintf(key, "ED25519", "$lifecycle: prevent_destroy: true"))
	e.converge("create key")
	for _, source := range []string{"", fmt.Sprintf(key, "ECDSA", "")} {
		e.source(source)
		_, err := e.tryPlan(engine.PlanRequest{})
		expectError(t, err, engine.Forbidden, "key has prevent_destroy set", "prevent_destroy: false")
	}
	e.source(fmt.Sprintf(key, "ED25519", ""))
	e.expect()

	e.source(fmt.Sprintf(key, "ED25519", "$lifecycle: prevent_destroy: false"))
	_, err := e.tryPlan(engine.PlanRequest{Destroy: true})
	expectError(t, err, engine.Forbidden)
	doc := e.expect("record key")
	if !doc.Changes[0].LiftsPreventDestroy || doc.Summary != (engine.Summary{}) {
		t.Errorf("lifting shows as %+v", doc)
	}
	e.apply(doc)
	e.source("")
	e.converge("delete key")
}

func TestLateDeletionThatTakesTheNewObjectIsNoticed(t *testing.T) {
	t.Parallel()
	const file = `f: $local.#Resource.local_file & {filename: "f.txt", content: %q, $lifecycle: create_before_destroy: true}`
	e := newEstate(t, []string{"local"}, fmt.Sprintf(file, "one"))
	e.converge("create f")
	e.source(fmt.Sprintf(file, "two"))
	expectWarning(t, e.apply(e.expect("replace f")).Warnings, "f: deleting an old object also removed this new one")
	if drift := e.record("f").Drift; drift != "gone" {
		t.Errorf("the record's mark is %q, want gone", drift)
	}
	e.converge("create f")
	if got := e.read("f.txt"); got != "two" {
		t.Errorf("the file holds %q", got)
	}
}

func TestCreateBeforeDestroySpreadsToARenamedDependency(t *testing.T) {
	t.Parallel()
	const source = `%[1]s: $random.#Resource.random_id & {byte_length: 8}
f: $local.#Resource.local_file & {filename: "\(%[1]s.hex).txt", content: "x", $lifecycle: create_before_destroy: true}`
	e := newEstate(t, []string{"random", "local"}, fmt.Sprintf(source, "a"))
	e.converge("create a", "create f")
	e.source(fmt.Sprintf(source, "b"))
	doc := e.expect("delete a", "create b", "replace f")
	_, err := e.tryApply(doc, "a")
	expectError(t, err, engine.InvalidArgument, "also needs b, f")
	done, _ := e.operations(doc)
	if want := []string{"create b", "create f", "destroy f", "destroy a"}; !slices.Equal(done, want) {
		t.Errorf("the order was %q, want %q", done, want)
	}
	e.read(e.attribute("b", "hex") + ".txt")
	e.expect()
}

func TestRenamedFileSurvivesTheDeletionOfItsOldSelf(t *testing.T) {
	t.Parallel()
	const file = `: $local.#Resource.local_file & {filename: "f.txt", content: "x"}`
	e := newEstate(t, []string{"local"}, "web"+file)
	e.converge("create web")
	e.source("site" + file)
	doc := e.expect("create site", "delete web")
	expectWarning(t, doc.Hints, `add $from: "web" to site`)
	if done, _ := e.operations(doc); !slices.Equal(done, []string{"destroy web", "create site"}) {
		t.Errorf("the order was %q", done)
	}
	e.source(`secret: $local.#Resource.local_sensitive_file & {filename: "f.txt", content: "x"}`)
	if done, _ := e.operations(e.expect("create secret", "delete site")); !slices.Equal(done, []string{"destroy site", "create secret"}) {
		t.Errorf("with another type, the order was %q", done)
	}
	e.read("f.txt")
}

func TestDeletionFollowsTheDependenciesInTheRecords(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, `a: $builtin.#Resource.builtin_id
b: $builtin.#Resource.builtin_id
c: $builtin.#Resource.builtin_value & {input: b.id}`)
	e.converge("create a", "create b", "create c")
	e.write("later.cue", `b: $depends_on: [a]`)
	e.converge("record b")
	e.source("")
	e.write("later.cue", "")
	if done, _ := e.operations(e.expect("delete c", "delete b", "delete a")); !slices.Equal(done, []string{"destroy c", "destroy b", "destroy a"}) {
		t.Errorf("the order was %q", done)
	}
}

func TestResourceThatDoesNotConvergeIsFlagged(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"tls"}, `key: $tls.#Resource.tls_private_key & {algorithm: "ED25519"}
cert: $tls.#Resource.tls_self_signed_cert & {
	private_key_pem: key.private_key_pem, allowed_uses: ["server_auth"], subject: [{common_name: "web.example"}]
	validity_period_hours: 1, early_renewal_hours: 2
}`)
	expectWarning(t, e.apply(e.expect("create key", "create cert")).Warnings, "cert: it does not converge")
	found, err := e.Drift(t.Context(), operator, engine.DriftRequest{})
	e.must(err)
	if len(found.Drifted) != 1 || found.Drifted[0].Addr != "cert" || found.Drifted[0].Action != engine.ActionReplace {
		t.Errorf("drift found %+v", found.Drifted)
	}
	expectWarning(t, e.expect("replace cert").Warnings, "does not converge")
}

func TestIgnoredChangesStayAsTheyAre(t *testing.T) {
	t.Parallel()
	const source = `v: $builtin.#Resource.builtin_value & {input: %q, $lifecycle: ignore_changes: %s}
w: $builtin.#Resource.builtin_value & {input: v.input}`
	e := newEstate(t, []string{"builtin"}, fmt.Sprintf(source, "first", `["input"]`))
	e.converge("create v", "create w")
	for i, ignored := range []string{`["input"]`, `"*"`} {
		e.source(fmt.Sprintf(source, fmt.Sprint("edit", i), ignored))
		e.converge("record v")
	}
	if v, w := e.attribute("v", "input"), e.attribute("w", "input"); v != "first" || w != "first" {
		t.Errorf("the inputs are %q and %q", v, w)
	}
	e.source(fmt.Sprintf(source, "edit1", "[]"))
	e.converge("update v", "update w")
}

func TestMoveIsAChangeInThePlan(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, `old: id: $builtin.#Resource.builtin_id
old: v: $builtin.#Resource.builtin_value & {input: "one"}
user: $builtin.#Resource.builtin_value & {input: old.id.id}`)
	e.converge("create old.id", "create old.v", "create user")
	id := e.attribute("old.id", "id")
	e.source(`new: $from: "old"
new: id: $builtin.#Resource.builtin_id
new: v: $builtin.#Resource.builtin_value & {input: "two"}
user: $builtin.#Resource.builtin_value & {input: new.id.id}`)
	expectChanges(t, e.plan(engine.PlanRequest{Only: []string{"old.id"}}), "move new.id", "record user")
	doc := e.expect("move new.id", "update new.v", "record user")
	if e.record("new.id") != nil || doc.Changes[1].From != "old.v" || doc.Stats.Moved != 2 {
		t.Fatalf("planning moved a record, or does not show the moves: %+v", doc)
	}
	_, err := e.tryApply(doc, "new.id")
	expectError(t, err, engine.InvalidArgument, "also needs user")
	e.apply(doc)
	e.expect()
	if e.record("old.id") != nil || e.record("old.v") != nil || e.attribute("new.id", "id") != id {
		t.Error("the objects did not move whole")
	}
}

func TestMoveThatWouldLoseAnObjectIsRefused(t *testing.T) {
	t.Parallel()
	const id = "$builtin.#Resource.builtin_id"
	e := newEstate(t, []string{"builtin"}, "a: "+id+"\nb: "+id)
	e.converge("create a", "create b")
	for source, want := range map[string]string{
		`a: ID, b: ID, c: ID & {$from: "a"}`:                                  "is still declared",
		`b: ID & {$from: "a"}`:                                                "has a record, and so has this address",
		`b: ID, c: ID & {$from: "a"}, d: ID & {$from: "a"}`:                   "a",
		`b: ID, c: $builtin.#Resource.builtin_value & {input: 1, $from: "a"}`: "is a builtin_id",
	} {
		e.source(strings.ReplaceAll(source, "ID", id))
		_, err := e.tryPlan(engine.PlanRequest{})
		expectError(t, err, engine.InvalidSpec, "$from", want)
	}
}

func TestImportIsAChangeInThePlan(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"random"}, `n: $random.#Resource.random_integer & {min: 1, max: 9, $import: "7,1,9"}`)
	doc := e.expect("import n")
	if e.record("n") != nil {
		t.Fatal("planning wrote the record")
	}
	e.apply(doc)
	if e.expect(); e.attribute("n", "result") != "7" {
		t.Errorf("the result is %s", e.attribute("n", "result"))
	}
}

func TestChangeOfTypeReplaces(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, `x: $builtin.#Resource.builtin_file & {path: "x.txt", content: "x"}`)
	e.converge("create x")
	e.source(`x: $builtin.#Resource.builtin_id`)
	e.converge("replace x")
	if _, err := os.Stat(filepath.Join(e.dir, "x.txt")); !os.IsNotExist(err) || e.record("x").Type != "builtin_id" {
		t.Errorf("the old file: %v; the record: %+v", err, e.record("x"))
	}
}

func TestDeletionAsksForAConfiguredProviderBack(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"test"}, `import t "pravo.dev/providers/plangate/test"
$other: t.#Provider & {label: "other"}
a: $other.#Resource.test_thing & {name: "a"}
b: $test.#Resource.test_thing & {name: "b"}`)
	e.converge("create a", "create b")
	if label := e.attribute("a", "label"); label != "other" {
		t.Errorf("a was made through the instance labelled %q", label)
	}
	e.source("")
	e.write("providers.cue", "")
	_, err := e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "Declare $other again")
	e.apply(e.plan(engine.PlanRequest{Only: []string{"b"}}))
	if e.record("b") != nil {
		t.Error("b, whose provider had no configuration, was not deleted")
	}
}
