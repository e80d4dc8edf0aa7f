package render

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine"
)

var style = Style{Program: "plangate", Now: time.Unix(90, 0)}

func attributes(t *testing.T, members map[string]any) engine.Attributes {
	t.Helper()
	out := engine.Attributes{}
	for name, member := range members {
		raw, err := json.Marshal(member)
		if err != nil {
			t.Fatal(err)
		}
		out[name] = raw
	}
	return out
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

// fleet is a plan that replaces n files because one key is replaced.
func fleet(t *testing.T, n int) *engine.Document {
	key := engine.Change{Addr: "key", Mode: engine.ModeManaged, Type: "tls_private_key", Action: engine.ActionReplace}
	doc := &engine.Document{
		PlanID:  "plan-1",
		Status:  engine.StatusNeedsApproval,
		Summary: engine.Summary{Add: n + 1, Destroy: n + 1},
	}
	doc.Verdict.Decision = engine.DecisionNeedsApproval
	for i := range n {
		addr := fmt.Sprintf("conf.host%d", i)
		key.Dependents = append(key.Dependents, addr)
		ground := engine.Ground{Subject: addr, Remark: "destroys " + addr}
		doc.Verdict.Grounds.Listed = append(doc.Verdict.Grounds.Listed, ground)
		doc.Verdict.Reasons = append(doc.Verdict.Reasons, ground.String())
		doc.Changes = append(doc.Changes, engine.Change{
			Addr: addr, Mode: engine.ModeManaged, Type: "local_file", Action: engine.ActionReplace,
			RequiresReplace: []string{"filename", "mode"},
			Before:          attributes(t, map[string]any{"filename": "old", "mode": "0600"}),
			After: attributes(t, map[string]any{
				"filename": fmt.Sprintf("etc/host%d.conf", i),
				"mode":     "0640",
			}),
		})
	}
	doc.Changes = append(doc.Changes, key)
	return doc
}

func TestLargeReviewIsShortAndCountsEverything(t *testing.T) {
	got := style.Review(fleet(t, 2000), false)
	if lines := strings.Count(got, "\n"); lines > 60 {
		t.Errorf("the review has %d lines", lines)
	}
	wantAll(t, got, "Destroys 2001 objects:\n  -/+ key (tls_private_key), replaced\n  -/+ 2000 × local_file",
		"- and 1997 more\n",
		"and 1999 more like it, each with its own name in filename:\n-/+ conf.host{1..1999}\n",
		"└─ and 1997 more", "--full")
	full := style.Review(fleet(t, 2000), true)
	if strings.Count(full, "must be replaced") != 2001 || strings.Contains(full, "--full") {
		t.Error("the full review leaves something out")
	}
}

func TestFoldingNeverHidesTheOddOneOut(t *testing.T) {
	doc := fleet(t, 200)
	doc.Changes[120].After["mode"] = json.RawMessage(`"0777"`)
	doc.Changes[150].After["filename"] = json.RawMessage(`"root/.ssh/authorized_keys"`)
	doc.Changes[170].Reverts = &engine.Reverts{Actor: "mia", Txn: "t1"}
	wantAll(t, style.Review(doc, false), `"0600" -> "0777"`, `"old" -> "root/.ssh/authorized_keys"`,
		"conf.host170: undoes the work of mia", "and 196 more like it")
}

func TestFoldedListKeepsEachKindAndOneTotal(t *testing.T) {
	grounds := engine.Grounds{Omitted: 60}
	for _, name := range []string{"w1", "w2", "w3", "w4", "w5"} {
		grounds.Listed = append(grounds.Listed, engine.Ground{Subject: name, Remark: "ends " + name})
	}
	grounds.Listed = append(grounds.Listed, engine.Ground{Subject: "z", Remark: "opens port 22"})
	folded := fold(grounds).Lines()
	wantText(t, strings.Join(folded, "; "), "w1: ends w1; w2: ends w2; w3: ends w3; z: opens port 22; and 62 more")
}

func TestWhatRepeatsIsCounted(t *testing.T) {
	doc := &engine.Document{PlanID: "plan-1", Changes: []engine.Change{{
		Addr: "big", Action: engine.ActionCreate,
		After: attributes(t, map[string]any{
			"tall": strings.Repeat("line\n", 100_000),
			"wide": strings.Repeat("x", 1<<20),
		}),
	}}}
	got := style.Review(doc, false)
	if len(got) > 4096 {
		t.Errorf("the review has %d bytes", len(got))
	}
	wantAll(t, got, "(the same line 99999 more times)", "(1048544 more of the same)", "--full")
}

func TestTextAndNestedValuesDifferLineByLine(t *testing.T) {
	lines := "a\nb\nc\nd\ne\nf\nport 80\ng\n"
	rule := func(port int) map[string]any { return map[string]any{"port": port, "note": strings.Repeat("n", 70)} }
	got := style.Changes(&engine.Document{Changes: []engine.Change{{
		Addr: `svc."a.b"[0]`, Type: "t", Action: engine.ActionUpdate, Changed: []string{"key"},
		Before: attributes(t, map[string]any{
			"conf":  lines,
			"rules": []any{rule(1), rule(2)},
			"key":   map[string]bool{"$sensitive": true},
			"n":     json.Number("7227701560655103597"),
		}),
		After: attributes(t, map[string]any{
			"conf":  strings.Replace(lines, "80", "443", 1),
			"rules": []any{rule(1), rule(3)},
			"key":   map[string]bool{"$sensitive": true},
			"n":     nil,
		}),
	}}})
	wantText(t, got, `Changes:
  # svc."a.b"[0] (t) will be updated in-place
  ~ svc: "a.b"[0]: {
  ~     conf:  """
            (4 unchanged lines)
            e
            f
  -         port 80
  +         port 443
            g

        """
  ~     key:   (sensitive value) -> (sensitive value)
  ~     n:     7227701560655103597 -> null
  ~     rules: [
            (1 unchanged element)
  ~         {
  ~             port: 2 -> 3
                (1 unchanged field)
            }
        ]
    }
`)
}

func TestLargeDiagramStaysDrawable(t *testing.T) {
	got := Mermaid(fleet(t, 2000))
	if len(got) > 50_000 || strings.Count(got, "-->") > 500 {
		t.Errorf("the diagram has %d bytes and %d edges", len(got), strings.Count(got, "-->"))
	}
	wantAll(t, got, "not drawn: 1851 resources")
}
