package gate_test

import (
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

const (
	automatic  = "auto_approve: true"
	alwaysAsk  = `require_approval: all: "a person decides"`
	denyAll    = "summary: change: 0"
	agentAlone = `auto_approve: true, actor: "agent"`
)

func TestAdmit(t *testing.T) {
	stranger := gate.Caller{Actor: "stranger"}
	for _, c := range []struct {
		name   string
		policy string
		// meanwhile happens after agent has planned an update of web.
		meanwhile func(s *server, id string)
		applier   gate.Caller
		want      fault.Name
	}{
		{name: "a tool needs approval", applier: agent, want: fault.ApprovalRequired},
		{name: "an operator does not", applier: operator},
		{name: "auto_approve", policy: automatic, applier: agent},
		{name: "approved", meanwhile: (*server).approve, applier: agent},
		{name: "a requirement binds an operator", policy: alwaysAsk, applier: operator, want: fault.ApprovalRequired},
		{name: "a denial binds an operator", policy: denyAll, applier: operator, want: fault.PolicyDenied},
		{name: "under both names", policy: agentAlone, applier: stranger, want: fault.PolicyDenied},
		{
			name: "a policy stored after the approval", applier: agent, want: fault.ApprovalRequired,
			meanwhile: func(s *server, id string) {
				s.approve(id)
				s.storePolicy(alwaysAsk)
			},
		},
		{
			name: "rejected", policy: automatic, applier: agent, want: fault.ApprovalRequired,
			meanwhile: func(s *server, id string) {
				ruling := s.ruling(id)
				ruling.Reason = "not today"
				_, err := s.gate.Plans.Reject(s.t.Context(), s.newCall(approver), approver.Viewer(), ruling)
				s.check(err)
			},
		},
		{
			name: "reserved by another", policy: automatic, applier: agent, want: fault.Reserved,
			meanwhile: func(s *server, _ string) {
				s.update(func(tx *state.Tx) error {
					_, err := tx.Reserve(state.Hold{Actor: "bob", TTL: time.Hour}, []addr.Addr{"web"})
					return err
				})
			},
		},
		{
			name: "its source was edited", policy: automatic, applier: agent, want: fault.StalePlan,
			meanwhile: func(s *server, _ string) { s.things[0].Value = "newer" },
		},
		{
			name: "other source was edited", policy: automatic, applier: agent,
			meanwhile: func(s *server, _ string) { s.things[1].Value = "unrelated" },
		},
		{
			name: "its object was changed by hand", policy: automatic, applier: agent, want: fault.StalePlan,
			meanwhile: func(s *server, _ string) {
				for id := range s.Provider.Objects() {
					s.Provider.Change(id, "by hand")
				}
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t).start(c.policy)
			id := s.plan(agent)
			if c.meanwhile != nil {
				c.meanwhile(s, id)
			}
			if got := s.apply(c.applier, id); got != c.want {
				t.Fatalf("the refusal is %q, want %q", got, c.want)
			}
			if changes := s.Provider.Changes(); (len(changes) == 1) != (c.want == "") {
				t.Errorf("the provider was asked for %q", changes)
			}
		})
	}
}

func TestAPlanRunsOnce(t *testing.T) {
	s := newSite(t).start(automatic)
	id := s.plan(agent)
	for range 2 {
		if refusal := s.apply(agent, id); refusal != "" {
			t.Fatal(refusal)
		}
	}
	if changes := s.Provider.Changes(); len(changes) != 1 {
		t.Errorf("the provider was asked for %q", changes)
	}
}

func TestAnOvertakenPlanIsStaleBeforeAnyoneIsAskedToApproveIt(t *testing.T) {
	s := newSite(t).start()
	id := s.plan(agent)
	s.apply(operator, s.plan(operator))
	s.wantStatus(agent, id, report.Stale)
	if refusal := s.apply(agent, id); refusal != fault.StalePlan {
		t.Errorf("the refusal is %q", refusal)
	}
}

func TestADamagedApproverStopsOnlyWhatNeedsApprovers(t *testing.T) {
	s := newSite(t).start(automatic)
	s.update(func(tx *state.Tx) error { return tx.PutApprover(state.Approver{Name: "alice", Key: "no key"}) })
	id := s.plan(agent)
	if err := s.tryApprove(id); !fault.Is(err, fault.StateError) {
		t.Errorf("approving gives %v", err)
	}
	if refusal := s.apply(agent, id); refusal != "" {
		t.Error(refusal)
	}
}
