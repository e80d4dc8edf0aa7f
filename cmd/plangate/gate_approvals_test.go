//go:build linux

package main_test

import (
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/policy"
)

func sleepUntil(t *testing.T, moment string) {
	t.Helper()
	at, err := time.Parse(time.RFC3339, moment)
	check(t, err)
	time.Sleep(time.Until(at) + 10*time.Millisecond)
}

func newGated(t *testing.T) gated {
	return gated{
		estate: newEstate(t, map[string]string{"main.cue": builtinRoot}),
		keys:   newSSHKeys(t, "alice", "robot"),
	}
}

func TestPlannerCannotApproveItsOwnPlan(t *testing.T) {
	t.Parallel()
	me, err := user.Current()
	check(t, err)
	g := newGated(t)
	const refusal = "a planner cannot approve its own plan"

	g.client = g.startMCP().toolClient
	ofMyAgent := g.plan("mine")
	g.run("approve", ofMyAgent.text("plan_id"), "--yes")
	g.client.ok("show-plan", ofMyAgent).want(t, "status", "ready", "approvals.0.actor", me.Username,
		"approvals.0.signed", "false")

	socket := g.startDaemon().socket
	g.client = g.commandLineTools("--connect", "unix:"+socket, "--actor", "helper")
	underMyName := g.plan("socket").text("plan_id")
	wantExit(t, g.command("approve", underMyName, "--yes"), 5, refusal)
	wantExit(t, g.command("approve", underMyName, "--yes", "--connect", "unix:"+socket, "--actor", "other"), 5,
		"must be signed")

	g.client = g.startMCP("--actor", "robot").toolClient
	named := g.plan("named")
	wantExit(t, g.command("approve", named.text("plan_id"), "--yes", "--actor", "robot"), 5, refusal)
	g.list("robot")
	wantExit(t, g.approval(named, "robot", "--actor", "alice"), 5, refusal)

	wantContains(t, g.client.fails("approval_required", "apply-saved-plan", ofMyAgent).text("message"),
		"only signatures count")
}

func TestSignatureMadeWithSSHKeygenApprovesThatPlanAlone(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	g.list("alice")
	g.setPolicy(alwaysAsk)
	g.client = g.startDaemon().rpcOverHTTP(g.run("token", "create", "robot"))
	plan, other := g.plan("one"), g.plan("two")

	review := g.client.ok("review", plan)
	statement := policy.Statement{
		Estate: review.text("estate"), Plan: review.text("plan.digest"),
		Policies: []string{review.text("plan.verdict.policies.0.digest")},
		Expires:  time.Now().Add(time.Hour).Truncate(time.Second),
	}
	sign := exec.Command(enginetest.Program(t, "ssh-keygen"), "-Y", "sign", "-n", policy.Namespace, "-f",
		filepath.Join(g.keys, "alice"))
	sign.Stdin = strings.NewReader(string(statement.Message()))
	signature := outputOf(t, sign)
	ruling := func(plan object, digest string, expires time.Time) object {
		return object{
			"plan_id":    plan["plan_id"],
			"digest":     digest,
			"policies":   statement.Policies,
			"expires_at": expires,
			"signature":  signature,
		}
	}

	g.client.fails("forbidden", "approve", ruling(other, statement.Plan, statement.Expires))
	g.client.fails("forbidden", "approve",
		ruling(other, g.client.ok("show-plan", other).text("digest"), statement.Expires))
	g.client.fails("forbidden", "approve", ruling(plan, statement.Plan, statement.Expires.Add(time.Hour)))
	g.client.fails("approval_required", "apply-saved-plan", other)
	g.client.ok("approve", ruling(plan, statement.Plan, statement.Expires)).want(t, "status", "ready")
	g.client.ok("apply-saved-plan", plan).want(t, "status", "applied")
	wantContains(t, g.run("transcript", "list", "--actor", "alice"), "approve", plan.text("plan_id"))
}

// The approver's command line knows nothing of the server's --policy.
func TestApprovalFollowsTheServersPolicyFile(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	g.write("policy/server.cue", alwaysAsk)
	g.client = g.startMCP("--policy", "policy/server.cue").toolClient
	plan := g.plan("file")
	approve := func() { g.run("approve", plan.text("plan_id"), "--yes") }

	approve()
	g.write("policy/server.cue", alwaysAsk+"summary: destroy: 0")
	wantContains(t, g.client.fails("approval_required", "apply-saved-plan", plan).text("message"),
		"policies have changed")
	approve()
	g.setPolicy("summary: add: <5")
	wantContains(t, g.run("plans"), plan.text("plan_id"))
	approve()

	g.write("policy/server.cue", "summary: destory: 0")
	g.client.fails("policy_invalid", "apply-saved-plan", plan)
	g.client.fails("policy_invalid", "plan", object{})
	g.remove("policy/server.cue")
	g.client.fails("policy_invalid", "apply-saved-plan", plan)
	g.write("policy/server.cue", alwaysAsk+"summary: destroy: 0")
	g.client.ok("apply-saved-plan", plan).want(t, "status", "applied")
}

func TestShowPlanWaitsForTheDecision(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	g.client = g.startMCP().toolClient
	id := g.plan("file").text("plan_id")
	g.client.ok("show-plan", object{"plan_id": id, "wait": "10ms"}).want(t, "status", "needs_approval")

	approve := g.command("approve", id, "--yes")
	check(t, approve.Start())
	g.client.ok("show-plan", object{"plan_id": id, "wait": "45s"}).want(t, "status", "ready")
	check(t, approve.Wait())
	g.client.fails("not_found", "show-plan", object{"plan_id": id, "addr": "elsewhere"})
}

func TestStatusFollowsThePartsOfAPlan(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	g.setPolicy("auto_approve: true")
	g.client = g.startMCP().toolClient
	plan := g.plan("a", "b")
	g.client.ok("apply-saved-plan", object{"plan_id": plan["plan_id"], "only": []string{"a"}})
	g.client.ok("show-plan", plan).want(t, "status", "partial", "changes.0.applied", "true", "changes.1.applied",
		"<nil>")
	g.client.ok("apply-saved-plan", object{"plan_id": plan["plan_id"], "only": []string{"b"}})
	g.client.ok("list-plans", object{"status": "applied"}).want(t, "plans.0.plan_id", plan.text("plan_id"))
	wantExit(t, g.command("reject", plan.text("plan_id"), "--reason", "too late"), 1, "applied")
}

func TestStoredPolicyIsCheckedBeforeItBinds(t *testing.T) {
	t.Parallel()
	g := newGated(t)
	g.setPolicy("\xef\xbb\xbfauto_approve: true\r\n")
	g.write("policy/wrong.cue", "changes: [...{acton: \"create\"}]")
	wantExit(t, g.command("policy", "set", "policy/wrong.cue"), 5, "no field changes.*.acton")
	if got := g.run("policy", "show"); got != "auto_approve: true" {
		t.Fatalf("the stored policy is %q", got)
	}
	g.client = g.startMCP().toolClient
	plan := g.plan("file")
	g.run("policy", "unset")
	g.client.fails("approval_required", "apply-saved-plan", plan)
}

func TestAgentCannotApproveByArgument(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, `web: $test.#Resource.test_thing & {name: "web", value: "a", size: 1}`)
	e.write("policy/guard.cue", `changes: _
for c in changes if c.action == "update" if c.before.size != c.after.size {require_approval: (c.addr): "resizes it"}`)
	client := e.startMCP("--policy", "policy/guard.cue")
	change := func(old, replacement string) object {
		e.edit("things.cue", old, replacement)
		return client.ok("plan", object{})
	}
	for _, plan := range []func() object{
		func() object { return client.ok("plan", object{}) }, func() object { return change(`"a"`, `"b"`) },
	} {
		client.ok("apply-saved-plan", object{"plan_id": plan().want(t, "status", "ready")["plan_id"]})
	}

	id := change("size: 1", "size: 9").want(t, "changes.0.action", "update", "verdict.reasons.0",
		"web: resizes it")["plan_id"]
	for _, argument := range []string{"approved", "actor", "policy"} {
		wantContains(t,
			client.fails("invalid_argument", "apply-saved-plan", object{"plan_id": id, argument: true}).text("message"),
			argument)
	}
	client.fails("approval_required", "apply-saved-plan", object{"plan_id": id})
	if updates := e.ledger("update"); updates != 1 {
		t.Fatalf("the provider made %d updates", updates)
	}
	e.run("approve", id.(string), "--yes")
	client.ok("apply-saved-plan", object{"plan_id": id}).want(t, "changed", "1")
}
