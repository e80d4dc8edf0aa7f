package state

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
)

func node(i int) addr.Addr { return addr.Addr(fmt.Sprintf("node%06d", i)) }

// typical is about the size of a local_file's record. Every other one has a dependency.
func typical(i int) *Record {
	r := record(node(i), strings.Repeat("x", 64))
	r.Object.Attributes = fmt.Appendf(nil, `{"content":%q}`, strings.Repeat("x", 600))
	r.AttributeHashes = map[string]string{"content": r.ConfigHash, "filename": r.ConfigHash}
	if i%2 == 1 {
		r.Deps = []addr.Addr{node(i - 1)}
	}
	return r
}

func (e *estate) populate(records int) {
	e.must(func(tx *Tx) error {
		for i := range records {
			tx.putRecord(node(i), 1, typical(i))
		}
		return nil
	})
}

// smallChange does what the state sees of planning and applying an edit to two nodes.
func (e *estate) smallChange(id string, files int) {
	check(e.t, e.Recover(e.t.Context()))
	e.snapshot()
	e.putPlan(id, "ana", sourceOf(files, id))
	j := e.begin("ana", Claim{Writes: []addr.Addr{node(0), node(1)}})
	for i := range 2 {
		check(e.t, j.Intend(node(i), Intent{}))
		e.commit(j, Result{Addr: node(i), Record: typical(i), Changed: 1, Done: true})
	}
	e.finish(j, Ending{Status: report.Applied})
}

func TestWarmWorkDoesNotGrowWithTheEstate(t *testing.T) {
	measure := func(records int) Work {
		e := newEstate(t)
		e.populate(records)
		e.smallChange("warm-up", 1)
		before := e.Work()
		e.smallChange("measured", 1)
		after := e.Work()
		return Work{after.RecordsRead - before.RecordsRead, after.KeysRead - before.KeysRead, after.KeysWritten - before.KeysWritten, after.Calls - before.Calls}
	}
	if small, large := measure(10), measure(2000); small != large || large.RecordsRead != 4 {
		t.Errorf("one change costs %+v among 10 records and %+v among 2,000", small, large)
	}
}

func TestAnEditStoresOneFileAndOneList(t *testing.T) {
	e := newEstate(t)
	e.putPlan("first", "ana", sourceOf(500, ""))
	before := e.keys(blobPrefix)
	e.putPlan("second", "ana", sourceOf(500, "edited"))
	want(t, "new blobs", e.keys(blobPrefix)-before, "2")
}

func onEachBackend(b *testing.B, run func(*testing.B, *estate)) {
	b.Run("bbolt", func(b *testing.B) { run(b, newEstate(b)) })
	b.Run("postgres", func(b *testing.B) { run(b, openEstate(b, enginetest.Postgres(b).URL)) })
}

func atEachSize(b *testing.B, run func(e *estate, records int)) {
	for _, records := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			onEachBackend(b, func(b *testing.B, e *estate) {
				e.populate(records)
				run(e, records)
				for b.Loop() {
					run(e, records)
				}
			})
		})
	}
}

func BenchmarkColdSnapshot(b *testing.B) {
	atEachSize(b, func(e *estate, _ int) {
		e.warm.Store(nil)
		e.snapshot()
	})
}

func BenchmarkSmallChange(b *testing.B) {
	atEachSize(b, func(e *estate, records int) { e.smallChange(randomHex(8), records/100) })
}

// BenchmarkJournal takes 10,000 locks, and commits an intent and a result for each from ten goroutines.
func BenchmarkJournal(b *testing.B) {
	const records, workers = 10_000, 10
	var claim Claim
	for i := range records {
		claim.Writes = append(claim.Writes, node(i))
	}
	onEachBackend(b, func(b *testing.B, e *estate) {
		for b.Loop() {
			j := e.begin("ana", claim)
			var all sync.WaitGroup
			for worker := range workers {
				all.Go(func() {
					for i := worker; i < records; i += workers {
						check(b, j.Intend(node(i), Intent{Action: report.Create}))
						e.commit(j, Result{Addr: node(i), Record: typical(i), Added: 1, Done: true})
					}
				})
			}
			all.Wait()
			e.finish(j, Ending{Status: report.Applied})
		}
	})
}
