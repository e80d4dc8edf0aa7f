package systemtest

import (
	"context"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/plangate/plangate/engine"
)

var agent = engine.Caller{Actor: "agent"}

func (c *command) matches(pattern string) {
	c.t.Helper()
	if !regexp.MustCompile(pattern).MatchString(c.output()) {
		c.t.Fatalf("%v: want output that matches\n%s\ngot:\n%s", c.Args[1:], pattern, c.output())
	}
}

func TestThreePeopleApplyPartsOfOnePlanAtOnce(t *testing.T) {
	onEachBackend(t, func(t *testing.T, state string) {
		s := newSite(t, state, "local")
		const base = `base: $local.#Resource.local_file & {filename: "base.txt", content: "base\n"}`
		s.write(base)
		s.run("apply", "--auto-approve").succeeds("Apply complete! Resources: 1 added, 0 changed, 0 destroyed. [txn ")
		s.write(base + `
			slow:  #Thing & {name: "slow", faults: ["create:wait"]}
			quick: $local.#Resource.local_file & {filename: "quick.txt", content: "quick\n"}`)
		s.run("plan", "-out", "all.plan").succeeds("Graph: planned 2 of 3, 1 unchanged and skipped, 1 not read.")
		for _, name := range []string{"a.plan", "b.plan", "c.plan"} {
			s.writeFile(name, s.readFile("all.plan"))
		}

		ana := s.startUntil("slow", "apply", "a.plan", "--only", "slow", "--actor", "ana")
		const anas = `plangate apply a\.plan --only slow --actor ana`
		const refusal = `apply rejected: slow is locked by ` + anas + ` \(pid \d+ on \S+, ana, since [^)]+\)`
		s.run("state", "locks").succeeds().matches(`^slow  locked by ana, pid \d+ on \S+ since .+: ` + anas + `\n$`)
		s.run("apply", "c.plan", "--only", "slow", "--actor", "ci").
			exits(4, "Applying 1 of 2 remaining changes from c.plan.").matches("Error: " + refusal)
		s.run("apply", "b.plan", "--only", "quick", "--actor", "bob").
			succeeds("Resources: 1 added", `1 change remains in b.plan; apply with "plangate apply b.plan".`)
		check(t, s.world.OpenGate("slow"))
		ana.wait().succeeds("slow: Creation complete", "1 change remains in a.plan")

		s.run("state", "locks").succeeds("No locks or reservations held.")
		s.run("state", "log").succeeds().matches(`^\S+  apply    applied   .+
    plangate apply b\.plan --only quick --actor bob
    actor bob
    1 added, 0 changed, 0 destroyed
    create   quick  r0 -> r1
\S+  apply    rejected  .+
    plangate apply c\.plan --only slow --actor ci
    actor ci
    ` + refusal + `
\S+  apply    applied   .+
    ` + anas + `
    actor ana
    1 added, 0 changed, 0 destroyed
    create   slow  r0 -> r1
`)
		s.run("apply", "c.plan").exits(3, `Error: saved plan is stale; run "plangate plan" again:`,
			"  - slow changed in state (revision 1, plan expected 0)", "  - quick changed in state (revision 1, plan expected 0)")
		s.run("plan").succeeds("No changes.", "Graph: planned 0 of 3, 3 unchanged and skipped, 3 not read.")
		s.run("destroy", "--auto-approve").succeeds("Destroy complete! Resources: 0 added, 0 changed, 3 destroyed.")
	})
}

// approvedPlan makes a plan as the agent, and has it approved.
func (s *site) approvedPlan(request engine.PlanRequest) engine.ApplyRequest {
	s.t.Helper()
	id := s.plan(agent, request).PlanID
	s.run("approve", id, "--yes").succeeds()
	return engine.ApplyRequest{PlanID: id}
}

func TestAnUnrelatedApplyLeavesAPlanAndItsApprovalStanding(t *testing.T) {
	s := newSite(t, "").admitAgents("")
	const mine = `mine: #Thing & {name: "mine"}`
	s.write(mine)
	request := s.approvedPlan(engine.PlanRequest{})
	s.write(mine + "\n" + `theirs: #Thing & {name: "theirs"}`)
	s.run("apply", "--only", "theirs", "--auto-approve", "--actor", "bob").succeeds("1 added")

	result, err := s.Apply(t.Context(), agent, request)
	check(t, err)
	want(t, "the result", []any{result.Status, result.Added, len(s.records())}, "[applied 1 2]")
}

func TestAnOutdatedCheckoutCannotQuietlyUndoAColleaguesWork(t *testing.T) {
	s := newSite(t, "").admitAgents("auto_approve: true")
	s.write(`fresh: #Thing & {name: "fresh"}`)
	s.converge(engine.Caller{Actor: "ana", Direct: true})

	s.write("")
	doc := s.plan(agent, engine.PlanRequest{})
	want(t, "the plan", []any{doc.Status, doc.Changes[0].Action, *doc.Changes[0].Reverts}, "[needs_approval delete {ana "+s.lastTxn().Txn+"}]")
	_, err := s.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: doc.PlanID})
	wantFault(t, err, engine.ApprovalRequired, "")
	want(t, "operations", len(s.operations()), "1")
}

func TestAnEditByHandBetweenPlanAndApplySurvives(t *testing.T) {
	s := newSite(t, "", "local").admitAgents("")
	s.write(`conf: $local.#Resource.local_file & {filename: "app.conf", content: "one"}`)
	s.converge(operator)
	s.write(`conf: $local.#Resource.local_file & {filename: "app.conf", content: "two"}`)
	request := s.approvedPlan(engine.PlanRequest{})
	s.writeFile("app.conf", "by hand")

	_, err := s.Apply(t.Context(), agent, request)
	wantFault(t, err, engine.StalePlan, "conf")
	want(t, "the file", s.readFile("app.conf"), "by hand")
	s.wantNoLocks()
}

func TestAnAgentNeverPlansAgainstALostState(t *testing.T) {
	s := newSite(t, "").admitAgents("")
	s.write(`thing: #Thing & {name: "thing"}`)
	s.converge(operator)
	s.write(`thing: #Thing & {name: "thing", value: "new"}`)
	request := s.approvedPlan(engine.PlanRequest{})
	check(t, os.RemoveAll(s.path(".plangate")))

	_, planErr := s.Plan(t.Context(), agent, engine.PlanRequest{})
	_, applyErr := s.Apply(t.Context(), agent, request)
	_, reserveErr := s.Reserve(t.Context(), agent, engine.ReserveRequest{Addrs: []string{"thing"}})
	for _, err := range []error{planErr, applyErr, reserveErr} {
		wantFault(t, err, engine.StateMissing, "there is no state")
	}
	if _, err := os.Stat(s.path(".plangate")); err == nil {
		t.Fatal("a tool call made a new state")
	}
	s.run("init").succeeds()
	s.admitAgents("")
	want(t, "to add once an operator has started afresh", s.plan(agent, engine.PlanRequest{}).Summary.Add, "1")
}

func TestAskingAgainJoinsTheApplyThatIsRunning(t *testing.T) {
	s := newSite(t, "").admitAgents("")
	s.write(`slow: #Thing & {name: "slow", faults: ["create:wait"]}, other: #Thing & {name: "other"}`)
	request := s.approvedPlan(engine.PlanRequest{Only: []string{"slow"}})

	ctx, giveUp := context.WithTimeout(t.Context(), patience)
	abandoned := make(chan error)
	go func() {
		_, err := s.Apply(ctx, agent, request)
		abandoned <- err
	}()
	check(t, s.world.Await(ctx, "wait", "slow"))
	giveUp()
	<-abandoned

	request.Wait = new(time.Millisecond)
	running, err := s.Apply(t.Context(), agent, request)
	check(t, err)
	want(t, "status", running.Status, "running")
	want(t, "another plan meanwhile", s.plan(agent, engine.PlanRequest{Only: []string{"other"}}).Summary.Add, "1")

	elsewhere := s.start("", "apply", request.PlanID)
	check(t, s.world.OpenGate("slow"))
	request.Wait = nil
	ended, err := s.Apply(t.Context(), agent, request)
	check(t, err)
	want(t, "the result", []any{ended.Txn, ended.Status, len(s.operations())}, "["+running.Txn+" applied 1]")
	elsewhere.wait().succeeds(running.Txn)
}
