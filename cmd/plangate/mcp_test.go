//go:build linux

package main_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/plangate/plangate/engine/enginetest"
)

const (
	oldestRevision = "2024-11-05"
	newestRevision = "2026-07-28"
)

// newWebEstate has a port, a file that holds it and a key, on the real providers.
func newWebEstate(t *testing.T) *estate {
	t.Helper()
	return newEstate(t, map[string]string{
		"main.cue": `package estate

import (
	rnd "pravo.dev/providers/hashicorp/random"
	loc "pravo.dev/providers/hashicorp/local"
	"pravo.dev/providers/hashicorp/tls"
)

$random: rnd.#Provider
$local:  loc.#Provider
$tls:    tls.#Provider

key: $tls.#Resource.tls_private_key & {algorithm: "ED25519"}
`,
		"port.cue": `package estate

port: $random.#Resource.random_integer & {
	min:  20000
	max:  29999
	seed: "web"
}
`,
		"web.cue": `package estate

web: $local.#Resource.local_file & {
	filename: "web.conf"
	content:  "port = \(port.result)\n"
}
`,
		"policy/keep.cue": `changes: [...{
	addr:   string
	mode:   string
	action: string
	if mode == "managed" && (action == "delete" || action == "replace") {
		error("\(addr): \(action) is not allowed")
	}
}]
`,
	}, "PLANGATE_PLUGIN_DIR="+enginetest.PluginDir(t))
}

func providersOf(server *exec.Cmd) (count int) {
	for _, line := range childrenOf(server) {
		if strings.Contains(line, "terraform-provider-") {
			count++
		}
	}
	return count
}

// approveAndApply takes a plan through the gate.
func approveAndApply(e *estate, agent toolClient, plan object) object {
	e.t.Helper()
	e.run("approve", plan.text("plan_id"), "--yes")
	return agent.ok("apply-saved-plan", object{"plan_id": plan["plan_id"], "wait": "2m"}).want(e.t, "status", "applied")
}

func TestAgentChangesInfrastructureAndAHumanApproves(t *testing.T) {
	t.Parallel()
	e := newWebEstate(t)
	agent := e.startMCP()

	plan := agent.ok("plan", object{"reason": "first"}).want(t,
		"status", "needs_approval", "summary.add", "3", "verdict.decision", "needs_approval",
		"actor", fmt.Sprintf("agent:test-client-%d", agent.server.Process.Pid))
	wantContains(t, plan.text("next"), "plangate approve "+plan.text("plan_id"))
	agent.fails("approval_required", "apply-saved-plan", object{"plan_id": plan["plan_id"]}).want(t, "code", "5")
	if _, err := os.Stat(filepath.Join(e.dir, "web.conf")); err == nil {
		t.Fatal("a plan ran without approval")
	}

	applied := approveAndApply(e, agent.toolClient, plan).want(t, "added", "3", "remaining", "0")
	if got := e.read("web.conf"); got != "port = 26720\n" {
		t.Fatalf("web.conf holds %q", got)
	}
	eventually(t, "progress is reported", func() bool { return strings.Contains(agent.progress.String(), "web: create done") })
	agent.ok("apply-saved-plan", object{"plan_id": plan["plan_id"]}).want(t, "txn", applied.text("txn"), "status", "applied")
	key := agent.ok("state", object{"addr": "key"}).want(t, "records.0.attributes.private_key_pem.$sensitive", "true")
	if strings.Contains(key.String(), "PRIVATE KEY") {
		t.Fatalf("the state shows a secret: %s", key)
	}

	other := e.startMCP("--actor", "other", "--policy", "policy/keep.cue")
	other.ok("plan", nil).want(t, "status", "empty", "plan_id", "<nil>", "changes", "[]", "stats.skipped", "3")
	if providersOf(other.server) != 0 || providersOf(agent.server) == 0 {
		t.Fatalf("the empty plan's server runs %v, and the other %v", childrenOf(other.server), childrenOf(agent.server))
	}

	e.edit("port.cue", "29999", "20999")
	answer := agent.ok("why", object{"addrs": []string{"web"}}).want(t, "answers.0.action", "replace", "answers.0.found", "true")
	cause := answer.list("answers.0.cause")
	cause[0].want(t, "addr", "web", "attribute", "content", "file", "web.cue", "line", "5")
	cause[len(cause)-1].want(t, "addr", "port", "attribute", "max", "file", "port.cue", "line", "5")

	agent.ok("reserve", object{"addrs": []string{"port"}, "reason": "narrowing the range"})
	other.fails("reserved", "plan", nil).want(t, "code", "4", "details.actor", plan.text("actor"), "details.reason", "narrowing the range")
	other.fails("reserved", "reserve", object{"addrs": []string{"port"}})
	agent.ok("release", nil).want(t, "released", "[port]")

	denied := other.ok("plan", nil).want(t, "status", "denied", "verdict.decision", "deny", "summary.destroy", "2")
	wantContains(t, denied.text("verdict.reasons"), "port: replace is not allowed")
	other.fails("policy_denied", "apply-saved-plan", object{"plan_id": denied["plan_id"]})

	e.edit("port.cue", "20999", "29999")
	e.edit("web.cue", "web.conf", "site.conf")
	rename := agent.ok("plan", nil).want(t, "changes.0.requires_replace", "[filename]", "changes.0.before.filename", "web.conf",
		"changes.0.after.id.$unknown", "true", "changes.0.after.content", "<nil>")
	if size := len(rename.String()); size > 2560 {
		t.Errorf("a plan of one change takes %d bytes", size)
	}
	e.edit("web.cue", "site.conf", "web.conf")

	e.remove("web.conf")
	agent.ok("drift", nil).want(t, "drifted.0.addr", "web", "drifted.0.gone", "true", "drifted.1", "<nil>", "summary.add", "1")
	wantContains(t, e.run("transcript", "list"), "approval_required", "policy_denied", "reserved", "drift")
}

func TestMistakesLeaveTheServerAnswering(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, `kept: $test.#Resource.test_thing & {name: "kept"}`)
	agent := e.startMCP()
	agent.ok("apply-saved-plan", object{"plan_id": agent.ok("plan", nil)["plan_id"]})

	e.write("bad.cue", "package estate\n\nkept: name: 7\n")
	wantContains(t, agent.fails("invalid_spec", "plan", nil).want(t, "code", "6").text("details.diagnostics"), "bad.cue")
	agent.ok("validate", nil).want(t, "valid", "false")
	e.remove("bad.cue")

	wantContains(t, agent.fails("invalid_argument", "plan", object{"onyl": []string{"kept"}}).text("message"), `did you mean "only"`)
	agent.fails("invalid_argument", "apply-saved-plan", object{"plan_id": "plan-00000000", "approved": true})
	agent.fails("not_found", "apply-saved-plan", object{"plan_id": "plan-00000000"})
	agent.fails("not_found", "show-plan", object{"plan_id": "plan-00000000"})

	e.write("more.cue", `package estate

first: $test.#Resource.test_thing & {name: "first"}
second: $test.#Resource.test_thing & {name: "second", value: first.id}
`)
	e.write("world/faults/second", "plan:crash")
	agent.fails("provider_error", "plan", nil).want(t, "code", "1")
	e.write("world/faults/second", "create:crash")
	crash := agent.fails("provider_error", "apply-saved-plan", object{"plan_id": agent.ok("plan", nil)["plan_id"]})
	crash.want(t, "details.added", "1", "details.uncertain", "[second]")

	agent.ok("state", nil).want(t, "records.0.addr", "first", "records.1.addr", "kept")
	agent.ok("locks", nil).want(t, "locks", "[]")
	agent.ok("log", object{"txn": crash.at("details.txn")}).want(t, "transactions.0.status", "failed")
	e.remove("world/faults/second")
	retry := agent.ok("plan", nil).want(t, "changes.0.addr", "second", "changes.0.uncertain", "true", "changes.1", "<nil>")
	approveAndApply(e, agent.toolClient, retry).want(t, "added", "1")
	wantContains(t, e.run("transcript", "list"), "invalid_argument", "invalid_spec", "not_found", "provider_error")
}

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
	server.Dir, server.Env = home, append(slices.Clone(e.env), "HOME="+home, "TF_LOG=trace")
	peer := startRaw(t, server, false)

	// Each line that is read must be a JSON-RPC message.
	peer.exchange(initializeRequest).want(t, "result.serverInfo.name", "plangate")
	peer.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	planID := peer.exchange(toolCall(1, "plan", nil)).at("result.structuredContent.plan_id")
	peer.exchange(toolCall(2, "apply-saved-plan", object{"plan_id": planID})).want(t, "result.structuredContent.status", "applied")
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
			if err := stop(peer); err != nil {
				t.Fatal(err)
			}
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
	agent.ok("apply-saved-plan", object{"plan_id": planID}).want(t, "status", "applied", "txn", running.text("txn"), "added", "2")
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

func TestBadMessagesAreAnsweredAndCancelledCallsAreNot(t *testing.T) {
	t.Parallel()
	peer := startRaw(t, newEstate(t, quickstart(t)).command("mcp"), false)
	peer.sendBytes("\ufeff\r\n\n")
	peer.exchange(initializeRequest+"\r").want(t, "id", "0")
	peer.exchange(`{"jsonrpc":"2.0",`).want(t, "error.code", "-32700")
	peer.exchange("\"\xff\"").want(t, "error.code", "-32700")
	peer.exchange(toolCall(1, "approve", nil)).want(t, "id", "1", "error.code", "-32602")
	peer.exchange(rpcRequest(1, "prompts/get", object{"name": "make-change"})).want(t, "error.code", "-32602")
	peer.exchange(rpcRequest(1, "resources/read", object{"uri": "plangate://plans/plan-00000000"})).want(t, "error.code", "-32002")
	peer.exchange(rpcRequest(1, "subscriptions/listen", object{"notifications": object{"toolsListChanged": true}, "_meta": object{
		"io.modelcontextprotocol/protocolVersion": newestRevision, "io.modelcontextprotocol/clientCapabilities": object{},
	}})).want(t, "method", "notifications/subscriptions/acknowledged")
	peer.receive().want(t, "id", "1", "error", "<nil>")

	for limit, arguments := range map[string]string{
		"--max-request-bytes": `{"reason":"` + strings.Repeat("x", 9<<20) + `"}`,
		"--max-request-depth": strings.Repeat(`{"a":`, 20000) + "1" + strings.Repeat("}", 20000),
	} {
		answer := peer.exchange(`{"method":"tools/call","params":{"name":"plan","arguments":` + arguments + `},"jsonrpc":"2.0","id":"last"}`)
		answer.want(t, "id", "last", "result.isError", "true")
		parseObject(t, []byte(answer.text("result.content.0.text"))).want(t, "name", "limit_exceeded", "details.limit", limit)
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

func TestQuotedArgumentsAreReadAsMeant(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	agent := e.startMCP()
	part := agent.ok("plan", object{"only": `["release"]`, "destroy": "false"}).want(t, "only", "[release]", "summary.add", "1")
	approveAndApply(e, agent.toolClient, part)
	agent.ok("drift", object{"due": "true", "limit": "60"}).want(t, "read", "[release]")
	for _, only := range []any{nil, "", "[]", []string{}, `["release"`, []any{nil}, "release,config", 7} {
		agent.fails("invalid_argument", "plan", object{"only": only, "destroy": true})
	}
	agent.ok("list-plans", nil).want(t, "plans.1", "<nil>")
}

func TestLargeResultsComeInPages(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("a line with <marks> & \"quotes\" é\n", 1<<20/32)
	e := newEstate(t, map[string]string{
		"main.cue": `package estate

import (
	"list"
	"pravo.dev/providers/hashicorp/tls"
	"pravo.dev/providers/plangate/builtin"
)

$tls:     tls.#Provider
$builtin: builtin.#Provider

key: $tls.#Resource.tls_private_key & {algorithm: "ED25519"}
ca: $tls.#Resource.tls_self_signed_cert & {
	private_key_pem:       key.private_key_pem
	is_ca_certificate:     true
	validity_period_hours: 24
	allowed_uses: ["cert_signing"]
	subject: [{common_name: "ca"}]
}
request: $tls.#Resource.tls_cert_request & {private_key_pem: key.private_key_pem}
for i in list.Range(1, 80, 1) {
	cert: "s\(i)": $tls.#Resource.tls_locally_signed_cert & {
		cert_request_pem:      request.cert_request_pem
		ca_private_key_pem:    key.private_key_pem
		ca_cert_pem:           ca.cert_pem
		validity_period_hours: 12
		allowed_uses: ["server_auth"]
	}
}
`}, "PLANGATE_PLUGIN_DIR="+enginetest.PluginDir(t))
	agent := e.startMCP()
	applied := approveAndApply(e, agent.toolClient, agent.ok("plan", nil))
	count := func(pages []object, member string) int {
		seen := map[string]bool{}
		for _, page := range pages {
			for _, item := range page.list(member) {
				seen[item.text("addr")] = true
			}
		}
		return len(seen)
	}
	if records := count(agent.pages("state", object{}), "records"); records != 82 {
		t.Errorf("the state's pages hold %d records", records)
	}
	if changes := count(agent.pages("log", object{"txn": applied["txn"]}), "transactions.0.changes"); changes != 82 {
		t.Errorf("the log's pages hold %d changes", changes)
	}

	e.edit("main.cue", "hours: 24", "hours: 48")
	e.write("large.cue", fmt.Sprintf("package estate\n\nbig: $builtin.#Resource.builtin_file & {path: \"big\", content: %q}\n", large))
	pages := agent.pages("plan", object{})
	for _, page := range pages {
		page.want(t, "summary.add", "81", "summary.destroy", "80", "plan_id", pages[0].text("plan_id"))
	}
	last := pages[len(pages)-1].list("changes")
	last[len(last)-1].want(t, "addr", "big", "after.content.$cut", "true", "after.content.bytes", fmt.Sprint(len(large)))
	if changes := count(pages, "changes"); changes != 81 || len(pages) < 2 {
		t.Errorf("%d pages hold %d changes", len(pages), changes)
	}

	joined := func(pages []object) string {
		var whole strings.Builder
		for _, page := range pages {
			if page.want(t, "text", "<nil>")["part"] != nil {
				whole.WriteString(page.text("part.text"))
			}
		}
		return whole.String()
	}
	if joined(agent.pages("show-plan", object{"plan_id": pages[0]["plan_id"], "addr": "big"})) != large {
		t.Error("the parts of the value do not make it up")
	}
	if joined(agent.pages("source", object{"path": "large.cue"})) != e.read("large.cue") {
		t.Error("the parts of the file do not make it up")
	}
}

func TestOldestAndNewestRevisionsAreServed(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon, token := e.startDaemon(), e.run("token", "create", "agent")
	for _, revision := range []string{oldestRevision, newestRevision} {
		for _, agent := range []*mcpClient{startMCP(t, e.command("mcp"), revision), daemon.mcpOverHTTP(token, revision)} {
			greeting := agent.session.InitializeResult()
			if greeting.ProtocolVersion != revision {
				t.Fatalf("asked for %s, got %s", revision, greeting.ProtocolVersion)
			}
			wantContains(t, greeting.Instructions, "apply-saved-plan", "You cannot approve")
			listed, err := agent.session.ListTools(t.Context(), nil)
			if err != nil || len(listed.Tools) != 14 {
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
		if err != nil {
			t.Fatal(err)
		}
		wantContains(t, read.Contents[0].Text, words)
	}
	if _, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "plangate://plans/plan-00000000"}); err == nil {
		t.Error("a plan that does not exist was read")
	}
	prompt, err := session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "make-change", Arguments: map[string]string{"goal": "open port 443"}})
	if err != nil {
		t.Fatal(err)
	}
	wantContains(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, "open port 443", "validate")
}

func TestTheGuideAndASkeletonAreEnoughToMakeAChange(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	agent := e.startMCP()
	files := object{}
	for i, example := range regexp.MustCompile("(?s)```cue\n(.*?)```").FindAllStringSubmatch(agent.ok("schema", object{"type": "guide"}).text("guide"), -1) {
		files[[]string{"main.cue", "more.cue"}[i]] = example[1]
	}
	agent.ok("validate", object{"files": files, "tags": object{"env": "prod"}}).want(t, "valid", "true", "resources", "5", "outputs", "1")
	approveAndApply(e, agent.toolClient, agent.ok("plan", object{"files": files})).want(t, "added", "4", "outputs.api_conf", "api.conf")
	wantContains(t, e.read("web.conf"), "port = 8081")

	name := agent.ok("schema", object{"search": "random id"}).text("types.0.name")
	skeleton := agent.ok("schema", object{"type": name, "required": true}).text("skeleton")
	agent.ok("validate", object{"files": object{"new.cue": "package estate\n" + skeleton}}).want(t, "valid", "true", "resources", "5")
}

func TestPrintedConfigurationStartsTheServerFromAnywhere(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	e.write("policy/open it.cue", "auto_approve: true\n")
	printed := func(client string, env ...string) string {
		cmd := exec.Command(e.binary, "mcp", "--print-config", client, "--policy", "policy/open it.cue", "--actor", "bot", "--max-result-bytes", "16KiB")
		cmd.Dir, cmd.Env = e.dir, slices.Concat(e.env, env)
		return outputOf(t, cmd)
	}
	for client, member := range map[string]string{"claude-code": "mcpServers", "claude-desktop": "mcpServers", "cursor": "mcpServers", "vscode": "servers"} {
		entry := parseObject(t, []byte(printed(client)))
		server := exec.Command(entry.text(member + ".plangate.command"))
		for _, arg := range entry.at(member + ".plangate.args").([]any) {
			server.Args = append(server.Args, arg.(string))
		}
		server.Dir, server.Env = "/", []string{"PLANGATE_HOME=" + entry.text(member+".plangate.env.PLANGATE_HOME")}
		startMCP(t, server, "").ok("plan", nil).want(t, "actor", "bot", "status", "ready")
	}
	codex := printed("codex", "PLANGATE_STATE=postgres://user:hunter2@127.0.0.1/state")
	wantContains(t, codex, "[mcp_servers.plangate]\ncommand = \"/", fmt.Sprintf(`args = ["-C",%q,"mcp"`, e.dir))
	if strings.Contains(codex, "hunter2") {
		t.Errorf("a password was printed:\n%s", codex)
	}
	wantExit(t, e.command("mcp", "--print-config", "emacs"), 1, "claude-code")
}
