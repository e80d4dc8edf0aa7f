package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

// expectFates checks a plan's changes in any order, each written as "action addr" or "action addr from old".
func expectFates(t testing.TB, doc *engine.Document, want ...string) *engine.Document {
	t.Helper()
	var got []string
	for _, c := range doc.Changes {
		line := string(c.Action) + " " + c.Addr
		if c.From != "" {
			line += " from " + c.From
		}
		got = append(got, line)
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("the plan has %q, want %q\nwarnings: %q", got, want, doc.Warnings)
	}
	return doc
}

// settle expects the changes in any order and applies them. Then neither a warm nor a cold plan may find more.
func (e *estate) settle(want ...string) *engine.Document {
	e.t.Helper()
	doc := expectFates(e.t, e.plan(engine.PlanRequest{}), want...)
	e.apply(doc)
	e.expect()
	cold, err := e.open().Plan(e.t.Context(), operator, engine.PlanRequest{Refresh: "all"})
	e.must(err)
	expectChanges(e.t, cold)
	return doc
}

// poolOf declares the list pool, whose elements are the template with each set of fields.
func poolOf(template string, elements ...string) string {
	text := "pool: [\n"
	for _, fields := range elements {
		text += fmt.Sprintf("%s & {%s},\n", template, fields)
	}
	return text + "]\n"
}

func TestListOfRolesLosesAndGainsAnElement(t *testing.T) {
	t.Parallel()
	const role, roles = "$postgresql.#Resource.postgresql_role",
		"SELECT string_agg(rolname || oid, ' ' ORDER BY rolname) FROM pg_roles WHERE rolname IN "
	d := newDatabase(t)
	d.source(poolOf(role, `name: "a"`, `name: "b"`, `name: "c"`, `name: "d"`))
	d.apply(d.plan(engine.PlanRequest{}))
	var survivors string
	d.must(d.conn.QueryRow(t.Context(), roles+"('a', 'c', 'd')").Scan(&survivors))

	d.source(poolOf(role, `name: "a"`, `name: "c", $from: "pool[2]"`, `name: "d", login: true, $from: "pool[3]"`))
	want := []string{"delete pool[1]", "move pool[1] from pool[2]", "update pool[2] from pool[3]"}
	expectFates(t, d.plan(engine.PlanRequest{Only: []string{"pool[3]"}}), want...)
	_, err := d.tryApply(d.plan(engine.PlanRequest{}), "pool[3]")
	expectError(t, err, engine.InvalidArgument, "also needs pool[1]")
	if got := d.settle(want...).Summary; got.Move != 2 || got.Destroy != 1 || got.Change != 1 || got.Add != 0 {
		t.Errorf("the summary is %+v", got)
	}
	d.expectRow(roles+"('a', 'b', 'c', 'd')", survivors)

	d.source(poolOf(role, `name: "a"`, `name: "b"`,
		`name: "c", $from: "pool[1]"`, `name: "d", login: true, $from: "pool[2]"`))
	d.settle("create pool[1]", "move pool[2] from pool[1]", "move pool[3] from pool[2]")
	d.expectRow(roles+"('a', 'c', 'd')", survivors)
}

func TestKeysThatAreConfiguredAlikeShiftAndSwapOnce(t *testing.T) {
	t.Parallel()
	const key, plain = "$tls.#Resource.tls_private_key", `algorithm: "ED25519"`
	e := newEstate(t, []string{"tls"}, poolOf(key, plain, plain, plain))
	e.apply(e.plan(engine.PlanRequest{}))
	first, last := e.attribute("pool[0]", "id"), e.attribute("pool[2]", "id")

	e.source(poolOf(key, plain, plain+`, $from: "pool[2]"`))
	e.settle("delete pool[1]", "move pool[1] from pool[2]")
	e.source(poolOf(key, plain+`, $from: "pool[1]"`, plain+`, $from: "pool[0]"`))
	e.settle("move pool[0] from pool[1]", "move pool[1] from pool[0]")
	expectWarning(t, e.expect().Warnings, "carried out by an earlier apply")
	e.expectAttribute("pool[0]", "id", last)
	e.expectAttribute("pool[1]", "id", first)

	e.source(poolOf(key, plain, plain))
	if warnings := e.expect().Warnings; len(warnings) > 0 {
		t.Errorf("without $from, the warnings are %q", warnings)
	}
}

func TestMovedFilesAreReplacedIntoEachOthersPaths(t *testing.T) {
	t.Parallel()
	const file = "$local.#Resource.local_file"
	at := func(index int, content, more string) string {
		return fmt.Sprintf(`filename: "%d.txt", content: %q, %s`, index, content, more)
	}
	e := newEstate(t, []string{"local"}, poolOf(file, at(0, "a", ""), at(1, "b", ""), at(2, "c", "")))
	e.apply(e.plan(engine.PlanRequest{}))
	e.source(poolOf(file, at(0, "b", `$from: "pool[1]"`), at(1, "c", `$from: "pool[2]"`)))
	doc := e.settle("delete pool[0]", "replace pool[0] from pool[1]", "replace pool[1] from pool[2]")
	if got := e.read("0.txt") + e.read("1.txt"); got != "bc" || len(doc.Warnings) > 0 {
		t.Errorf("the files hold %q, and the warnings are %q", got, doc.Warnings)
	}
}

func TestARenameCountsEachResourceOnceAndDisplacesNothing(t *testing.T) {
	group := func(name, from string) string {
		return fmt.Sprintf(`%s: {%s base: $test.#Resource.test_thing & {name: "base"}
			top: $test.#Resource.test_thing & {name: "top", key: base.id}}`, name, from)
	}
	l := newLab(t, group("old", ""))
	l.apply(l.plan(engine.PlanRequest{}))
	l.source(group("renamed", `$from: "old",`))
	doc := l.plan(engine.PlanRequest{})
	if doc.Summary.Move != 2 || doc.Summary.BlastRadius != 2 {
		t.Errorf("the summary is %+v", doc.Summary)
	}
	if reasons := doc.Changes[0].Reasons; !slices.Equal(reasons, []string{"moved from old.base"}) {
		t.Errorf("the reasons are %q", reasons)
	}
}

func TestDisplacedGroupIsDeletedDependentsFirst(t *testing.T) {
	group := func(name, from string) string {
		return fmt.Sprintf(`{%s base: $test.#Resource.test_thing & {name: "%s"}
			top: $test.#Resource.test_thing & {name: "%[2]s-top", key: base.id}}`, from, name)
	}
	l := newLab(t, "pool: ["+group("a", "")+","+group("b", "")+"]")
	l.apply(l.plan(engine.PlanRequest{}))
	l.source("pool: [" + group("b", `$from: "pool[1]",`) + "]")
	l.settle("delete pool[0].base", "delete pool[0].top",
		"move pool[0].base from pool[1].base", "move pool[0].top from pool[1].top")
	deleted := l.ledger("delete")
	if len(deleted) != 2 || deleted[0].Name != "a-top" || deleted[1].Name != "a" {
		t.Errorf("the deletions were %+v", deleted)
	}
}

func TestChainOfMovesOutlivesFailures(t *testing.T) {
	const thing = "$test.#Resource.test_thing"
	l := newLab(t, poolOf(thing, `name: "a"`, `name: "b"`, `name: "c"`))
	l.apply(l.plan(engine.PlanRequest{}))
	c := l.attribute("pool[2]", "id")
	l.source(poolOf(thing, `name: "b", key: "new", $from: "pool[1]"`, `name: "c", $from: "pool[2]"`))
	l.faults("a", "delete:error")
	l.faults("b", "create:error")
	l.failApply(l.plan(engine.PlanRequest{}))

	// pool[0] has no record now, and its $from names the record of c.
	l.faults("a")
	l.faults("b")
	l.settle("create pool[0]", "delete pool[0].$displaced1")
	if l.expectAttribute("pool[1]", "id", c); len(l.objects()) != 2 {
		t.Errorf("the objects are %+v", l.objects())
	}
}

func TestDisplacedObjectCanBeProtectedOrForgotten(t *testing.T) {
	const thing = "$test.#Resource.test_thing"
	l := newLab(t, poolOf(thing, `name: "a", $lifecycle: prevent_destroy: true`, `name: "b"`))
	l.apply(l.plan(engine.PlanRequest{}))
	l.source(poolOf(thing, `name: "b", $from: "pool[1]"`))
	_, err := l.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.Forbidden, "pool[0] has prevent_destroy set")
	_, err = l.tryPlan(engine.PlanRequest{Forget: []string{"pool[1]"}})
	expectError(t, err, engine.InvalidArgument, "the $from of pool[0] moves it")

	doc := l.plan(engine.PlanRequest{Forget: []string{"pool[0]"}})
	l.apply(expectFates(t, doc, "forget pool[0]", "move pool[0] from pool[1]"))
	l.expect()
	if l.expectAttribute("pool[0]", "name", "b"); len(l.objects()) != 2 {
		t.Errorf("the objects are %+v", l.objects())
	}
}

func TestFromThatMovesNothingIsReported(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID+"\nb: "+anID)
	e.converge("create a", "create b")
	e.source("a: " + anID + "\nb: " + anID + ` & {$from: "a"}`)
	expectWarning(t, e.expect().Warnings, "b: its $from moves nothing")
	e.source("a: " + anID + "\nc: " + anID + ` & {$from: "bb"}`)
	expectWarning(t, e.expect("delete b", "create c").Warnings, "c: its $from names no resource in the state")
}

func TestProviderMayReadAMovedResource(t *testing.T) {
	const source = `import t "pravo.dev/providers/plangate/test"
%[1]s: $test.#Resource.test_thing & {name: "server", %[2]s}
$inner: t.#Provider & {label: %[1]s.name}
x: $inner.#Resource.test_thing & {name: "x", key: %[1]q}`
	l := newLab(t, fmt.Sprintf(source, "old", ""))
	l.converge("create old", "create x")
	l.source(fmt.Sprintf(source, "new", `$from: "old"`))
	l.settle("move new from old", "replace x")
}

// Elements come, go, change and trade places, and each that has another index says $from its old one.
func TestShuffledListKeepsItsObjects(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 5))
	l := newLab(t, "")
	var names []string
	ids := map[string]string{}
	for round := range 25 {
		old := slices.Clone(names)
		switch edit := random.IntN(4); {
		case len(names) < 3 || edit == 0:
			names = slices.Insert(names, random.IntN(len(names)+1), fmt.Sprint("n", round))
		case edit == 1:
			at := random.IntN(len(names))
			names = slices.Delete(names, at, at+1)
		default:
			random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		}
		var elements []string
		for i, name := range names {
			fields := fmt.Sprintf(`name: %q, value: "%d"`, name, round/3)
			if was := slices.Index(old, name); was >= 0 && was != i {
				fields += fmt.Sprintf(`, $from: "pool[%d]"`, was)
			}
			elements = append(elements, fields)
		}
		l.source(poolOf("$test.#Resource.test_thing", elements...))
		if doc := l.plan(engine.PlanRequest{}); doc.Status != engine.StatusEmpty {
			l.apply(doc)
		}
		l.expect()
		for i, name := range names {
			id := l.attribute(fmt.Sprintf("pool[%d]", i), "id")
			if known := ids[name]; (known != "" && known != id) || !strings.HasPrefix(id, name+"-") {
				t.Fatalf("from %q to %q: %s had the object %q, and has %q", old, names, name, known, id)
			}
			ids[name] = id
		}
		if len(l.objects()) != len(names) {
			t.Fatalf("from %q to %q: the objects are %+v", old, names, l.objects())
		}
	}
}
