package engine_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

// count returns the work that a function makes the engine do.
func (e *estate) count(work func()) engine.Work {
	before, err := e.Work(e.t.Context())
	e.must(err)
	work()
	after, err := e.Work(e.t.Context())
	e.must(err)
	return engine.Work{
		Declarations:  after.Declarations - before.Declarations,
		Records:       after.Records - before.Records,
		Keys:          after.Keys - before.Keys,
		ProviderCalls: after.ProviderCalls - before.ProviderCalls,
		Names:         after.Names - before.Names,
	}
}

// workOfAnEdit applies an estate of files of 20 resources, and counts the work of planning and applying one edit while warm.
func workOfAnEdit(t *testing.T, files int) (planning, applying engine.Work) {
	t.Helper()
	e := newEstate(t, []string{"builtin"}, "")
	write := func(file, bytes int) {
		var text strings.Builder
		for i := file * 10; i < (file+1)*10; i++ {
			fmt.Fprintf(&text, "id%[1]d: %[2]s & {bytes: %[3]d}\nv%[1]d: %[4]s & {input: \"is \\(id%[1]d.hex)\"}\n", i, anID, bytes, aValue)
			bytes = 8
		}
		e.write(fmt.Sprintf("part%d.cue", file), text.String())
	}
	for file := range files {
		write(file, 8)
	}
	e.apply(e.plan(engine.PlanRequest{}))
	if idle := e.count(func() { e.expect() }); idle.ProviderCalls != 0 || idle.Declarations != 0 {
		t.Errorf("a plan with no change did %+v", idle)
	}
	for file := range 2 {
		write(file, 9)
		var doc *engine.Document
		planning = e.count(func() { doc = e.expect(fmt.Sprint("replace id", file*10), fmt.Sprint("update v", file*10)) })
		applying = e.count(func() { e.apply(doc) })
	}
	return planning, applying
}

func TestWorkOfAWarmEditDoesNotGrowWithTheEstate(t *testing.T) {
	t.Parallel()
	smallPlan, smallApply := workOfAnEdit(t, 2)
	largePlan, largeApply := workOfAnEdit(t, 12)
	// The source is stored in lists of about 32 files, and the changed list is checked file by file.
	largePlan.Keys -= 12 - 2
	if smallPlan != largePlan || smallApply != largeApply {
		t.Errorf("with 40 resources: plan %+v, apply %+v\nwith 240: plan %+v, apply %+v", smallPlan, smallApply, largePlan, largeApply)
	}
	// Each of the two is upgraded, read, validated and planned, and the replacement is planned twice.
	if largePlan.ProviderCalls != 9 || largePlan.Declarations > 20 || largePlan.Records > 2 {
		t.Errorf("the plan did %+v", largePlan)
	}
}

func TestReadingAPlanAgainReusesItsDocument(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID+"\nb: "+anID)
	id := e.expect("create a", "create b").PlanID
	part, err := e.ShowPlan(t.Context(), agent, engine.ShowPlanRequest{PlanID: id, Addr: "b"})
	e.must(err)
	whole, err := e.ShowPlan(t.Context(), agent, engine.ShowPlanRequest{PlanID: id})
	e.must(err)
	if expectChanges(t, whole, "create a", "create b"); &whole.Changes[1].After["id"][0] != &part.Changes[0].After["id"][0] {
		t.Error("the plan was projected again, which makes paging cost the square of its size")
	}
}

func TestWorkOfEditingAChildDoesNotGrowWithItsSiblings(t *testing.T) {
	t.Parallel()
	calls := func(siblings int) int64 {
		source := "parent: " + anID + "\n"
		for i := range siblings {
			source += fmt.Sprintf("sibling%d: %s & {input: parent.hex}\n", i, aValue)
		}
		const child = "child: " + aValue + ` & {input: "%d \(parent.hex)"}`
		e := newEstate(t, []string{"builtin"}, source+fmt.Sprintf(child, 1))
		e.apply(e.plan(engine.PlanRequest{}))
		e.source(source + fmt.Sprintf(child, 2))
		return e.count(func() { e.converge("update child") }).ProviderCalls
	}
	if few, many := calls(2), calls(40); few != many {
		t.Errorf("the edit made %d provider calls beside 2 siblings, and %d beside 40", few, many)
	}
}

func TestWorkOfAdmittingANewFileDoesNotGrowWithTheEstate(t *testing.T) {
	t.Parallel()
	const file = `f%[1]d: $builtin.#Resource.builtin_file & {path: "f%[1]d.txt", content: "x"}` + "\n"
	examined := func(files int) (names int64) {
		var source strings.Builder
		for i := range files {
			fmt.Fprintf(&source, file, i)
		}
		e := newEstate(t, []string{"builtin"}, source.String())
		e.apply(e.plan(engine.PlanRequest{}))
		for i := files; i < files+2; i++ {
			e.write(fmt.Sprintf("new%d.cue", i), fmt.Sprintf(file, i))
			doc := e.expect(fmt.Sprint("create f", i))
			names = e.count(func() { e.apply(doc) }).Names
		}
		return names
	}
	// Each admission examines the one record that was written since the last.
	if few, many := examined(2), examined(60); few != 1 || many != 1 {
		t.Errorf("admission examined %d records among 2, and %d among 60", few, many)
	}
}

func TestAChangedParentCostsItsChildrenAndNotTheEstate(t *testing.T) {
	t.Parallel()
	calls := func(children, strangers int) int64 {
		source := testThing("parent", "") + testThing("other", "")
		for i := range children {
			source += testThing(fmt.Sprint("child", i), "value: parent.id")
		}
		for i := range strangers {
			source += testThing(fmt.Sprint("stranger", i), "value: other.id")
		}
		e := newEstate(t, []string{"test"}, source)
		objects := world.World(filepath.Join(e.dir, ".testprovider"))
		e.apply(e.plan(engine.PlanRequest{}))
		parent, err := objects.Get(e.attribute("parent", "id"))
		e.must(err)
		e.source(source + testThing("late", `value: parent.id, faults: ["create:wait"]`))
		doc := e.expect("create late")
		return e.count(func() {
			// The new child changes its parent, as an attachment changes its role.
			ended := startApply(e.Engine, doc)
			e.must(objects.Await(t.Context(), "wait", "late"))
			parent.Size++
			e.must(objects.Put(*parent))
			e.must(objects.OpenGate("late"))
			e.must(<-ended)
		}).ProviderCalls
	}
	small := calls(2, 2)
	if large := calls(2, 30); large != small {
		t.Errorf("the apply made %d provider calls beside 2 strangers, and %d beside 30", small, large)
	}
	// Each child is upgraded and read.
	if wide := calls(5, 2); wide != small+3*2 {
		t.Errorf("the apply made %d provider calls for 2 children, and %d for 5", small, wide)
	}
}

// BenchmarkMasking plans an estate with as many recorded secrets as data sources.
func BenchmarkMasking(b *testing.B) {
	for _, size := range []int{50, 500} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var source strings.Builder
			for i := range size {
				fmt.Fprintf(&source, "key%d: $tls.#Resource.tls_private_key & {algorithm: \"ED25519\"}\n", i)
				fmt.Fprintf(&source, "file%d: $local.#Data.local_file & {filename: \"notes.txt\"}\n", i)
			}
			e := newEstate(b, []string{"tls", "local"}, source.String())
			e.write("notes.txt", strings.Repeat("Nothing here is a secret.\n", 160))
			e.apply(e.plan(engine.PlanRequest{}))
			for b.Loop() {
				e.expect()
			}
		})
	}
}

func TestAPageOfWaitingPlansDoesNotReadThemAll(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "v: "+aValue+" & {input: 1}")
	var waiting []string
	store := func(plans int) {
		for range plans {
			doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{})
			e.must(err)
			waiting = slices.Insert(waiting, 0, doc.PlanID)
		}
	}
	list := func(request engine.ListPlansRequest) (ids []string, keys int64) {
		work := e.count(func() {
			listings, err := e.ListPlans(t.Context(), operator, request)
			e.must(err)
			for _, listing := range listings {
				ids = append(ids, listing.PlanID)
			}
		})
		return ids, work.Keys
	}
	firstPage := engine.ListPlansRequest{Status: engine.StatusNeedsApproval, Limit: 2}

	store(3)
	_, few := list(firstPage)
	const more = 12
	store(more)
	ids, many := list(firstPage)
	// The order of the plans is scanned 64 keys at a time, so one key of each is still read.
	if !slices.Equal(ids, waiting[:2]) || many > few+more {
		t.Errorf("the page is %v, not %v, and read %d keys after %d", ids, waiting[:2], many, few)
	}

	// These hide the second plan from the first batch, and from the one after it.
	for _, id := range waiting[1:11] {
		e.approve(id)
	}
	if ids, _ = list(firstPage); !slices.Equal(ids, []string{waiting[0], waiting[11]}) {
		t.Errorf("beyond the approved plans, the page is %v of %v", ids, waiting)
	}
	firstPage.Before = waiting[13]
	if ids, _ = list(firstPage); !slices.Equal(ids, waiting[14:]) {
		t.Errorf("the last page is %v of %v", ids, waiting)
	}
}
