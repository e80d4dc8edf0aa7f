//go:build linux

package main_test

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	oldestRevision = "2024-11-05"
	newestRevision = "2026-07-28"
)

const initializeRequest = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`

func toolCall(id any, tool string, arguments any) string {
	return rpcRequest(id, "tools/call", object{"name": tool, "arguments": arguments})
}

func TestStandardOutputCarriesOnlyProtocolWhereverTheServerStarts(t *testing.T) {
	t.Parallel()
	e := newWebEstate(t)
	e.write("policy/open.cue", "auto_approve: true\n")
	home := t.TempDir()
	server := e.command("mcp", "-v", "--policy", "policy/open.cue")
	server.Dir = home
	server.Env = append(slices.Clone(e.env), "HOME="+home, "TF_LOG=trace")
	peer := startRaw(t, server, false)

	// Each line that is read must be a JSON-RPC message.
	peer.exchange(initializeRequest).want(t, "result.serverInfo.name", "plangate")
	peer.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	planID := peer.exchange(toolCall(1, "plan", nil)).at("result.structuredContent.plan_id")
	peer.exchange(toolCall(2, "apply-saved-plan", object{"plan_id": planID})).want(t, "result.structuredContent.status",
		"applied")
	_ = peer.out.Close()
	if rest, err := io.ReadAll(peer.in); err != nil || len(rest) > 0 || server.Wait() != nil {
		t.Fatalf("the server ended with %v after writing %q (%v)", server.ProcessState, rest, err)
	}
	wantContains(t, server.Stderr.(*logs).String(), "method=apply-saved-plan")
	wantContains(t, e.read("web.conf"), "26720")
	if left, _ := os.ReadDir(home); len(left) > 0 {
		t.Fatalf("the directory that the server started in holds %v", left)
	}
}

func TestBadMessagesAreAnsweredAndCancelledCallsAreNot(t *testing.T) {
	t.Parallel()
	peer := startRaw(t, newEstate(t, quickstart(t)).command("mcp"), false)
	peer.sendBytes("\ufeff\r\n\n")
	peer.exchange(initializeRequest+"\r").want(t, "id", "0")
	peer.exchange(`{"jsonrpc":"2.0",`).want(t, "error.code", "-32700")
	peer.exchange("\"\xff\"").want(t, "error.code", "-32700")
	peer.exchange(toolCall(1, "approve", nil)).want(t, "id", "1", "error.code", "-32602")
	peer.exchange(rpcRequest(1, "prompts/get", object{"name": "make-change"})).want(t, "error.code", "-32602")
	peer.exchange(rpcRequest(1, "resources/read", object{"uri": "plangate://plans/plan-00000000"})).want(t,
		"error.code", "-32002")
	peer.exchange(rpcRequest(1, "subscriptions/listen",
		object{"notifications": object{"toolsListChanged": true}, "_meta": object{
			"io.modelcontextprotocol/protocolVersion":    newestRevision,
			"io.modelcontextprotocol/clientCapabilities": object{},
		}})).want(t, "method", "notifications/subscriptions/acknowledged")
	peer.receive().want(t, "id", "1", "error", "<nil>")

	for limit, arguments := range map[string]string{
		"--max-request-bytes": `{"reason":"` + strings.Repeat("x", 9<<20) + `"}`,
		"--max-request-depth": strings.Repeat(`{"a":`, 20000) + "1" + strings.Repeat("}", 20000),
	} {
		answer := peer.exchange(`{"method":"tools/call","params":{"name":"plan","arguments":` + arguments + `},"jsonrpc":"2.0","id":"last"}`)
		answer.want(t, "id", "last", "result.isError", "true")
		parseObject(t, []byte(answer.text("result.content.0.text"))).want(t, "name", "limit_exceeded", "details.limit",
			limit)
	}

	planID := peer.exchange(toolCall(2, "plan", nil)).at("result.structuredContent.plan_id")
	peer.send(toolCall(3, "show-plan", object{"plan_id": planID, "wait": "1h"}))
	peer.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}`)
	peer.send(`[{"jsonrpc":"2.0","id":4,"method":"ping"}]`)
	wantContains(t, string(peer.receiveBytes()), `[{"jsonrpc":"2.0","id":4,"result":{}}]`)
	_ = peer.out.Close()
	if rest, _ := io.ReadAll(peer.in); len(rest) > 0 {
		t.Fatalf("a cancelled call was answered: %s", rest)
	}
}

func TestOldestAndNewestRevisionsAreServed(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon := e.startDaemon()
	token := e.run("token", "create", "agent")
	for _, revision := range []string{oldestRevision, newestRevision} {
		for _, agent := range []*mcpClient{
			startMCP(t, e.command("mcp"), revision), daemon.mcpOverHTTP(token, revision),
		} {
			greeting := agent.session.InitializeResult()
			if greeting.ProtocolVersion != revision {
				t.Fatalf("asked for %s, got %s", revision, greeting.ProtocolVersion)
			}
			wantContains(t, greeting.Instructions, "apply-saved-plan", "You cannot approve")
			listed, err := agent.session.ListTools(t.Context(), nil)
			if err != nil || len(listed.Tools) != 15 {
				t.Fatalf("the tools are %v (%v)", listed, err)
			}
			if size := len(object{"tools": listed.Tools}.String()); size > 32<<10 {
				t.Errorf("the tool list takes %d bytes", size)
			}
			plan := agent.ok("plan", nil).want(t, "summary.add", "2")
			wantContains(t, plan.text("actor"), "agent")
			wantResourcesAndPrompt(t, agent.session, plan.text("plan_id"))
		}
	}
}

func wantResourcesAndPrompt(t *testing.T, session *mcp.ClientSession, planID string) {
	t.Helper()
	for uri, words := range map[string]string{"guide": "HCL", "plans": planID, "plans/" + planID: `"digest"`} {
		read, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "plangate://" + uri})
		check(t, err)
		wantContains(t, read.Contents[0].Text, words)
	}
	_, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "plangate://plans/plan-00000000"})
	if err == nil {
		t.Error("a plan that does not exist was read")
	}
	prompt, err := session.GetPrompt(t.Context(),
		&mcp.GetPromptParams{Name: "make-change", Arguments: map[string]string{"goal": "open port 443"}})
	check(t, err)
	wantContains(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, "open port 443", "validate")
}
