//go:build linux

package main_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/plangate/plangate/tools"
)

func TestAReadOnlyTokenCanOnlyLook(t *testing.T) {
	t.Parallel()
	e := newOpenQuickstart(t)
	daemon := e.startDaemon()
	planID := daemon.rpcOverHTTP(e.run("token", "create", "agent")).ok("plan", nil)["plan_id"]
	token := e.run("token", "create", "dashboard", "--read-only")
	arguments := map[string]object{
		"apply-saved-plan": {"plan_id": planID},
		"show-plan":        {"plan_id": planID},
		"withdraw":         {"plan_id": planID},
		"why":              {"addrs": []string{"config"}},
		"reserve":          {"addrs": []string{"config"}},
	}
	overRPC := daemon.rpcOverHTTP(token)
	for _, client := range []toolClient{overRPC, daemon.mcpOverHTTP(token, "").toolClient} {
		for _, tool := range tools.Catalogue() {
			if tool.ReadOnly {
				client.ok(tool.Name, arguments[tool.Name])
			} else {
				wantContains(t, client.fails("forbidden", tool.Name, arguments[tool.Name]).text("message"), "read-only")
			}
		}
	}
	for _, method := range []string{"whole/apply-saved-plan", "approve", "reject"} {
		wantContains(t, overRPC.fails("forbidden", method, object{"plan_id": planID}).text("message"), "read-only")
	}
	batch := "[" + toolCall(1, "plan", nil) + "]"
	_, answer := daemon.request(http.MethodPost, "/mcp", batch, "Authorization", "Bearer "+token)
	wantContains(t, string(answer), "read-only")

	overRPC.ok("show-plan", object{"plan_id": planID}).want(t, "status", "ready")
	if daemon.metric(token, `plangate_calls_total{method="plan",outcome="forbidden"}`) != 3 {
		t.Error("the metrics do not show the refused plans")
	}
	wantContains(t, e.run("token", "list"), "read-only")
}

func TestATokenExpires(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon := e.startDaemon()
	daemon.rpcOverHTTP(e.run("token", "create", "lasting", "--ttl", "30d")).ok("plan", nil)
	brief := e.run("token", "create", "brief", "--ttl", "1ms")
	eventually(t, "the token is refused", func() bool {
		status, answer := daemon.request(http.MethodGet, "/metrics", "", "Authorization", "Bearer "+brief)
		return status == http.StatusUnauthorized && strings.Contains(string(answer), "the bearer token expired at")
	})
	eventually(t, "the log names the token", func() bool {
		return strings.Contains(daemon.logs.String(), `"token":"brief"`)
	})
	if strings.Contains(daemon.logs.String(), brief) {
		t.Error("the log holds the token's value")
	}
	wantContains(t, e.run("token", "list"), "[expired]")

	daemon.rpcOverHTTP(e.run("token", "create", "brief")).ok("locks", nil)
	wantExit(t, e.command("token", "create", "lasting"), 1, "already")
	e.run("token", "revoke", "lasting")
	parseObject(t, []byte(e.run("token", "list", "--json"))).want(t, "tokens.0.name", "brief", "tokens.1", "<nil>")
}
