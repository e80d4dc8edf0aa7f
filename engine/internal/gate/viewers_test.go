package gate_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

func TestADenialStandsOnAServerWithoutThePolicy(t *testing.T) {
	site := newSite(t)
	id := site.start(denyAll).plan(agent)
	for _, other := range []*server{site.start(), site.start(alwaysAsk)} {
		other.wantStatus(agent, id, report.Denied)
		if refusal := other.apply(agent, id); refusal != fault.ApprovalRequired {
			t.Errorf("the refusal is %q", refusal)
		}
		other.wantStatus(agent, id, report.Denied)
		other.wantStatus(operator, id, report.Denied)
		if waiting := other.waiting(); len(waiting) > 0 {
			t.Errorf("these wait: %q", waiting)
		}
		if err := other.tryApprove(id); !fault.Is(err, fault.PolicyDenied) {
			t.Errorf("approving gives %v", err)
		}
	}
}

func TestAPlanOfTheCommandLineWaitsForAnAgent(t *testing.T) {
	s := newSite(t).start()
	id := s.plan(operator)
	s.wantStatus(operator, id, report.Ready)
	s.wantStatus(agent, id, report.NeedsApproval)
	if waiting := s.waiting(); !slices.Equal(waiting, []string{id}) {
		t.Errorf("these wait: %q", waiting)
	}

	s.approve(id)
	s.wantStatus(agent, id, report.Ready)
	if refusal := s.apply(agent, id); refusal != "" {
		t.Error(refusal)
	}
}

func TestAPlanIsReadyOnlyForThoseWhoCanApplyIt(t *testing.T) {
	site := newSite(t)
	s := site.start(agentAlone)
	id := s.plan(agent)
	s.wantStatus(agent, id, report.Ready)
	s.wantStatus(gate.Caller{Actor: "stranger"}, id, report.Denied)
	site.start().wantStatus(agent, id, report.NeedsApproval)
}

func TestLookingAtAPlanWritesNothing(t *testing.T) {
	site := newSite(t)
	id := site.start(automatic).plan(agent)
	before := site.head(id)

	other := site.start(alwaysAsk)
	other.wantStatus(agent, id, report.NeedsApproval)
	other.ruling(id)
	site.start().apply(operator, site.start().plan(operator))
	other.wantStatus(agent, id, report.Stale)
	other.waiting()
	if after := site.head(id); !reflect.DeepEqual(before, after) {
		t.Errorf("the head went from %+v to %+v", before, after)
	}
}

func TestAnApproverWithoutTheFlagFollowsTheServersPolicy(t *testing.T) {
	site := newSite(t)
	first := site.start(alwaysAsk)
	id := first.plan(agent)
	commandLine := site.start()

	// The file is edited in place.
	files := first.gate.Files
	site.check(os.WriteFile(filepath.Join(files.Dir, files.Names[0]), []byte(alwaysAsk+"\n// edited"), 0o600))
	commandLine.approve(id)
	first.wantStatus(agent, id, report.Ready)

	// A server with another file refuses once, which tells the approver of that file.
	second := site.start(alwaysAsk + "\n// another")
	if refusal := second.apply(agent, id); refusal != fault.ApprovalRequired {
		t.Fatalf("the refusal is %q", refusal)
	}
	commandLine.approve(id)
	if refusal := second.apply(agent, id); refusal != "" {
		t.Error(refusal)
	}
}

func TestAHeadOfTheFirstReleaseKeepsItsStatus(t *testing.T) {
	for policy, want := range map[string]report.Status{
		automatic: report.Ready, alwaysAsk: report.NeedsApproval, denyAll: report.Denied,
	} {
		site := newSite(t)
		s := site.start(policy)
		id := s.plan(agent)
		head := site.head(id)
		head.Judgement = nil
		site.update(func(tx *state.Tx) error { return tx.PutPlanHead(head) })

		s.wantStatus(agent, id, want)
		site.start().wantStatus(operator, id, want)
	}
}
