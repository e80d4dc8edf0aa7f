package planner_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/testkit/fake"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

var hourly = fake.Thing{Addr: "hourly", Lifecycle: lang.Lifecycle{Refresh: "1h"}}

func TestRefreshModes(t *testing.T) {
	// The plan reaches b, which reads a. It does not reach c or hourly.
	tests := []struct {
		mode  planner.RefreshMode
		later time.Duration
		want  []string
	}{
		{planner.RefreshNone, 2 * time.Hour, nil},
		{planner.RefreshAge, time.Minute, []string{"read b", "read a"}},
		{planner.RefreshAge, 2 * time.Hour, []string{"read hourly", "read b", "read a"}},
		{planner.RefreshExpired, time.Minute, []string{"read a", "read c", "read b"}},
		{planner.RefreshAll, time.Minute, []string{"read a", "read c", "read hourly", "read b"}},
	}
	for _, test := range tests {
		t.Run(fmt.Sprint(test.mode, " after ", test.later), func(t *testing.T) {
			estate := fake.NewEstate(t)
			estate.Establish(a, b, c, hourly)
			request := estate.Request(a, fake.Thing{Addr: "b", Value: "=a.name"}, c, hourly)
			request.Refresh = test.mode
			request.Now = request.Now.Add(test.later)

			result := mustPlan(t, request)

			equal(t, "reads", estate.Provider.Calls("read"), test.want)
			equal(t, "refreshed", result.Refreshed, len(test.want))
			equal(t, "changes", outline(result.Plan), []string{"update b"})
		})
	}
}

func store(t *testing.T, estate *fake.Estate, reads planner.Reads) (raised []addr.Addr) {
	t.Helper()
	err := estate.Store.Update(t.Context(), func(tx *state.Tx) (err error) {
		raised, err = reads.Store(tx)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return raised
}

func TestDrift(t *testing.T) {
	const drifted = "refresh found the real state differs from the state (drift)"
	tests := []struct {
		name    string
		meddle  func(*fake.Provider)
		changes []string
		drift   planner.Drift
		mark    state.Mark
	}{
		{
			name:    "changed",
			meddle:  func(p *fake.Provider) { p.Change("a-1", "other") },
			changes: []string{"update a"},
			drift: planner.Drift{Addr: "a", Action: "update", Reasons: []string{drifted}, Diff: planner.Diff{
				Changed: []string{"value"},
				Before:  report.Attributes{"value": []byte(`"1"`)},
				After:   report.Attributes{"value": []byte(`"other"`)},
			}},
			mark: state.MarkChanged,
		},
		{
			name:    "gone",
			meddle:  func(p *fake.Provider) { p.Remove("a-1") },
			changes: []string{"create a", "update b, value unknown"},
			drift:   planner.Drift{Addr: "a", Action: "create", Gone: true, Reasons: []string{drifted}},
			mark:    state.MarkGone,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			estate := fake.NewEstate(t)
			estate.Establish(a, b)
			test.meddle(estate.Provider)
			request := estate.Request(a, b)
			request.Refresh = planner.RefreshAll

			result := mustPlan(t, request)
			equal(t, "changes", outline(result.Plan), test.changes)
			equal(t, "drift", result.Drifted, []planner.Drift{test.drift})
			equal(t, "mark before the reads are stored", estate.Record("a").Mark, "")

			// The second time stands for another plan that read the same difference at the same moment.
			for range 2 {
				repinned := result.Plan.Repinned(store(t, estate, result.Reads))
				equal(t, "pinned revision", repinned.Revisions["a"], estate.Record("a").Revision)
			}
			equal(t, "mark", estate.Record("a").Mark, test.mark)

			later := estate.Request(a, b)
			later.Refresh = planner.RefreshNone
			equal(t, "changes without a read", outline(mustPlan(t, later).Plan), test.changes)
		})
	}
}

func TestReadsSurviveAnError(t *testing.T) {
	estate := fake.NewEstate(t)
	estate.Establish(a, c)
	estate.Provider.Remove("a-1")
	estate.Provider.Before = func(call string) error {
		if call == "read c" {
			return errors.New("unreachable")
		}
		return nil
	}
	request := estate.Request(a, c)
	request.Refresh = planner.RefreshAll

	result, err := planner.Plan(t.Context(), request)

	if err == nil {
		t.Fatal("the failed read was not reported")
	}
	equal(t, "raised", store(t, estate, result.Reads), []addr.Addr{"a"})
}

func TestSweepReadsOnlyWhatIsDue(t *testing.T) {
	estate := fake.NewEstate(t)
	estate.Establish(a, c, hourly)
	estate.Provider.Remove("a-1")

	result, err := planner.Sweep(t.Context(), estate.Request(a, c, hourly), 1)

	if err != nil {
		t.Fatal(err)
	}
	equal(t, "records and due", []int{result.Records, result.Due}, []int{3, 2})
	equal(t, "calls", estate.Provider.Calls("read", "plan"), []string{"read a"})
	equal(t, "drift", result.Drifted, []planner.Drift{
		{Addr: "a", Gone: true, Reasons: []string{"the object does not exist"}},
	})
}

func TestExplanationsKeepTheOrderAsked(t *testing.T) {
	estate := fake.NewEstate(t)
	estate.Establish(a, c)
	request := estate.Request(fake.Thing{Addr: "a", Name: "new", Lifecycle: protected}, b, c)
	request.Hypothetical = true
	request.Explain = []addr.Addr{"z", "c", "b"}

	var got []string
	for _, e := range mustPlan(t, request).Explanations {
		got = append(got,
			fmt.Sprintf("%s found=%t changes=%t links=%d", e.Addr, e.Found, e.Change != nil, len(e.Cause)))
	}

	equal(t, "explanations", got, []string{
		"z found=false changes=false links=0",
		"c found=true changes=false links=0",
		"b found=true changes=true links=1",
	})
}
