package planner_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/testkit/fake"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

type things = []fake.Thing

var (
	a = fake.Thing{Addr: "a", Value: "1"}
	b = fake.Thing{Addr: "b", Value: "=a.id"}
	c = fake.Thing{Addr: "c", Value: "1"}

	createFirst = lang.Lifecycle{CreateBeforeDestroy: true}
	protected   = lang.Lifecycle{PreventDestroy: new(true)}
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func mustPlan(t *testing.T, request planner.Request) planner.Result {
	t.Helper()
	result, err := planner.Plan(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// outline writes each change as its action and address, and what else sets it apart.
func outline(made *plan.Plan) []string {
	var lines []string
	for _, c := range made.Changes {
		line := fmt.Sprintf("%s %s", c.Action, c.Addr)
		if c.From != "" {
			line += " from " + string(c.From)
		}
		if c.ImportID != "" {
			line += " id " + c.ImportID
		}
		if c.Late {
			line += ", deleting late"
		}
		if c.Action != report.Delete && c.After.Type().HasAttribute("value") && !c.After.GetAttr("value").IsKnown() {
			line += ", value unknown"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestChanges(t *testing.T) {
	tests := []struct {
		name              string
		recorded, declare things
		only, replace     []addr.Addr
		destroy           bool
		want              []string
		refused           fault.Name
	}{
		{name: "nothing changed", recorded: things{a, b}, declare: things{a, b}},
		{name: "create", declare: things{a}, want: []string{"create a"}},
		{
			name:     "update leaves a reader of the id alone",
			recorded: things{a, b}, declare: things{{Addr: "a", Value: "2"}, b},
			want: []string{"update a"},
		},
		{
			name:     "update reaches a reader of the value",
			recorded: things{a, {Addr: "b", Value: "=a.value"}},
			declare:  things{{Addr: "a", Value: "2"}, {Addr: "b", Value: "=a.value"}},
			want:     []string{"update a", "update b"},
		},
		{
			name:     "ignored change",
			recorded: things{{Addr: "a", Value: "1", Lifecycle: lang.Lifecycle{IgnoreAll: true}}},
			declare:  things{{Addr: "a", Value: "2", Lifecycle: lang.Lifecycle{IgnoreAll: true}}},
			want:     []string{"record a"},
		},
		{
			name:     "replace, deleting first",
			recorded: things{a, b}, declare: things{{Addr: "a", Name: "new"}, b},
			want: []string{"replace a", "update b, value unknown"},
		},
		{
			name:     "replace, creating first",
			recorded: things{a}, declare: things{{Addr: "a", Name: "new", Lifecycle: createFirst}},
			want: []string{"replace a, deleting late"},
		},
		{
			name:     "creating first spreads to what a resource depends on",
			recorded: things{a, {Addr: "b", Name: "=a.id", Lifecycle: createFirst}},
			declare:  things{{Addr: "a", Name: "new"}, {Addr: "b", Name: "=a.id", Lifecycle: createFirst}},
			want:     []string{"replace a, deleting late", "replace b, deleting late"},
		},
		{
			name:     "replace on request",
			recorded: things{a, c}, declare: things{a, c}, replace: []addr.Addr{"c"},
			want: []string{"replace c"},
		},
		{name: "replace of nothing", declare: things{a}, replace: []addr.Addr{"z"}, refused: fault.NotFound},
		{name: "delete, dependents first", recorded: things{a, b}, want: []string{"delete b", "delete a"}},
		{
			name:     "move",
			recorded: things{a}, declare: things{{Addr: "z", Name: "a", Value: "1", From: "a"}},
			want: []string{"move z from a"},
		},
		{
			name:     "move with an update",
			recorded: things{a}, declare: things{{Addr: "z", Name: "a", Value: "2", From: "a"}},
			want: []string{"update z from a"},
		},
		{
			name:     "move from what is still declared",
			recorded: things{a}, declare: things{a, {Addr: "z", From: "a"}},
			refused: fault.InvalidSpec,
		},
		{
			name:    "import",
			declare: things{{Addr: "stray", Value: "found", Import: "stray-1"}},
			want:    []string{"import stray id stray-1"},
		},
		{
			name:    "import with an update",
			declare: things{{Addr: "stray", Value: "other", Import: "stray-1"}},
			want:    []string{"update stray id stray-1"},
		},
		{name: "import that would replace", declare: things{{Addr: "a", Import: "stray-1"}},
			refused: fault.InvalidSpec},
		{name: "import of nothing", declare: things{{Addr: "a", Import: "a-9"}}, refused: fault.NotFound},
		{
			name: "an unknown value spreads, and a known one beside it does not",
			declare: things{
				a, b, {Addr: "c", Value: "=b.value"}, {Addr: "d", Value: "=b.name"},
				{Addr: "out", Kind: lang.Output, Value: "=c.value"},
			},
			want: []string{
				"create a", "create b, value unknown", "create c, value unknown", "create d",
				"record out, value unknown",
			},
		},
		{
			name:    "a data source is read while planning",
			declare: things{{Addr: "stray", Kind: lang.Data}, {Addr: "b", Value: "=stray.id"}},
			want:    []string{"create b"},
		},
		{
			name:    "a data source waits for what it reads",
			declare: things{a, {Addr: "d", Kind: lang.Data, Name: "=a.name"}, {Addr: "b", Value: "=d.id"}},
			want:    []string{"create a", "read d", "create b, value unknown"},
		},
		{
			name:    "only takes dependencies along",
			declare: things{a, b, c}, only: []addr.Addr{"b"},
			want: []string{"create a", "create b, value unknown"},
		},
		{name: "only leaves dependents out", declare: things{a, b, c}, only: []addr.Addr{"a"},
			want: []string{"create a"}},
		{name: "only names nothing", declare: things{a}, only: []addr.Addr{"z"}, refused: fault.NotFound},
		{
			name:     "destroy",
			recorded: things{a, b, c}, declare: things{a, b, c}, destroy: true,
			want: []string{"delete c", "delete b", "delete a"},
		},
		{
			name:     "destroy with only takes dependents along",
			recorded: things{a, b, c}, declare: things{a, b, c}, destroy: true, only: []addr.Addr{"a"},
			want: []string{"delete b", "delete a"},
		},
		{
			name:     "prevent_destroy refuses a replacement",
			recorded: things{a}, declare: things{{Addr: "a", Name: "new", Lifecycle: protected}},
			refused: fault.Forbidden,
		},
		{
			name:     "prevent_destroy outlives its declaration",
			recorded: things{{Addr: "a", Lifecycle: protected}},
			refused:  fault.Forbidden,
		},
		{
			name:     "prevent_destroy refuses a destroy",
			recorded: things{a}, declare: things{{Addr: "a", Value: "1", Lifecycle: protected}}, destroy: true,
			refused: fault.Forbidden,
		},
		{
			name:     "prevent_destroy allows an update",
			recorded: things{{Addr: "a", Lifecycle: protected}},
			declare:  things{{Addr: "a", Value: "2", Lifecycle: protected}},
			want:     []string{"update a"},
		},
	}
	for _, test := range tests {
		// A baseline is a shortcut, and must not change the answer.
		for _, warmth := range []string{"cold", "warm"} {
			t.Run(test.name+"/"+warmth, func(t *testing.T) {
				estate := fake.NewEstate(t)
				estate.Establish(test.recorded...)
				estate.Provider.Add("stray", "found")
				request := estate.Request(test.declare...)
				request.Only = test.only
				request.Replace = test.replace
				request.Destroy = test.destroy
				if warmth == "warm" {
					request.Baseline = mustPlan(t, estate.Request(test.recorded...)).Baseline
				}

				result, err := planner.Plan(t.Context(), request)

				equal(t, "leases left", estate.Provider.Leases(), 0)
				if test.refused != "" {
					if !fault.Is(err, test.refused) {
						t.Fatalf("got %v, want %s", err, test.refused)
					}
					return
				}
				if err != nil {
					t.Fatal(err)
				}
				equal(t, "changes", outline(result.Plan), test.want)
			})
		}
	}
}

// checker logs what it is asked, and answers as it is told.
type checker struct {
	asked             []string
	proposal          plan.Proposal
	passErr, finalErr error
}

func (c *checker) CheckPass(_ context.Context, _ *lang.Graph, covers func(addr.Addr) bool) error {
	c.asked = append(c.asked, fmt.Sprint("pass ", covers("a"), covers("c")))
	return c.passErr
}

func (c *checker) CheckFinal(_ context.Context, _ *lang.Graph, covers func(addr.Addr) bool) (plan.Proposal, error) {
	c.asked = append(c.asked, fmt.Sprint("final ", covers("a"), covers("c")))
	return c.proposal, c.finalErr
}

func TestPlanCarriesItsOrigin(t *testing.T) {
	check := &checker{proposal: plan.Proposal{Edited: []addr.Addr{"a"}, Unchecked: "it reads a tag"}}
	request := fake.NewEstate(t).Request(a, c)
	request.Checker = check
	request.Only = []addr.Addr{"a"}
	request.Reason = "a reason"
	request.Command = "a command"
	request.Edits = []snapshot.Edit{{Path: fake.File}}

	made := mustPlan(t, request).Plan

	equal(t, "checks", check.asked, []string{"pass true false", "final true false"})
	equal(t, "proposal", made.Proposal, check.proposal)
	equal(t, "edits", made.Edits, request.Edits)
	equal(t, "origin",
		[]string{made.Estate, made.Actor, made.Reason, made.Command},
		[]string{request.Estate, fake.Actor, "a reason", "a command"})
}

func TestRefusalComesBeforeAnyProviderCall(t *testing.T) {
	refusal := errors.New("refused")
	for name, check := range map[string]*checker{"pass": {passErr: refusal}, "final": {finalErr: refusal}} {
		t.Run(name, func(t *testing.T) {
			estate := fake.NewEstate(t)
			estate.Establish(a)
			request := estate.Request(a, c)
			request.Checker = check
			request.Refresh = planner.RefreshAll

			if _, err := planner.Plan(t.Context(), request); !errors.Is(err, refusal) {
				t.Fatalf("got %v, want the checker's error", err)
			}
			equal(t, "calls", estate.Provider.Calls("read", "plan"), nil)
		})
	}
}

func TestProviderOfAPlanCannotApply(t *testing.T) {
	if _, ok := any(&provider.Lease{}).(eval.Applier); ok {
		t.Error("a plain lease has Apply")
	}
}
