package render

import (
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestDriftHeadingCountsWhatCouldNotBeChecked(t *testing.T) {
	report := &engine.DriftReport{
		Refreshed: new(2),
		Drifted:   []engine.Drifted{{Addr: "app", Action: engine.ActionUpdate}},
		Unread:    make([]engine.Unread, 4),
	}
	wantAll(t, style.Drift(report), "Drift. 1 of 2 resources changed outside plangate; 4 nodes could not be checked:\n")

	report.Records = new(6)
	report.Read = []string{"app", "other"}
	wantAll(t, style.Drift(report), "outside plangate; 4 nodes could not be checked. 2 of 6 records read.\n")
}

func TestGoneNamesOnlyLostObjectsAndOnlyOnce(t *testing.T) {
	report := &engine.DriftReport{Drifted: []engine.Drifted{{Addr: "app"}, {Addr: "db", Gone: true}}}
	wantText(t, Gone(report), "db: the object no longer exists\n")

	report.Records = new(2) // The report of a due run says so itself.
	wantText(t, Gone(report), "")
}
