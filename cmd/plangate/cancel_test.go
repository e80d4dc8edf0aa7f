//go:build linux

package main_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// startSlowApply applies what a plan finds, and returns once a create waits for its gate.
func startSlowApply(e *estate, agent toolClient, only ...string) (apply object, txn string) {
	e.t.Helper()
	arguments := object{}
	if len(only) > 0 {
		arguments["only"] = only
	}
	waiting := e.ledger("wait")
	planID := agent.ok("plan", arguments)["plan_id"]
	running := agent.ok("apply-saved-plan", object{"plan_id": planID, "wait": "1ms"})
	eventually(e.t, "the create starts", func() bool { return e.ledger("wait") > waiting })
	return object{"plan_id": planID, "wait": "1h"}, running.text("txn")
}

func TestCancelStopsOneApplyAfterItsRunningOperations(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, slowThings+`
other: $test.#Resource.test_thing & {name: "other", faults: ["create:wait"]}
last: $test.#Resource.test_thing & {name: "last", value: other.id}
`)
	daemon := e.startDaemon()
	agent := dialRaw(t, daemon.socket).tools()
	cancelled, txn := startSlowApply(e, agent, "later")
	spared, _ := startSlowApply(e, agent, "last")

	wantExit(t, e.command("cancel", txn, "--connect", "unix:"+daemon.socket), 1, "cannot be used with --connect")
	wantContains(t, e.run("cancel", txn, "--actor", "olga"), "Asked "+txn+" to stop after its running operations")
	e.write("world/gates/slow", "")
	failure := agent.fails("interrupted", "apply-saved-plan", cancelled)
	failure.want(t, "details.added", "1", "details.done", "[slow]", "details.uncertain", "<nil>")
	wantContains(t, failure.text("message"), "cancelled by olga")

	e.write("world/gates/other", "")
	agent.ok("apply-saved-plan", spared).want(t, "status", "applied", "added", "2")
	agent.ok("locks", nil).want(t, "locks", "[]")
	agent.ok("plan", nil).want(t, "summary.add", "1", "changes.0.addr", "later")
	wantContains(t, e.run("transcript", "show", txn), "olga")
	wantExit(t, e.command("cancel", txn), 1, "is not running: it ended as interrupted")
	wantExit(t, e.command("cancel", "txn-000000000000"), 1, "there is no transaction")
}

func TestCancelNowAbandonsTheRunningOperations(t *testing.T) {
	t.Parallel()
	for _, frozen := range []bool{false, true} {
		t.Run(fmt.Sprint("frozen=", frozen), func(t *testing.T) {
			t.Parallel()
			e := newThingEstate(t, slowThings)
			daemon := e.startDaemon()
			agent := dialRaw(t, daemon.socket).tools()
			apply, txn := startSlowApply(e, agent)
			for pid, line := range childrenOf(daemon.server) {
				if frozen && !strings.Contains(line, "-plangate.worker") {
					check(t, syscall.Kill(pid, syscall.SIGSTOP))
				}
			}

			e.run("cancel", txn)
			parseObject(t, []byte(e.run("cancel", txn, "--now", "--json"))).want(t, "txn", txn, "now", "true")
			failure := agent.fails("interrupted", "apply-saved-plan", apply).want(t, "details.added", "0")
			if frozen {
				failure.want(t, "details.uncertain", "[slow]")
			}
			agent.ok("locks", nil).want(t, "locks", "[]")
		})
	}
}
