package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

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
	count := func(work func()) engine.Work {
		before, err := e.Work(t.Context())
		e.must(err)
		work()
		after, err := e.Work(t.Context())
		e.must(err)
		return engine.Work{
			Declarations: after.Declarations - before.Declarations, Records: after.Records - before.Records,
			Keys: after.Keys - before.Keys, ProviderCalls: after.ProviderCalls - before.ProviderCalls,
		}
	}
	if idle := count(func() { e.expect() }); idle.ProviderCalls != 0 || idle.Declarations != 0 {
		t.Errorf("a plan with no change did %+v", idle)
	}
	for file := range 2 {
		write(file, 9)
		var doc *engine.Document
		planning = count(func() { doc = e.expect(fmt.Sprint("replace id", file*10), fmt.Sprint("update v", file*10)) })
		applying = count(func() { e.apply(doc) })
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
		before, err := e.Work(t.Context())
		e.must(err)
		e.converge("update child")
		after, err := e.Work(t.Context())
		e.must(err)
		return after.ProviderCalls - before.ProviderCalls
	}
	if few, many := calls(2), calls(40); few != many {
		t.Errorf("the edit made %d provider calls beside 2 siblings, and %d beside 40", few, many)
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
