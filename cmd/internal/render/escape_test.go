package render

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

// hostile is a plan with the same text in every place that an agent or a provider can write to.
func hostile(t *testing.T, text string) *engine.Document {
	return &engine.Document{
		PlanID: "plan-1", Status: engine.StatusNeedsApproval, Actor: text, Reason: text, Command: text,
		Only: []string{text}, Tags: map[string]string{text: text},
		Hints: []string{text}, Warnings: []string{text}, StaleReasons: []string{text},
		Verdict:   engine.Verdict{Reasons: []string{text}},
		Files:     []engine.FileEdit{{Path: text, Diff: "+" + text}},
		Rejection: &engine.Rejection{Actor: text, Reason: text},
		Changes: []engine.Change{{
			Addr: text, Mode: engine.ModeManaged, Type: text, Action: engine.ActionReplace, Reasons: []string{text},
			RequiresReplace: []string{text},
			Cause:           []engine.Link{{Addr: text, Attribute: text, File: text}}, Dependents: []string{text + "2"},
			ImportID: text,
			Before:   attributes(t, map[string]any{text: text}),
			After:    attributes(t, map[string]any{text: strings.Repeat(text, 3)}),
		}},
	}
}

func TestForeignTextCannotDriveTheTerminal(t *testing.T) {
	doc := hostile(t, "x\x1b[2J\r\u202e\u2066\u009b\u200b\U000e0041\nPlan: 0 forged\n")
	for name, got := range map[string]string{
		"plan": style.Plan(doc), "file": style.PlanFile(doc), "review": style.Review(doc, false),
		"markdown": style.Markdown(doc, false), "mermaid": Mermaid(doc),
		"plans": style.Plans([]engine.PlanListing{{Actor: doc.Actor, Reason: doc.Reason}}),
		"log":   style.Log([]engine.Transaction{{Actor: doc.Actor, Command: doc.Reason, Message: doc.Reason}}),
		"locks": Locks([]engine.Lock{{Actor: doc.Actor, Command: doc.Reason}}),
	} {
		if strings.ContainsAny(got, "\x1b\r\u202e\u2066\u009b\u200b\U000e0041") ||
			strings.Contains(got, "\nPlan: 0 forged") {
			t.Errorf("%s lets text through:\n%q", name, got)
		}
	}
}

func TestEscapedJSONKeepsItsValue(t *testing.T) {
	const original = "é\u202e\u009b\U000e0041"
	escaped := EscapeJSON(`"` + original + `"`)
	var decoded string
	err := json.Unmarshal([]byte(escaped), &decoded)
	if err != nil || decoded != original || escaped != `"é\u202e\u009b\udb40\udc41"` {
		t.Errorf("got %s, %v", escaped, err)
	}
}

func TestForeignTextIsNotMarkup(t *testing.T) {
	doc := hostile(t, "<img src=x> [a](http://b) @team *b* \"]; click n1 %%\n````\n</details>\n")
	markdown := style.Markdown(doc, false)
	outside := regexp.MustCompile("(?ms)^`````(diff|text)$.*?^`````$").ReplaceAllString(markdown, "")
	for _, markup := range []string{"<img", "[a]", "http://", "@team", "*b*", "````"} {
		if strings.Contains(outside, markup) {
			t.Errorf("%s is live in:\n%s", markup, outside)
		}
	}
	node := regexp.MustCompile(`^  (n\d+\["[\w .:#;-]+"\](:::\w+)?|n\d+ --> n\d+|classDef .*)$`)
	for _, line := range strings.Split(strings.TrimSpace(Mermaid(doc)), "\n")[1:] {
		if !node.MatchString(line) {
			t.Errorf("the diagram has the line %s", line)
		}
	}
}
