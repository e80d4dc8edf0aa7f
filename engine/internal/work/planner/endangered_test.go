package planner_test

import (
	"testing"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/testkit/fake"
)

func TestProtectedDependentsOfWhatIsDestroyedAreNamed(t *testing.T) {
	db := fake.Thing{Addr: "db", Value: "1"}
	schema := fake.Thing{Addr: "schema", Value: "=db.value"}
	guarded := fake.Thing{Addr: "schema", Value: "=db.value", Lifecycle: protected}
	table := fake.Thing{Addr: "table", Value: "=schema.value", Lifecycle: protected}
	byID := fake.Thing{Addr: "schema", Value: "=db.id", Lifecycle: protected}
	apart := fake.Thing{Addr: "schema", Value: "1", Lifecycle: protected}
	moved := fake.Thing{Addr: "moved", Name: "schema", From: "schema", Value: "=db.value"}
	onlyDB := []addr.Addr{"db"}

	type lost = map[addr.Addr][]addr.Addr
	tests := []struct {
		name              string
		recorded, declare things
		only, replace     []addr.Addr
		want              lost
	}{
		{"unchanged", things{db, guarded}, things{db, guarded}, nil, onlyDB, lost{"db": {"schema"}}},
		{"outside only", things{db, guarded}, things{db, guarded}, onlyDB, onlyDB, lost{"db": {"schema"}}},
		{"updated", things{db, byID}, things{db, byID}, nil, onlyDB, lost{"db": {"schema"}}},
		{"moved", things{db, guarded}, things{db, moved}, nil, onlyDB, lost{"db": {"moved"}}},
		{"protected by this plan", things{db, schema}, things{db, guarded}, nil, onlyDB, lost{"db": {"schema"}}},
		{"deleted from under it", things{db, guarded}, things{apart}, nil, nil, lost{"db": {"schema"}}},
		{"through another", things{db, schema, table}, things{db, schema, table}, nil, onlyDB, lost{"db": {"table"}}},
		{
			"the nearest answers", things{db, schema, table}, things{db, schema, table},
			nil, []addr.Addr{"db", "schema"}, lost{"schema": {"table"}},
		},
		{"not protected", things{db, schema}, things{db, schema}, nil, onlyDB, nil},
		{"not dependent", things{db, apart}, things{db, apart}, nil, onlyDB, nil},
		{"not made yet", things{db}, things{db, guarded}, nil, onlyDB, nil},
		{"nothing destroyed", things{db, guarded}, things{{Addr: "db", Value: "2"}, guarded}, nil, nil, nil},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			estate := fake.NewEstate(t)
			estate.Establish(test.recorded...)
			request := estate.Request(test.declare...)
			request.Only = test.only
			request.Replace = test.replace

			made := mustPlan(t, request).Plan

			got := lost{}
			for _, change := range made.Changes {
				if len(change.Endangers) > 0 {
					got[change.Addr] = change.Endangers
				}
			}
			equal(t, "endangered", got, test.want)
			var warnings []string
			for destroyed, list := range test.want {
				const text = ": has prevent_destroy set, but may be lost when this plan destroys "
				warnings = append(warnings, addr.Join(list)+text+string(destroyed))
			}
			equal(t, "warnings", made.Warnings, warnings)
		})
	}
}
