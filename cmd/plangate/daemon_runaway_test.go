//go:build linux

package main_test

import (
	"fmt"
	"strings"
	"testing"
)

// endless is a field that takes hours to evaluate, and little memory.
const endless = `len([for a in list.Range(0, 3000, 1) for b in list.Range(0, 3000, 1)
	for c in list.Range(0, 3000, 1) if a+b+c < 0 {a}])`

const runawayThing = "package estate\nimport \"list\"\n" +
	`runaway: $test.#Resource.test_thing & {name: "runaway", size: ` + endless + "}\n"

// workersOf lists the processes in which a daemon evaluates, for the role "spec" or "policy".
func (d *runningDaemon) workersOf(role string) map[int]bool {
	workers := map[int]bool{}
	for pid, line := range childrenOf(d.server) {
		if strings.Contains(line, "-plangate.worker="+role) {
			workers[pid] = true
		}
	}
	return workers
}

// awaitNewWorker returns a worker that is not among the known ones.
func (d *runningDaemon) awaitNewWorker(role string, known map[int]bool) (started int) {
	d.t.Helper()
	eventually(d.t, "a worker starts", func() bool {
		for pid := range d.workersOf(role) {
			if !known[pid] {
				started = pid
			}
		}
		return started != 0
	})
	return started
}

func TestARunawayProposalHoldsUpNobodyAndEndsWhenCancelled(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, slowThings+`last: $test.#Resource.test_thing & {name: "last", size: len(later.id) + 1}`)
	// Whoever waited for the runaway would outwait the test's patience.
	daemon := e.startDaemon("--eval-timeout", "1h")
	other := daemon.rpcOverHTTP(e.run("token", "create", "other"))
	apply := object{"plan_id": other.ok("plan", nil)["plan_id"], "wait": "1ms"}
	other.ok("apply-saved-plan", apply)
	eventually(t, "the create starts", func() bool { return e.ledger("wait") > 0 })

	before := daemon.workersOf("spec")
	careless := dialRaw(t, daemon.socket)
	for id, method := range []string{"validate", "plan", "why"} {
		arguments := object{"files": object{"runaway.cue": runawayThing}}
		if method == "why" {
			arguments["addrs"] = []string{"runaway"}
		}
		careless.send(rpcRequest(id, method, arguments))
	}
	runaway := daemon.awaitNewWorker("spec", before)

	e.write("world/gates/slow", "")
	apply["wait"] = "1h"
	other.ok("apply-saved-plan", apply).want(t, "status", "applied", "added", "3")
	other.ok("plan", nil).want(t, "status", "empty")
	files := object{"more.cue": "package estate\n" + `more: $test.#Resource.test_thing & {name: later.id}`}
	proposed := other.ok("plan", object{"files": files})
	other.ok("apply-saved-plan", object{"plan_id": proposed["plan_id"], "wait": "1h"}).want(t, "added", "1")
	if workers := daemon.workersOf("spec"); len(workers) != 4 || !workers[runaway] {
		t.Fatalf("want workers for the root, applies, proposals and the runaway %d; got %v", runaway, workers)
	}

	for id := range 3 {
		careless.send(object{"jsonrpc": "2.0", "method": "$/cancelRequest", "params": object{"id": id}}.String())
		careless.receive().want(t, "id", fmt.Sprint(id), "error.code", "-32800")
	}
	eventually(t, "the runaway ends", func() bool { return !isRunning(runaway) })
	careless.tools().ok("validate", object{"files": files}).want(t, "valid", "true")
}

func TestARunawayPolicyHoldsUpOnlyThePlanThatItJudges(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	e.write("policy/gate.cue", `import "list"
reason: *"" | string
auto_approve: true
if reason == "run away" {require_approval: count: "\(`+strings.ReplaceAll(endless, "\n", "")+`)"}
`)
	daemon := e.startDaemon("--eval-timeout", "1h", "--policy", "policy/gate.cue")
	careless := dialRaw(t, daemon.socket)
	other := daemon.rpcOverHTTP(e.run("token", "create", "other"))
	careless.tools().ok("plan", nil)
	careless.send(rpcRequest(1, "plan", object{"reason": "run away"}))

	eventually(t, "a second worker judges beside the runaway", func() bool {
		other.ok("plan", nil).want(t, "status", "ready")
		return len(daemon.workersOf("policy")) == 2
	})
	other.ok("plan", nil).want(t, "status", "ready")
}

func TestAdmissionEvaluatesARunawayRootOnce(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, `web: $test.#Resource.test_thing & {name: "web"}`)
	daemon := e.startDaemon("--eval-timeout", "5s")
	token := e.run("token", "create", "agent")
	agent := daemon.rpcOverHTTP(token)
	planID := agent.ok("plan", nil)["plan_id"]

	e.write("runaway.cue", runawayThing)
	agent.ok("apply-saved-plan", object{"plan_id": planID, "wait": "1h"}).want(t, "status", "applied")
	if timeouts := daemon.metric(token, `plangate_wait_timeouts_total{on="worker"}`); timeouts != 1 {
		t.Errorf("%v evaluations timed out", timeouts)
	}
	wantContains(t, daemon.logs.String(), `"msg":"a wait timed out","on":"worker","bound":"5s"`)
}
