//go:build linux

package main_test

import (
	"strings"
	"testing"
)

func TestAnAuthorWithdrawsItsPlan(t *testing.T) { inBothLanguages(t, withdrawPlans) }

func withdrawPlans(t *testing.T, l language) {
	e := l.newEstate(t, l.declare("slow", "faults", `["create:wait"]`), l.declare("later", "value", l.prefix+"slow.id"))
	webhook, posted := startWebhook(t)
	agent := e.startMCP("--actor", "ann", "--notify", webhook)
	other := e.startMCP("--actor", "bob")
	slow := l.prefix + "slow"
	later := l.prefix + "later"

	agent.ok("reserve", object{"addrs": []string{slow}})
	plan := object{"plan_id": agent.ok("plan", object{"reserve": "1h"})["plan_id"]}
	id := plan.text("plan_id")
	other.fails("forbidden", "withdraw", plan)
	agent.fails("not_found", "withdraw", object{"plan_id": "plan-00000000"})
	wantContains(t, e.run("plans"), id)
	agent.ok("withdraw", plan).want(t, "status", "withdrawn", "released", "["+later+"]")
	agent.ok("withdraw", plan).want(t, "status", "withdrawn", "released", "<nil>")
	agent.ok("locks", nil).want(t, "locks.0.addr", slow, "locks.1", "<nil>")
	agent.ok("list-plans", object{"status": "needs_approval"}).want(t, "plans", "[]")
	other.ok("list-plans", object{"status": "withdrawn"}).want(t, "plans.0.plan_id", id)
	wantContains(t, e.run("show", id), "was withdrawn")
	wantExit(t, e.command("approve", id, "--yes"), 1, "withdrawn")
	wantExit(t, e.command("apply", id), 3, "ann withdrew "+id)
	eventually(t, "the approvers are told", func() bool { return strings.Contains(posted.String(), `"event":"withdrawn"`) })

	approved := object{"plan_id": agent.ok("plan", nil)["plan_id"]}
	e.run("approve", approved.text("plan_id"), "--yes")
	agent.ok("withdraw", approved)
	agent.fails("stale_plan", "apply-saved-plan", approved)

	running := object{"plan_id": agent.ok("plan", nil)["plan_id"]}
	e.run("approve", running.text("plan_id"), "--yes")
	txn := agent.ok("apply-saved-plan", object{"plan_id": running["plan_id"], "wait": "1ms"}).text("txn")
	eventually(t, "the create starts", func() bool { return e.ledger("wait") > 0 })
	agent.ok("withdraw", running).want(t, "status", "running", "stopping", "["+txn+"]")
	e.write("world/gates/slow", "")
	agent.fails("interrupted", "apply-saved-plan", running).want(t, "details.done", "["+slow+"]")

	rest := agent.ok("plan", nil).want(t, "summary.add", "1", "changes.0.addr", later)
	approveAndApply(e, agent.toolClient, rest)
	agent.fails("invalid_argument", "withdraw", object{"plan_id": rest["plan_id"]})
}
