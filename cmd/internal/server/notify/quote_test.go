package notify

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestSomeonesWordsStayText(t *testing.T) {
	for words, want := range map[string]string{
		"rotate the key of aws_iam_user.ci":     "rotate the key of aws_iam_user.ci",
		"alice@example.com":                     "alice@example.com",
		"<!channel> <@U123> R&D &lt;":           "&lt;!channel&gt; &lt;(at)U123&gt; R&amp;D &amp;lt;",
		"@here, @bob, x@Everyone":               "(at)here, (at)bob, x(at)Everyone",
		"<https://gate.example|Review>":         "&lt;https[:]//gate.example|Review&gt;",
		"[Review](https://gate.example/p)":      "[Review](https[:]//gate[.]example/p)",
		"gate.example:8443/plans WWW.a.example": "gate[.]example:8443/plans WWW[.]a.example",
		"done` *approved* `":                    "done' *approved* '",
		"one\r\ntwo\u2028three":                 "one two three",
		"\x1b[2K\u202egnp":                      `\u001b[2K\u202egnp`,
		`ends in \`:                             `ends in \ `,
		strings.Repeat("é", 201):                strings.Repeat("é", 200) + "...",
	} {
		if got := quote(words); got != "`"+want+"`" {
			t.Errorf("%q is quoted as %s, want `%s`", words, got, want)
		}
	}
}

func TestNoWordsOfAnActivityEscapeQuoting(t *testing.T) {
	const markup, link = "<!channel>\nhttps://other.example/x", "https://gate.example/plans/plan-1"
	for _, kind := range []engine.ActivityKind{
		engine.ActivityNeedsApproval, engine.ActivityApproved, engine.ActivityRejected,
		engine.ActivityApplied, engine.ActivityFailed, engine.ActivityDrift,
	} {
		text := activityText(engine.Activity{
			Kind: kind, PlanID: "plan-1", Actor: markup, By: "by " + markup, Reason: markup, Drifted: []string{markup},
			ReviewURL: link,
		})
		if strings.ContainsAny(text, "<>\n") || strings.Count(text, "://") != 1 || !strings.HasSuffix(text, " "+link) {
			t.Errorf("%s reads: %s", kind, text)
		}
	}
}

func TestMuchDriftMakesAShortMessage(t *testing.T) {
	activity := engine.Activity{Kind: engine.ActivityDrift}
	for i := range 2000 {
		activity.Drifted = append(activity.Drifted, fmt.Sprint("r", i))
	}
	got := newMessage(activity)
	const want = "Drift was found in 2000 resources: `r0`, `r1`, `r2`, `r3`, `r4` and 1995 more."
	if got.Text != want || len(got.Drifted) != mostListed {
		t.Errorf("it lists %d, and reads: %s", len(got.Drifted), got.Text)
	}
}

func TestAReportOfNoDriftSaysWhatWasNotRead(t *testing.T) {
	got := reportText(&engine.DriftReport{Unread: []engine.Unread{{Addr: "db"}}})
	if got != "No drift was found. 1 resource could not be read." {
		t.Errorf("it reads: %s", got)
	}
}
