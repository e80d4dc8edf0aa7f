package tools

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review/reviewtest"
)

func TestATersePageShowsOneEditAnywhere(t *testing.T) {
	c := call{Toolbox: &Toolbox{limits: DefaultLimits()}}
	for edit := range reviewtest.Cases(132) {
		page := string(mustEncode(c.tersePage(edit.Plan, cursor{})))
		if !strings.Contains(page, edit.Mark) || !strings.Contains(page, `"`+edit.Addr+`"`) {
			t.Fatalf("%s: the page does not show %s in %s:\n%s", edit.Name, edit.Mark, edit.Addr, page)
		}
	}
}

func TestATersePageOnlyNamesWhatTheProviderComputes(t *testing.T) {
	var change engine.Change
	if err := json.Unmarshal([]byte(`{
		"before": {"n": 1, "id": "x", "zone": "a", "peer": "p"},
		"after":  {"n": 2, "id": {"$unknown":true}, "zone": {"$unknown":true}, "peer": {"$unknown":true}},
		"changed": ["id", "n", "peer", "zone"], "requires_replace": ["zone"],
		"reasons": ["replacement requested with -replace"], "why": [{"kind": "replace_requested"}],
		"detail": {"expressions": {"peer": {"text": "other.id"}}}}`), &change); err != nil {
		t.Fatal(err)
	}
	doc := &engine.Document{
		Reason: "my own words", Changes: []engine.Change{change},
		Files: []engine.FileEdit{{Path: "a.cue", Diff: "--- a\n+++ b\n@@ -1,3 +1,3 @@\n x\n-n: 1\n+n: 2\n y\n"}},
	}
	page := smallCall().tersePage(doc, cursor{})
	view := page.Changes[0]
	if got := string(mustEncode(view.Before)); got != `{"n":1,"peer":"p","zone":"a"}` {
		t.Errorf("before is %s", got)
	}
	if !slices.Equal(view.Unknown, []string{"id"}) || !slices.Equal(view.Reasons, []string{"replace names it"}) {
		t.Errorf("the change is %s", mustEncode(view))
	}
	if page.Reason != "" || page.Files[0].Diff != "@@ -1,3 +1,3 @@\n-n: 1\n+n: 2" {
		t.Errorf("the page is %s", mustEncode(page))
	}
	if len(change.Before) != 4 || doc.Reason == "" {
		t.Error("the plan itself was changed")
	}
}

func TestATersePageDoesNotSpellOutWhatBecomesUnknown(t *testing.T) {
	change := engine.Change{
		Action: engine.ActionUpdate, Changed: []string{"pem"}, RequiresReplace: []string{"pem"},
		Before: engine.Attributes{"pem": mustEncode(strings.Repeat("a line of the old certificate\n", 60))},
		After:  engine.Attributes{"pem": unknownValue},
	}
	view := terseChange(change)
	if len(view.Differences) > 0 || string(view.After["pem"]) != string(unknownValue) || view.Before["pem"] == nil {
		t.Errorf("the change is %s", mustEncode(view))
	}
}
