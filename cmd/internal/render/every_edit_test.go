package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review/reviewtest"
)

func TestEveryDefaultFormShowsOneEditAnywhere(t *testing.T) {
	for c := range reviewtest.Cases(132) {
		forms := map[string]string{
			"the review": style.Review(c.Plan, false),
			"Markdown":   style.Markdown(c.Plan, false),
			"plan":       style.Plan(c.Plan),
		}
		for form, text := range forms {
			if !strings.Contains(text, c.Mark) || !strings.Contains(text, c.Addr+" (thing)") {
				t.Fatalf("%s: %s does not show %s in %s:\n%s", c.Name, form, c.Mark, c.Addr, text)
			}
		}
		// An edit is also hidden by too much around it.
		if review := forms["the review"]; len(c.Plan.Changes) == 1 && len(review) > 3000 {
			t.Errorf("%s: the review of one edit has %d bytes:\n%s", c.Name, len(review), review)
		}
	}
}

func TestValuesThatFollowNoPatternAreAllShown(t *testing.T) {
	doc := fleet(t, 300)
	for i, c := range doc.Changes[:300] {
		c.After["mode"] = fmt.Appendf(nil, "%d", 7919*(i+1))
	}
	got := style.Review(doc, false)
	for i := 1; i < 300; i++ {
		wantAll(t, got, fmt.Sprintf("-/+ conf.host%d: mode: \"0600\" -> %d\n", i, 7919*(i+1)))
	}
}

func TestEveryGroupIsShown(t *testing.T) {
	doc := fleet(t, 100)
	for i := range 100 {
		doc.Changes[i].Type = fmt.Sprint("type", i)
	}
	if got := strings.Count(style.Review(doc, false), `"0600" -> "0640"`); got != 100 {
		t.Errorf("%d of 100 kinds of change are shown", got)
	}
}

func TestMarkdownThatCannotFitSaysSoAndKeepsTheOddOne(t *testing.T) {
	doc := fleet(t, 2000)
	for i, c := range doc.Changes[:2000] {
		c.After["mode"] = fmt.Appendf(nil, "%d", 7919*(i+1))
	}
	doc.Changes[1990].After["mode"] = []byte(`"everyone"`)
	got := style.Markdown(doc, false)
	wantAll(t, got, "**This review is incomplete", "`plangate show plan-1`", `"0600" -> "everyone"`, "lines not shown)")
	if len(got) > 50_000 {
		t.Errorf("the comment has %d bytes", len(got))
	}
}

func TestPlanFoldsLongRunsOfUnchangedAttributes(t *testing.T) {
	side := func(stage string) engine.Attributes {
		return attributes(t, map[string]any{
			"acl": "private", "arn": "arn:b", "bucket": "b", "id": "b", "key": map[string]bool{"$sensitive": true},
			"region": "r", "tags_all": map[string]string{"Stage": stage}, "versioning": true,
		})
	}
	doc := &engine.Document{Changes: []engine.Change{
		{Addr: "b", Type: "bucket", Action: engine.ActionUpdate, Before: side("test"), After: side("live")},
	}}
	wantAll(t, style.Plan(doc), `  ~ b: {
        key:        (sensitive value)
        (5 unchanged attributes)
  ~     tags_all:   {Stage: "test"} -> {Stage: "live"}
        versioning: true
    }
`)
	wantAll(t, style.Review(doc, true), `acl:        "private"`)
}
