package plans

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

func TestWeigh(t *testing.T) {
	lapsed := approvalBy("alice")
	lapsed.Expires = noon
	forged := approvalBy("alice")
	forged.Signature = []byte("no signature")
	underPolicy := report.Verdict{Policies: []report.PolicyDigest{{Digest: "sha256:policy"}}}

	for _, c := range []struct {
		name      string
		approval  state.Approval
		verdict   report.Verdict
		approvers Approvers
		// flaw is part of why the approval does not count, or "" if it does.
		flaw string
	}{
		{"another person", approvalBy("alice"), needsOne, nil, ""},
		{"the planner", approvalBy("Agent"), needsOne, nil, "cannot approve its own plan"},
		{"expired this instant", lapsed, needsOne, nil, "expired"},
		{"a new policy", approvalBy("alice"), underPolicy, nil, "policies have changed"},
		{"unsigned beside a list", approvalBy("alice"), needsOne, Approvers{"SHA256:key": {Name: "alice"}}, "unsigned"},
		{"a false signature", forged, needsOne, Approvers{"SHA256:key": {Name: "alice"}}, "signature"},
	} {
		ballot := ballotAtNoon(state.PlanHead{})
		ballot.approvers = c.approvers
		_, invalid := ballot.Weigh(c.approval, c.verdict)
		if (invalid == "") != (c.flaw == "") || !strings.Contains(invalid, c.flaw) {
			t.Errorf("%s: got %q, want %q", c.name, invalid, c.flaw)
		}
	}
}

func TestWhoIsThePlanner(t *testing.T) {
	for _, c := range []struct {
		planner, approver string
		unsigned, signed  bool
	}{
		{"alice", "alice", true, true},
		{"alice", "Alice", true, true},
		{"alice", "bob", false, false},
		{"agent:editor-12", "alice", false, false},
		{"alice/agent", "alice", true, false},
		{"alice/agent", "bob", false, false},
	} {
		if isPlanner(c.planner, c.approver, false) != c.unsigned || isPlanner(c.planner, c.approver, true) != c.signed {
			t.Errorf("wrong for %+v", c)
		}
	}
}
