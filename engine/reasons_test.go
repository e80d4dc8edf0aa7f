package engine_test

import (
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestReasonsAreDataForCallersAndOnlyWordsForPolicies(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID, underPolicy)
	e.write("rules/policy.cue", `changes: _, for c in changes for member, _ in c if member == "why" {error("seen")}`)

	made := e.plan(engine.PlanRequest{})
	stored, err := e.ShowPlan(t.Context(), operator, engine.ShowPlanRequest{PlanID: made.PlanID})
	e.must(err)

	if made.Verdict.Decision != engine.DecisionAllow {
		t.Errorf("the policy saw the member: %+v", made.Verdict)
	}
	for _, doc := range []*engine.Document{made, stored} {
		if why := doc.Changes[0].Why; len(why) != 1 || why[0].Kind != "new_resource" {
			t.Errorf("the reasons are %#v", why)
		}
	}
}
