//go:build linux

package main_test

import (
	"context"
	"maps"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// timeout is a context whose deadline passes when the test says so.
type timeout struct{ context.Context }

func (c timeout) Err() error {
	if c.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

// timeOut makes a call, and has the client's timeout end it once the provider is at work.
func (c *mcpClient) timeOut(e *estate, tool string, arguments object) {
	e.t.Helper()
	ctx, expire := context.WithCancel(e.t.Context())
	defer expire()
	waiting := e.ledger("wait")
	ended := make(chan error)
	go func() {
		_, err := c.session.CallTool(timeout{ctx}, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		ended <- err
	}()
	eventually(e.t, "the provider is at work", func() bool { return e.ledger("wait") > waiting })
	expire()
	if <-ended == nil {
		e.t.Fatalf("%s ended before its timeout", tool)
	}
}

func withWait(arguments object, wait string) object {
	arguments = maps.Clone(arguments)
	arguments["wait"] = wait
	return arguments
}

func TestARetryJoinsALongCall(t *testing.T) { inBothLanguages(t, joinLongCalls) }

func joinLongCalls(t *testing.T, l language) {
	e := l.newEstate(t, l.declare("a", "value", `"first"`))
	e.run("apply", "--auto-approve")
	e.edit(l.file, "first", "second")
	e.write("world/faults/a", "read:wait")
	agent := e.startMCP()
	plan := object{"refresh": "all"}
	// joins has begin leave a call at the provider's gate, and returns what the same call then gives.
	joins := func(tool string, arguments object, begin func()) object {
		t.Helper()
		before := e.ledger("wait")
		begin()
		eventually(t, "the read starts", func() bool { return e.ledger("wait") > before })
		running := agent.ok(tool, withWait(arguments, "1ms")).want(t, "status", "running", "plan_id", "<nil>")
		wantContains(t, running.text("next"), "Call "+tool+" again")
		e.write("world/gates/a", "")
		result := agent.ok(tool, withWait(arguments, "1h"))
		e.remove("world/gates/a")
		if reads := e.ledger("wait") - before; reads != 1 {
			t.Fatalf("%s read the object %d times", tool, reads)
		}
		return result
	}

	joins("plan", plan, func() { agent.ok("plan", withWait(plan, "0")) }).want(t, "status", "needs_approval")
	joins("plan", plan, func() { agent.timeOut(e, "plan", plan) }).want(t, "changes.0.after.value", "second")
	agent.ok("list-plans", nil).want(t, "plans.1.status", "needs_approval", "plans.2.status", "applied")
	why := object{"addrs": []string{l.prefix + "a"}, "refresh": "all"}
	joins("why", why, func() { agent.timeOut(e, "why", withWait(why, "1h")) }).
		want(t, "status", "<nil>", "answers.0.action", "update")
	joins("drift", object{}, func() { agent.ok("drift", object{"wait": "0"}) }).
		want(t, "status", "<nil>", "refreshed", "1")

	before := e.ledger("wait")
	agent.ok("plan", withWait(plan, "0"))
	eventually(t, "the read starts", func() bool { return e.ledger("wait") > before })
	e.edit(l.file, "second", "third")
	e.write("world/gates/a", "")
	agent.ok("plan", withWait(plan, "1h")).want(t, "changes.0.after.value", "third")
}

func TestAnEditToAFileThatAFunctionReadsEndsALongCall(t *testing.T) {
	t.Parallel()
	e := inHCL.newEstate(t, inHCL.declare("a", "value", `file("value.txt")`))
	e.write("value.txt", "first")
	agent := e.startMCP()
	arguments := object{"wait": "0"}
	e.write("world/faults/a", "plan:wait")
	agent.ok("plan", arguments).want(t, "status", "running")
	e.write("world/gates/a", "")
	eventually(t, "the plan is stored", func() bool { return len(agent.ok("list-plans", nil).list("plans")) == 1 })
	e.write("value.txt", "second")
	agent.ok("plan", withWait(arguments, "1h")).want(t, "changes.0.after.value", "second")
}
