package planner_test

import (
	"testing"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/testkit/fake"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// importedEstate has the objects of the things, and records that say no more than a state file does.
func importedEstate(t *testing.T, declared ...fake.Thing) *fake.Estate {
	estate := fake.NewEstate(t)
	estate.Establish(declared...)
	records := map[addr.Addr]*state.Record{}
	for a, r := range estate.Snapshot().Records.Under("") {
		records[a] = &state.Record{
			Mode: r.Mode, Type: r.Type, Provider: r.Provider, ProviderVersion: r.ProviderVersion, Instance: r.Instance,
			Object: r.Object, ReadAt: r.ReadAt, Imported: true,
		}
	}
	err := estate.Store.Update(t.Context(), func(tx *state.Tx) error {
		_, err := tx.Import(&state.Txn{ID: state.NewTxnID()}, records, map[addr.Addr]state.Output{})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return estate
}

// planAndStore plans, and writes back what the plan may, as the engine does.
func planAndStore(t *testing.T, estate *fake.Estate, request planner.Request) planner.Result {
	t.Helper()
	result := mustPlan(t, request)
	err := estate.Store.Update(t.Context(), func(tx *state.Tx) error {
		_, err := result.Reads.Store(tx)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAnEmptyPlanAdoptsImportedRecords(t *testing.T) {
	guarded := fake.Thing{Addr: "c", Value: "1", Lifecycle: protected}
	for _, mode := range []planner.RefreshMode{planner.RefreshAge, planner.RefreshAll, planner.RefreshNone} {
		estate := importedEstate(t, a, b, guarded)
		request := estate.Request(a, b, guarded)
		request.Refresh = mode

		first := planAndStore(t, estate, request).Plan
		second := estate.Plan(a, b, guarded)

		equal(t, "the first plan", outline(first), nil)
		equal(t, "the second plan", outline(second), nil)
		equal(t, "reached", []int{first.Stats.Reached, second.Stats.Reached}, []int{3, 0})
		equal(t, "b's dependencies", estate.Record("b").Deps, []addr.Addr{"a"})
		equal(t, "c is protected", estate.Record("c").PreventDestroy, true)
	}
}

func TestAnObjectThatIsAsItsSourceAsksNeedsNothingWhateverTheFileSaid(t *testing.T) {
	for _, mode := range []planner.RefreshMode{planner.RefreshAge, planner.RefreshAll} {
		estate := importedEstate(t, a)
		estate.Provider.Change("a-1", "2")
		edited := fake.Thing{Addr: "a", Value: "2"}
		request := estate.Request(edited)
		request.Refresh = mode

		equal(t, "the first plan", outline(planAndStore(t, estate, request).Plan), nil)
		equal(t, "reached by the second", estate.Plan(edited).Stats.Reached, 0)
		equal(t, "a plan of the old value", outline(estate.Plan(a)), []string{"update a"})
	}
}

func TestAPlanThatIsNotEmptySavesWorkAndAltersNoOtherPlan(t *testing.T) {
	guarded := fake.Thing{Addr: "a", Value: "1", Lifecycle: protected}
	guarded.Lifecycle.IgnoreAll = true
	for name, change := range map[string]func(*fake.Estate) planner.Request{
		"another change": func(e *fake.Estate) planner.Request { return e.Request(guarded, b, c) },
		"a proposal": func(e *fake.Estate) planner.Request {
			request := e.Request(guarded, b)
			request.Edits = []snapshot.Edit{{Path: fake.File}}
			return request
		},
		"a question": func(e *fake.Estate) planner.Request {
			request := e.Request(guarded, b)
			request.Hypothetical = true
			return request
		},
	} {
		t.Run(name, func(t *testing.T) {
			estate := importedEstate(t, a, b)
			first := planAndStore(t, estate, change(estate)).Plan
			again := planAndStore(t, estate, change(estate)).Plan

			equal(t, "spared the second time", first.Stats.Reached-again.Stats.Reached, 2)
			equal(t, "a plan that removes both", outline(estate.Plan()), []string{"delete a", "delete b"})
			equal(t, "a plan of the applied source", outline(planAndStore(t, estate, estate.Request(a, b)).Plan), nil)
			equal(t, "b's dependencies after it", estate.Record("b").Deps, []addr.Addr{"a"})
		})
	}
}

func TestDriftInACheckedRecordIsNotSkipped(t *testing.T) {
	for _, survey := range []bool{false, true} {
		estate := importedEstate(t, a)
		planAndStore(t, estate, estate.Request(a, c))
		estate.Provider.Change("a-1", "by hand")
		request := estate.Request(a, c)
		request.Refresh = planner.RefreshAll
		request.Survey = survey
		request.Hypothetical = survey
		planAndStore(t, estate, request)

		equal(t, "the next plan", outline(estate.Plan(a)), []string{"update a"})
	}
}
