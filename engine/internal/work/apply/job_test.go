package apply

import (
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/testkit/fake"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

type (
	things  = []fake.Thing
	objects = map[string]string
)

// planJob plans the things, and returns the job that would apply the whole plan.
func planJob(estate *fake.Estate, declared things) *job {
	made := estate.Plan(declared...)
	world, appliers := eval.NewApplyWorld(estate.Parts())
	work := gate.Work{Graph: estate.Graph(declared...), Plan: made, Part: made.Changes, State: estate.Snapshot()}
	return newJob(work, world, appliers, func(report.Event) {})
}

// runJob runs a job in a transaction of its own, and returns how that ended.
func runJob(t *testing.T, estate *fake.Estate, j *job) report.Status {
	t.Helper()
	defer j.Close()
	txn := &state.Txn{ID: state.NewTxnID(), Kind: "apply", Actor: fake.Actor}
	begin := func(tx *state.Tx) error { return tx.Begin(txn, state.Claim{Writes: plan.Writes(j.Part)}) }
	if err := estate.Store.Update(t.Context(), begin); err != nil {
		t.Fatal(err)
	}
	journal := estate.Store.Journal(txn)
	ended, err := journal.Finish(j.Run(t.Context(), txn, journal), nil)
	if err != nil {
		t.Fatal(err)
	}
	return ended.Status
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestJob(t *testing.T) {
	a := fake.Thing{Addr: "a", Value: "1"}
	b := fake.Thing{Addr: "b", Value: "=a.id"}
	c := fake.Thing{Addr: "c", Value: "1"}
	createFirst := lang.Lifecycle{CreateBeforeDestroy: true}

	tests := []struct {
		name              string
		recorded, declare things
		// The provider refuses one call, fails one after doing it, or gives one another value than planned.
		refuse, failAfter, stray string
		// haltAt is the call during which the job is halted.
		haltAt string

		status  report.Status
		calls   []string
		objects objects
		// left is what the next plan finds to do.
		left []string
	}{
		{
			name:    "dependencies are created first, and pass on their values",
			declare: things{{Addr: "a", Value: "=z.id"}, {Addr: "z"}},
			status:  report.Applied,
			calls:   []string{"create z", "create a"},
			objects: objects{"z-1": "", "a-1": "z-1"},
		},
		{
			name:     "update",
			recorded: things{a}, declare: things{{Addr: "a", Value: "2"}},
			status:  report.Applied,
			calls:   []string{"update a"},
			objects: objects{"a-1": "2"},
		},
		{
			name:     "dependents are deleted first",
			recorded: things{a, b},
			status:   report.Applied,
			calls:    []string{"delete b", "delete a"},
		},
		{
			name:     "a replacement deletes first",
			recorded: things{a, b}, declare: things{{Addr: "a", Name: "new"}, b},
			status:  report.Applied,
			calls:   []string{"delete a", "create new", "update b"},
			objects: objects{"new-1": "", "b-1": "new-1"},
		},
		{
			name:     "create_before_destroy deletes once dependents have followed",
			recorded: things{a, b}, declare: things{{Addr: "a", Name: "new", Lifecycle: createFirst}, b},
			status:  report.Applied,
			calls:   []string{"create new", "update b", "delete a"},
			objects: objects{"new-1": "", "b-1": "new-1"},
		},
		{
			name:     "a new resource waits for the deletions of its provider",
			recorded: things{c}, declare: things{a},
			status:  report.Applied,
			calls:   []string{"delete c", "create a"},
			objects: objects{"a-1": "1"},
		},
		{
			name:     "a move changes no object",
			recorded: things{a}, declare: things{{Addr: "z", Name: "a", Value: "1", From: "a"}},
			status:  report.Applied,
			objects: objects{"a-1": "1"},
		},
		{
			name:    "a failure stops only what depends on it",
			declare: things{a, b, c}, refuse: "create a",
			status:  report.Failed,
			calls:   []string{"create a", "create c"},
			objects: objects{"c-1": "1"},
			left:    []string{"create a", "create b"},
		},
		{
			name:    "an object that was half made is kept, to be replaced",
			declare: things{a, b}, failAfter: "create a",
			status:  report.Failed,
			calls:   []string{"create a"},
			objects: objects{"a-1": "1"},
			left:    []string{"create b", "replace a"},
		},
		{
			name:     "an old object that will not go is remembered",
			recorded: things{a}, declare: things{{Addr: "a", Name: "new", Lifecycle: createFirst}}, refuse: "delete a",
			status:  report.Failed,
			calls:   []string{"create new", "delete a"},
			objects: objects{"a-1": "1", "new-1": ""},
			left:    []string{"record a"},
		},
		{
			name:    "a halt lets the running step finish, and starts no other",
			declare: things{a, b, c}, haltAt: "create a",
			status:  report.Interrupted,
			calls:   []string{"create a"},
			objects: objects{"a-1": "1"},
			left:    []string{"create b", "create c"},
		},
		{
			name:    "a known value that the provider plans anew is not applied",
			declare: things{a}, stray: "plan a",
			status: report.Failed,
			left:   []string{"create a"},
		},
		{
			name:    "a known value that the result changes reaches no dependent",
			declare: things{a, {Addr: "b", Value: "=a.value"}}, stray: "create a",
			status:  report.Failed,
			calls:   []string{"create a"},
			objects: objects{"a-1": "1"},
			left:    []string{"create b", "replace a"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			estate := fake.NewEstate(t)
			estate.Establish(test.recorded...)
			j := planJob(estate, test.declare)
			estate.Provider.Before = func(call string) error {
				switch call {
				case test.haltAt:
					j.Halt()
				case test.refuse:
					return errors.New("refused")
				}
				return nil
			}
			estate.Provider.After = func(call string, answer cty.Value) (cty.Value, error) {
				switch call {
				case test.failAfter:
					return answer, errors.New("failed half-way")
				case test.stray:
					return fake.WithValue(answer, "stray"), nil
				}
				return answer, nil
			}

			equal(t, "status", runJob(t, estate, j), test.status)
			equal(t, "calls", estate.Provider.Changes(), test.calls)
			equal(t, "objects", estate.Provider.Objects(), test.objects)
			equal(t, "leases left", estate.Provider.Leases(), 0)

			estate.Provider.Before = nil
			estate.Provider.After = nil
			var left []string
			for _, change := range estate.Plan(test.declare...).Changes {
				left = append(left, string(change.Action)+" "+string(change.Addr))
			}
			slices.Sort(left)
			equal(t, "left to do", left, test.left)
		})
	}
}
