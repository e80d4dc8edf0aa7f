package engine_test

import (
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine"
)

func (e *estate) drift(request engine.DriftRequest) *engine.DriftReport {
	e.t.Helper()
	found, err := e.Drift(e.t.Context(), operator, request)
	e.must(err)
	return found
}

// expectFindings checks what a report lists, each written as "drifted addr: attribute attribute" or "noted addr: ...".
func (e *estate) expectFindings(report *engine.DriftReport, want ...string) *engine.DriftReport {
	e.t.Helper()
	var got []string
	for _, item := range report.Drifted {
		got = append(got, strings.TrimSpace("drifted "+item.Addr+": "+strings.Join(item.Changed, " ")))
	}
	for _, item := range report.Noted {
		got = append(got, "noted "+item.Addr+": "+strings.Join(item.Changed, " "))
	}
	for _, item := range report.Unread {
		got = append(got, "unread "+item.Addr)
	}
	if !slices.Equal(got, want) {
		e.t.Fatalf("drift found %q, want %q\nunread: %+v\nwarnings: %q", got, want, report.Unread, report.Warnings)
	}
	return report
}

// survey runs a plain drift, and checks what it lists.
func (e *estate) survey(want ...string) *engine.DriftReport {
	e.t.Helper()
	return e.expectFindings(e.drift(engine.DriftRequest{}), want...)
}

// expectValues checks that each side of an attribute's difference holds some text, and that before lacks after's.
func (e *estate) expectValues(d engine.Difference, name, before, after string) {
	e.t.Helper()
	was := string(d.Before[name])
	is := string(d.After[name])
	if !strings.Contains(was, before) || !strings.Contains(is, after) || strings.Contains(was, after) {
		e.t.Errorf("%s goes from %s to %s, want from %s to %s", name, was, is, before, after)
	}
}

// expectNothingHidden checks that a plan which skips nothing finds no more than an ordinary one.
func (e *estate) expectNothingHidden() *engine.Document {
	e.t.Helper()
	skipping := e.plan(engine.PlanRequest{})
	thorough := e.plan(engine.PlanRequest{Full: true, Refresh: "all"})
	if diff := cmp.Diff(effects(skipping), effects(thorough)); diff != "" {
		e.t.Fatalf("a plan that skips nothing differs (-skipping +thorough):\n%s", diff)
	}
	return skipping
}

// expectNoTrace checks that looking leaves every record as it was, but for the time of its last read.
func (e *estate) expectNoTrace(look func()) {
	e.t.Helper()
	records := func() []engine.Record {
		list, err := e.Records(e.t.Context(), operator, engine.RecordsRequest{ShowSensitive: true})
		e.must(err)
		return list
	}
	before := records()
	look()
	ignoreReadAt := cmp.FilterPath(func(path cmp.Path) bool { return path.String() == "ReadAt" }, cmp.Ignore())
	if diff := cmp.Diff(before, records(), ignoreReadAt); diff != "" {
		e.t.Errorf("the records changed (-before +after):\n%s", diff)
	}
}
