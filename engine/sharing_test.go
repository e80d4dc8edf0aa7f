package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/plangate/plangate/engine"
)

const (
	anID   = "$builtin.#Resource.builtin_id"
	aValue = "$builtin.#Resource.builtin_value"
)

func TestPartsOfAPlanRunInDependencyOrderAndOnce(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, importPravo+"a: "+anID+"\nb: "+aValue+" & {input: a.id}\nc: "+anID+"\nout: pravo.#Output & {value: b.input}")
	if doc := e.plan(engine.PlanRequest{Only: []string{"b"}}); !slices.Equal(doc.AddedDependencies, []string{"a"}) {
		t.Errorf("only added %q", doc.AddedDependencies)
	}
	doc := e.expect("create a", "create b", "create c", "record out")
	_, err := e.tryApply(doc, "b")
	if only := expectError(t, err, engine.InvalidArgument).Details.Only; !slices.Equal(only, []string{"a", "b"}) {
		t.Errorf("the smallest set is %q", only)
	}
	first := e.apply(doc, "a")
	if again := e.apply(doc, "a"); again.Txn != first.Txn || first.Remaining != 3 {
		t.Errorf("the part ran as %+v, then as %+v", first, again)
	}
	if second := e.apply(doc, "b"); second.Remaining != 1 || string(second.Outputs["out"]) != fmt.Sprintf("%q", e.attribute("a", "id")) {
		t.Errorf("the second part gave %+v", second)
	}
	if rest := e.apply(doc); rest.Added != 1 || rest.Remaining != 0 {
		t.Errorf("the rest gave %+v", rest)
	}
	e.expect()
}

func TestOnlyTheSourceOfAPlansOwnNodesStalesIt(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "gone: "+anID)
	e.converge("create gone")
	mine := "a: " + anID + "\nb: " + aValue + ` & {input: "x\(a.id)"}`
	e.source(mine)
	doc := e.expect("create a", "create b", "delete gone")
	for _, edit := range []string{"b: $lifecycle: prevent_destroy: true", "gone: " + anID, `kept: ` + anID + ` & {$from: "gone"}`} {
		e.write("other.cue", edit)
		e.write("broken.cue", "half: {")
		_, err := e.tryApply(doc)
		expectError(t, err, engine.StalePlan, "the configuration changed")
	}
	e.source("// A comment.\n" + mine)
	e.write("other.cue", "unrelated: "+anID)
	e.must(os.Remove(filepath.Join(e.dir, "broken.cue")))
	e.apply(doc, "a")
	e.source(mine)
	e.write("broken.cue", "half: {")
	if result := e.apply(doc); result.Added != 1 || result.Destroyed != 1 {
		t.Errorf("the rest gave %+v", result)
	}
}

func TestNewDependentStalesADeletion(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID)
	e.converge("create a")
	doc := e.plan(engine.PlanRequest{Replace: []string{"a"}})
	e.write("b.cue", "b: "+aValue+" & {input: a.id}")
	e.converge("create b")
	_, err := e.tryApply(doc)
	expectError(t, err, engine.StalePlan, "b has come to depend on a")
}

func TestDriftInAnInputIsFoundAndPlanned(t *testing.T) {
	t.Parallel()
	const source = `f: $builtin.#Resource.builtin_file & {path: "f.txt", content: "x"}
other: $builtin.#Resource.builtin_file & {path: "other.txt", content: "x"}
v: $builtin.#Resource.builtin_value & {input: "%d \(f.sha256)"}`
	e := newEstate(t, []string{"builtin"}, fmt.Sprintf(source, 1))
	e.converge("create f", "create other", "create v")
	e.write("f.txt", "edited")
	e.write("other.txt", "edited")
	e.expect()
	e.source(fmt.Sprintf(source, 2))
	doc := e.expect("update f", "update v")
	if want := (engine.Stats{Total: 3, Reached: 2, Skipped: 1, Refreshed: 2, Drifted: 1, NotRead: 1}); doc.Stats != want {
		t.Errorf("the stats are %+v, want %+v", doc.Stats, want)
	}
	_, err := e.Drift(t.Context(), operator, engine.DriftRequest{Only: []string{"f"}})
	e.must(err)
	if e.apply(doc); e.read("f.txt") != "x" {
		t.Error("finding the same drift again must leave the plan good")
	}
	expectChanges(t, e.plan(engine.PlanRequest{Refresh: "expired"}), "update other")
}

func TestAnApprovalDoesNotHideThatTheRootHasMovedOn(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "v: "+aValue+" & {input: 1}")
	doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{})
	e.must(err)
	e.approve(doc.PlanID)
	e.source("v: " + aValue + " & {input: 2}")
	review, err := e.Review(t.Context(), operator, doc.PlanID)
	e.must(err)
	expectWarning(t, review.Plan.Warnings, "would be refused as stale")
}

func TestApproverLearnsThatAPlanHasBeenOvertaken(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "v: "+aValue+" & {input: 1}")
	doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{})
	e.must(err)
	e.source("v: " + aValue + " & {input: 2}")
	review, err := e.Review(t.Context(), operator, doc.PlanID)
	e.must(err)
	expectWarning(t, review.Plan.Warnings, "would be refused as stale")

	e.converge("create v")
	waiting, err := e.ListPlans(t.Context(), operator, engine.ListPlansRequest{Status: engine.StatusNeedsApproval})
	if e.must(err); len(waiting) != 0 {
		t.Errorf("these still wait: %+v", waiting)
	}
	_, err = e.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: doc.PlanID})
	expectError(t, err, engine.StalePlan, "v changed in state")
}

func TestAnotherCallCannotFeedTheRestOfAPlan(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"local"}, `_name: *"one" | string @tag(name)
a: $local.#Resource.local_file & {filename: "a.txt", content: "a"}
d: $local.#Data.local_file & {filename: _name, $depends_on: [a]}
z: $local.#Resource.local_file & {filename: "z.txt", content: d.content}`)
	e.write("one", "1")
	e.write("two", "2")
	doc := e.expect("create a", "read d", "create z")
	e.apply(doc, "a")
	e.expect("create z")
	e.apply(doc, "d")
	_, err := e.Why(t.Context(), agent, engine.WhyRequest{Addrs: []string{"z"}, Inputs: engine.Inputs{Tags: map[string]string{"name": "two"}}})
	e.must(err)
	e.apply(doc)
	if got := e.read("z.txt"); got != "1" {
		t.Errorf("z holds %q", got)
	}
}

func TestResourceCanBecomeADataSource(t *testing.T) {
	t.Parallel()
	const reader = `b: $local.#Resource.local_file & {filename: "b.txt", content: a.content}` + "\n"
	e := newEstate(t, []string{"local"}, reader+`a: $local.#Resource.local_file & {filename: "a.txt", content: "managed"}`)
	e.converge("create a", "create b")
	e.write("other.txt", "read")
	e.source(reader + `a: $local.#Data.local_file & {filename: "other.txt"}`)
	if e.converge("delete a", "replace b"); e.read("b.txt") != "read" {
		t.Errorf("b holds %q", e.read("b.txt"))
	}
}

func TestUndoingAMoveRevertsItsAuthor(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID)
	e.converge("create a")
	moved := "b: " + anID + ` & {$from: "a"}`
	e.source(moved)
	doc, err := e.Plan(t.Context(), engine.Caller{Actor: "bob", Direct: true}, engine.PlanRequest{})
	e.must(err)
	e.apply(doc)
	e.source("a: " + anID)
	if reverts := e.expect("create a", "delete b").Changes[1].Reverts; reverts == nil || reverts.Actor != "bob" {
		t.Errorf("the deletion reverts %+v", reverts)
	}

	// A warm plan must notice when the old address is used again, and then given up.
	e.source(moved + "\na: " + anID)
	e.converge("create a")
	e.source(moved)
	_, err = e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "$from names a")
}

func TestAReplacementOnRequestKeepsTheAuthorOfTheConfiguration(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID+" & {bytes: 4}")
	e.converge("create a")
	e.source("a: " + anID + " & {bytes: 8}")
	written := e.converge("replace a")
	bob := engine.Caller{Actor: "bob", Direct: true}
	doc, err := e.Plan(t.Context(), bob, engine.PlanRequest{Replace: []string{"a"}})
	e.must(err)
	e.apply(doc)
	if record := e.record("a"); record.Actor != operator.Actor || record.Txn != written.Txn {
		t.Errorf("the record names %s and %s", record.Actor, record.Txn)
	}

	// Otherwise a replacement would let anyone undo another's edit unremarked.
	e.source("a: " + anID + " & {bytes: 4}")
	doc, err = e.Plan(t.Context(), bob, engine.PlanRequest{})
	e.must(err)
	if reverts := doc.Changes[0].Reverts; reverts == nil || reverts.Actor != operator.Actor {
		t.Errorf("the plan reverts %+v", reverts)
	}
}

func TestDriftFoundMeanwhileDoesNotStaleThePlanThatFindsItToo(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, `f: $builtin.#Resource.builtin_file & {path: "f.txt", content: "x"}`)
	e.converge("create f")
	e.write("f.txt", "edited")
	other, slow := e.open(), operator
	slow.Progress = func(event engine.Event) {
		if event.Phase == engine.PhaseStart {
			if _, err := other.Drift(t.Context(), operator, engine.DriftRequest{}); err != nil {
				t.Error(err)
			}
		}
	}
	doc, err := e.Plan(t.Context(), slow, engine.PlanRequest{Refresh: "all"})
	e.must(err)
	if e.apply(doc); e.read("f.txt") != "x" {
		t.Error("the file was not restored")
	}
}

func TestAProposalLeavesOutWhatIsBeingAppliedUnlessItCannot(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "busy: "+anID)
	doc := e.expect("create busy")
	e.write("unapplied.cue", "unapplied: "+anID)

	// The apply holds its lock for as long as its listener does not return.
	creating, goOn, ended := make(chan struct{}), make(chan struct{}), make(chan error)
	applier := operator
	applier.Progress = func(event engine.Event) {
		if event.Kind == engine.EventCreate && event.Phase == engine.PhaseStart {
			close(creating)
			<-goOn
		}
	}
	go func() {
		_, err := e.Apply(t.Context(), applier, engine.ApplyRequest{PlanID: doc.PlanID})
		ended <- err
	}()
	select {
	case <-creating:
	case err := <-ended:
		t.Fatalf("the apply created nothing: %v", err)
	}
	defer func() {
		close(goOn)
		e.must(<-ended)
	}()

	files := map[string]*string{"mine.cue": new("package estate\nmine: " + anID + "\n")}
	request := engine.PlanRequest{Inputs: engine.Inputs{Files: files}}
	expectChanges(t, e.plan(request), "create mine", "create unapplied")

	request.Replace = []string{"busy"}
	expectChanges(t, e.plan(request), "create busy", "create mine", "create unapplied")

	// Neither the source nor the state would have this address, so no part of a plan can name it.
	request.Replace = nil
	files["unapplied.cue"] = nil
	expectChanges(t, e.plan(request), "create busy", "create mine")
}
