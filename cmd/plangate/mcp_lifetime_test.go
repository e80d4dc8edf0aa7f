//go:build linux

package main_test

import (
	"fmt"
	"syscall"
	"testing"
)

func TestNoChildOutlivesTheServer(t *testing.T) {
	t.Parallel()
	e := newWebEstate(t)
	for name, stop := range map[string]func(*rawPeer) error{
		"end of input": func(p *rawPeer) error { return p.out.Close() },
		"SIGTERM":      func(p *rawPeer) error { return p.server.Process.Signal(syscall.SIGTERM) },
		"SIGKILL":      func(p *rawPeer) error { return p.server.Process.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			peer := startRaw(t, e.command("mcp"), false)
			peer.exchange(toolCall(1, "plan", nil)).want(t, "result.structuredContent.summary.add", "3")
			children := childrenOf(peer.server)
			if providersOf(peer.server) != 3 {
				t.Fatalf("the server runs %v", children)
			}
			check(t, stop(peer))
			if err := peer.server.Wait(); err != nil && name != "SIGKILL" {
				t.Errorf("the server ended with %v", err)
			}
			for pid, line := range children {
				eventually(t, line+" ends", func() bool { return !isRunning(pid) })
			}
		})
	}
}

const slowThings = `
slow: $test.#Resource.test_thing & {name: "slow", faults: ["create:wait"]}
later: $test.#Resource.test_thing & {name: "later", value: slow.id}
`

func TestAnApplyOutlivesItsCall(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, slowThings)
	agent := e.startMCP()
	planID := agent.ok("plan", nil)["plan_id"]
	running := agent.ok("apply-saved-plan", object{"plan_id": planID, "wait": "10ms"}).want(t, "status", "running")
	agent.ok("locks", nil).want(t, "locks.0.kind", "lock", "locks.0.txn", running.text("txn"))
	agent.ok("list-plans", object{"status": "running"}).want(t, "plans.0.plan_id", fmt.Sprint(planID))
	e.write("world/gates/slow", "")
	agent.ok("apply-saved-plan", object{"plan_id": planID}).want(t, "status", "applied", "txn", running.text("txn"),
		"added", "2")
	if creates := e.ledger("create"); creates != 2 {
		t.Fatalf("%d creates ran", creates)
	}
}

func TestAStoppingServerFinishesWhatRunsAndStartsNothing(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, slowThings)
	peer := startRaw(t, e.command("mcp", "--shutdown-timeout", "2m"), false)
	planID := peer.exchange(toolCall(1, "plan", nil)).at("result.structuredContent.plan_id")
	peer.send(toolCall(2, "apply-saved-plan", object{"plan_id": planID, "wait": "2m"}))
	eventually(t, "the create starts", func() bool { return e.ledger("wait") > 0 })
	peer.send(toolCall(3, "show-plan", object{"plan_id": planID, "wait": "1h"}))
	_ = peer.out.Close()

	// The wait ends only because the server is draining.
	peer.receive().want(t, "id", "3", "result.structuredContent.status", "running")
	e.write("world/gates/slow", "")
	failure := parseObject(t, []byte(peer.receive().want(t, "id", "2").text("result.content.0.text")))
	failure.want(t, "name", "interrupted", "details.added", "1")
	if err := peer.server.Wait(); err != nil || e.ledger("create") != 1 {
		t.Fatalf("the server ended with %v after %d creates", err, e.ledger("create"))
	}
	next := e.startMCP()
	next.ok("log", nil).want(t, "transactions.0.status", "interrupted", "transactions.0.changes.0.addr", "slow")
	next.ok("locks", nil).want(t, "locks", "[]")
}

// stdioServer is one of the servers that a client starts, and may kill.
type stdioServer struct {
	args    []string
	framed  bool
	request func(id int, tool string, arguments object) string
	// result is where an answer has the tool's result.
	result string
}

var stdioServers = []stdioServer{
	{
		args:    []string{"mcp"},
		request: func(id int, tool string, arguments object) string { return toolCall(id, tool, arguments) },
		result:  "result.structuredContent",
	},
	{
		args:    []string{"serve", "--stdio"},
		framed:  true,
		request: func(id int, tool string, arguments object) string { return rpcRequest(id, tool, arguments) },
		result:  "result",
	},
}

func TestRunningOperationsAreRecordedWhenTheClientKillsItsServer(t *testing.T) {
	t.Parallel()
	for _, kind := range stdioServers {
		for name, signals := range map[string][]syscall.Signal{
			"SIGKILL":             {syscall.SIGKILL},
			"SIGTERM and SIGKILL": {syscall.SIGTERM, syscall.SIGKILL},
			"SIGINT and SIGTERM":  {syscall.SIGINT, syscall.SIGTERM},
		} {
			t.Run(kind.args[0]+"/"+name, func(t *testing.T) {
				t.Parallel()
				killDuringACreate(t, kind, signals)
			})
		}
	}
}

func killDuringACreate(t *testing.T, kind stdioServer, signals []syscall.Signal) {
	e := newThingEstate(t, slowThings)
	server := e.command(kind.args...)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	peer := startRaw(t, server, kind.framed)
	planID := peer.exchange(kind.request(1, "plan", object{})).at(kind.result + ".plan_id")
	peer.send(kind.request(2, "apply-saved-plan", object{"plan_id": planID, "wait": "1h"}))
	eventually(t, "the create starts", func() bool { return e.ledger("wait") > 0 })
	peer.send(kind.request(3, "show-plan", object{"plan_id": planID, "wait": "1h"}))
	children := childrenOf(server)

	// The wait ends once the engine is draining. Some clients signal the whole process group.
	check(t, peer.out.Close())
	peer.receive().want(t, "id", "3")
	for _, signal := range signals {
		check(t, syscall.Kill(-server.Process.Pid, signal))
	}
	_ = server.Wait() // It ends although the create is still running.

	e.write("world/gates/slow", "")
	for pid, line := range children {
		eventually(t, line+" ends", func() bool { return !isRunning(pid) })
	}
	next := e.startMCP()
	next.ok("log", nil).want(t, "transactions.0.status", "interrupted", "transactions.0.added", "1")
	next.ok("plan", nil).want(t, "summary.add", "1", "summary.destroy", "0", "changes.0.addr", "later")
}

func TestAnEditorIsNamedAfterTheProcessThatItStarted(t *testing.T) {
	t.Parallel()
	peer := startRaw(t, newEstate(t, quickstart(t)).command("serve", "--stdio"), true)
	peer.tools().ok("identify", nil).want(t, "actor", fmt.Sprintf("agent:jsonrpc-%d", peer.server.Process.Pid))
}
