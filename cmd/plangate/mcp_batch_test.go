//go:build linux

package main_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestMCPOverHTTPTakesBatchesOfTheRevisionThatHasThem(t *testing.T) {
	t.Parallel()
	e := newOpenQuickstart(t)
	daemon := e.startDaemon()
	token := e.run("token", "create", "agent")
	post := func(revision string, wantStatus int, messages ...string) string {
		t.Helper()
		status, answer := daemon.request(http.MethodPost, "/mcp", " ["+strings.Join(messages, ",")+"]",
			"Authorization", "Bearer "+token, "Accept", "application/json, text/event-stream",
			"MCP-Protocol-Version", revision)
		if status != wantStatus {
			t.Fatalf("%v: %d %s", messages, status, answer)
		}
		return string(answer)
	}
	const initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`

	for _, revision := range []string{"", "2025-03-26"} {
		list := post(revision, http.StatusOK,
			toolCall(1, "locks", nil), initialized, rpcRequest("b", "ping", object{}), "5")
		parseObject(t, []byte(`{"list":`+list+"}")).want(t,
			"list.0.id", "1", "list.0.result.structuredContent.locks", "[]",
			"list.1.id", "b", "list.2.error.code", "-32700", "list.3", "<nil>")
	}
	post("", http.StatusAccepted, initialized)
	wantContains(t, post("", http.StatusBadRequest), "must not be empty")
	wantContains(t, post("2025-06-18", http.StatusBadRequest, toolCall(1, "locks", nil)), "no batches")

	cancel := `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`
	post("", http.StatusAccepted, toolCall(1, "plan", nil), cancel)
	apply := rpcRequest(2, "tools/call", object{
		"name":      "apply-saved-plan",
		"arguments": object{"plan_id": daemon.rpcOverHTTP(token).ok("plan", nil)["plan_id"], "wait": "1h"},
		"_meta":     object{"progressToken": 7},
	})
	wantContains(t, post("", http.StatusOK, apply), `"notifications/progress"`, `data: [{"jsonrpc":"2.0","id":2,`)
}
