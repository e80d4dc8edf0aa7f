package judge

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/sys/worker"
	"github.com/plangate/plangate/policy"
)

func TestMain(m *testing.M) {
	Serve()
	os.Exit(m.Run())
}

func newTestJudge(t *testing.T, limits worker.Limits) *Judge {
	judge := New(limits, 1, install.NewWatcher(install.Module{Dir: t.TempDir()}, t.TempDir()))
	t.Cleanup(func() { _ = judge.Close() })
	return judge
}

func policiesOf(texts ...string) []Policy {
	var policies []Policy
	for i, text := range texts {
		policies = append(policies, Policy{Name: fmt.Sprintf("p%d.cue", i), Text: []byte(text), Digest: policy.Digest([]byte(text))})
	}
	return policies
}

func TestVerdict(t *testing.T) {
	const (
		auto    = "auto_approve: true"
		require = `require_approval: web: "matters"`
		deny    = `changes: [...{action: "create"}]`
	)
	judge := newTestJudge(t, worker.Limits{})
	for _, c := range []struct {
		name         string
		policies     []string
		change       report.Change
		tool, direct string
	}{
		{"no policy", nil, report.Change{}, "needs_approval 1", "allow 0"},
		{"a silent policy", []string{""}, report.Change{}, "needs_approval 1", "allow 0"},
		{"one policy approves", []string{"", auto}, report.Change{}, "allow 0", "allow 0"},
		{"a requirement outweighs it", []string{auto, require}, report.Change{}, "needs_approval 1", "needs_approval 1"},
		{"a denial outweighs both", []string{auto, deny, require}, report.Change{}, "deny 0", "deny 0"},
		{"the highest minimum", []string{"min_approvals: 3", "min_approvals: 2"}, report.Change{}, "needs_approval 3", "allow 0"},
		{"a revert", []string{auto}, report.Change{Reverts: &report.Reverts{Actor: "bob"}}, "needs_approval 1", "allow 0"},
		{"an uncertain operation", []string{auto}, report.Change{Uncertain: true}, "needs_approval 1", "allow 0"},
		{"endangering", []string{auto}, report.Change{Endangers: []string{"db"}}, "needs_approval 1", "allow 0"},
		{"lifting prevent_destroy", []string{auto}, report.Change{LiftsPreventDestroy: true}, "needs_approval 1", "allow 0"},
	} {
		c.change.Addr, c.change.Action = "web", report.Update
		for direct, want := range map[bool]string{false: c.tool, true: c.direct} {
			v, err := judge.Verdict(t.Context(), policiesOf(c.policies...), &report.Document{Changes: []report.Change{c.change}}, direct)
			if got := fmt.Sprint(v.Decision, " ", v.MinApprovals); err != nil || got != want || len(v.Policies) != len(c.policies) {
				t.Errorf("%s, direct %t: got %s, %v; want %s", c.name, direct, got, err, want)
			}
		}
	}
}

func TestDenialNamesThePolicyAndCountsWhatItLeavesOut(t *testing.T) {
	doc := &report.Document{}
	for i := range 25 {
		doc.Changes = append(doc.Changes, report.Change{Addr: fmt.Sprint("server", i), Action: report.Replace})
	}
	policies := policiesOf("", `changes: [...{addr: _, action: _, if action == "replace" {error("\(addr): \(action) is not allowed")}}]`)
	v, err := newTestJudge(t, worker.Limits{}).Verdict(t.Context(), policies, doc, true)
	if err != nil {
		t.Fatal(err)
	}
	got := Denial(v, "plan-1").Error()
	start := "the plan violates the policy p1.cue (" + policies[1].Digest + "):\nchanges.0: server0: replace is not allowed:\n    p1.cue:1:"
	if !strings.HasPrefix(got, start) || !strings.HasSuffix(got, "\nand 5 more") {
		t.Errorf("got\n%s", got)
	}
}

func TestBadPolicyLeavesTheJudgeAnswering(t *testing.T) {
	judge := newTestJudge(t, worker.Limits{Memory: 128 << 20})
	for text, name := range map[string]fault.Name{
		"auto_aprove: true": fault.PolicyInvalid,
		"import \"strings\"\n_a: strings.Repeat(strings.Repeat(\"x\", 100000), 100000)": fault.LimitExceeded,
	} {
		if _, err := judge.Verdict(t.Context(), policiesOf(text), &report.Document{}, true); !fault.Is(err, name) || !strings.Contains(err.Error(), "p0.cue") {
			t.Errorf("%s gives %v", text, err)
		}
	}
	permit, err := judge.Permit(t.Context(), policiesOf(`permit: types: ["http"]`, `permit: env: ["A"]`))
	if err != nil || !slices.Equal(permit.Types, []string{"http"}) || !slices.Equal(permit.Env, []string{"A"}) {
		t.Errorf("got %+v, %v", permit, err)
	}
}

func TestOnlyARegularFileIsReadAgain(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "p.cue"), []byte("auto_approve: true"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"p.cue": true, os.DevNull: false} {
		policies, err := Files{Dir: dir, Names: []string{name}}.Load(nil)
		if err != nil {
			t.Fatal(err)
		}
		if _, got := Reload(report.Answer{Name: name, Origin: policies[0].Origin}); got != want {
			t.Errorf("%s is read again: %t", name, got)
		}
	}
}
