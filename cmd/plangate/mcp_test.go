//go:build linux

package main_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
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

func TestAgentChangesInfrastructureAndAHumanApproves(t *testing.T) {
	t.Parallel()
	e := newWebEstate(t)
	agent := e.startMCP()

	plan := agent.ok("plan", object{"reason": "first"}).want(t,
		"status", "needs_approval", "summary.add", "3", "verdict.decision", "needs_approval",
		"actor", fmt.Sprintf("agent:test-client-%d", agent.server.Process.Pid))
	wantContains(t, plan.text("next"), "plangate approve "+plan.text("plan_id"))
	agent.fails("approval_required", "apply-saved-plan", object{"plan_id": plan["plan_id"]}).want(t, "code", "5")
	if e.exists("web.conf") {
		t.Fatal("a plan ran without approval")
	}

	applied := approveAndApply(e, agent.toolClient, plan).want(t, "added", "3", "remaining", "0")
	if got := e.read("web.conf"); got != "port = 26720\n" {
		t.Fatalf("web.conf holds %q", got)
	}
	eventually(t, "progress is reported", func() bool {
		return strings.Contains(agent.progress.String(), "web: create done")
	})
	agent.ok("apply-saved-plan", object{"plan_id": plan["plan_id"]}).want(t, "txn", applied.text("txn"), "status",
		"applied")
	key := agent.ok("state", object{"addr": "key"}).want(t, "records.0.attributes.private_key_pem.$sensitive", "true")
	if strings.Contains(key.String(), "PRIVATE KEY") {
		t.Fatalf("the state shows a secret: %s", key)
	}

	other := e.startMCP("--actor", "other", "--policy", "policy/keep.cue")
	other.ok("plan", nil).want(t, "status", "empty", "plan_id", "<nil>", "changes", "[]", "stats.skipped", "3")
	if providersOf(other.server) != 0 || providersOf(agent.server) == 0 {
		t.Fatalf("the empty plan's server runs %v, and the other %v",
			childrenOf(other.server), childrenOf(agent.server))
	}

	e.edit("port.cue", "29999", "20999")
	answer := agent.ok("why", object{"addrs": []string{"web"}}).want(t, "answers.0.action", "replace",
		"answers.0.found", "true")
	cause := answer.list("answers.0.cause")
	cause[0].want(t, "addr", "web", "attribute", "content", "file", "web.cue", "line", "5")
	cause[len(cause)-1].want(t, "addr", "port", "attribute", "max", "file", "port.cue", "line", "5")

	agent.ok("reserve", object{"addrs": []string{"port"}, "reason": "narrowing the range"})
	other.fails("reserved", "plan", nil).want(t, "code", "4", "details.actor", plan.text("actor"), "details.reason",
		"narrowing the range")
	other.fails("reserved", "reserve", object{"addrs": []string{"port"}})
	agent.ok("release", nil).want(t, "released", "[port]")

	denied := other.ok("plan", nil).want(t, "status", "denied", "verdict.decision", "deny", "summary.destroy", "2")
	wantContains(t, denied.text("verdict.reasons"), "port: replace is not allowed")
	other.fails("policy_denied", "apply-saved-plan", object{"plan_id": denied["plan_id"]})

	e.edit("port.cue", "20999", "29999")
	e.edit("web.cue", "web.conf", "site.conf")
	rename := agent.ok("plan", nil).want(t, "changes.0.requires_replace", "[filename]", "changes.0.before.filename",
		"web.conf",
		"changes.0.after.id.$unknown", "true", "changes.0.after.content", "<nil>")
	if size := len(rename.String()); size > 2560 {
		t.Errorf("a plan of one change takes %d bytes", size)
	}
	e.edit("web.cue", "site.conf", "web.conf")

	e.remove("web.conf")
	agent.ok("drift", nil).want(t, "drifted.0.addr", "web", "drifted.0.gone", "true", "drifted.1", "<nil>",
		"summary.add", "1")
	wantContains(t, e.run("transcript", "list"), "approval_required", "policy_denied", "reserved", "drift")
}

func TestMistakesLeaveTheServerAnswering(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, `kept: $test.#Resource.test_thing & {name: "kept"}`)
	agent := e.startMCP()
	agent.ok("apply-saved-plan", object{"plan_id": agent.ok("plan", nil)["plan_id"]})

	e.write("bad.cue", "package estate\n\nkept: name: 7\n")
	wantContains(t, agent.fails("invalid_spec", "plan", nil).want(t, "code", "6").text("details.diagnostics"),
		"bad.cue")
	agent.ok("validate", nil).want(t, "valid", "false")
	e.remove("bad.cue")

	wantContains(t, agent.fails("invalid_argument", "plan", object{"onyl": []string{"kept"}}).text("message"),
		`did you mean "only"`)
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
	retry := agent.ok("plan", nil).want(t, "changes.0.addr", "second", "changes.0.uncertain", "true", "changes.1",
		"<nil>")
	approveAndApply(e, agent.toolClient, retry).want(t, "added", "1")
	wantContains(t, e.run("transcript", "list"), "invalid_argument", "invalid_spec", "not_found", "provider_error")
}

func TestQuotedArgumentsAreReadAsMeant(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	agent := e.startMCP()
	part := agent.ok("plan", object{"only": `["release"]`, "destroy": "false"}).want(t, "only", "[release]",
		"summary.add", "1")
	approveAndApply(e, agent.toolClient, part)
	agent.ok("drift", object{"due": "true", "limit": "60"}).want(t, "read", "[release]")
	for _, only := range []any{"", "[]", []string{}, `["release"`, []any{nil}, "release,config", 7} {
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
	e.write("large.cue",
		fmt.Sprintf("package estate\n\nbig: $builtin.#Resource.builtin_file & {path: \"big\", content: %q}\n", large))
	pages := agent.pages("plan", object{})
	for _, page := range pages {
		page.want(t, "summary.add", "81", "summary.destroy", "80", "plan_id", pages[0].text("plan_id"))
	}
	last := pages[len(pages)-1].list("changes")
	last[len(last)-1].want(t, "addr", "big", "after.content.$cut", "true", "after.content.bytes",
		fmt.Sprint(len(large)))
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

func TestTheGuideAndASkeletonAreEnoughToMakeAChange(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	agent := e.startMCP()
	files := object{}
	for i, example := range regexp.MustCompile("(?s)```cue\n(.*?)```").FindAllStringSubmatch(agent.ok("schema",
		object{"type": "guide"}).text("guide"), -1) {
		files[[]string{"main.cue", "more.cue", "templates.cue"}[i]] = example[1]
	}
	agent.ok("validate", object{"files": files, "tags": object{"env": "prod"}}).want(t, "valid", "true", "resources",
		"6", "outputs", "1")
	approveAndApply(e, agent.toolClient, agent.ok("plan", object{"files": files})).want(t, "added", "5",
		"outputs.api_conf", "api.conf")
	wantContains(t, e.read("web.conf"), "port = 8081")
	wantContains(t, e.read("billing.service"), "port = 9000")

	name := agent.ok("schema", object{"search": "random id"}).text("types.0.name")
	skeleton := agent.ok("schema", object{"type": name, "required": true}).text("skeleton")
	agent.ok("validate", object{"files": object{"new.cue": "package estate\n" + skeleton}}).want(t, "valid", "true",
		"resources", "6")
}

func TestPrintedConfigurationStartsTheServerFromAnywhere(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	e.write("policy/open it.cue", "auto_approve: true\n")
	printed := func(client string, env ...string) string {
		cmd := exec.Command(e.binary, "mcp", "--print-config", client, "--policy", "policy/open it.cue", "--actor",
			"bot", "--max-result-bytes", "16KiB")
		cmd.Dir = e.dir
		cmd.Env = slices.Concat(e.env, env)
		return outputOf(t, cmd)
	}
	for client, member := range map[string]string{
		"claude-code":    "mcpServers",
		"claude-desktop": "mcpServers",
		"cursor":         "mcpServers",
		"vscode":         "servers",
	} {
		entry := parseObject(t, []byte(printed(client)))
		server := exec.Command(entry.text(member + ".plangate.command"))
		for _, arg := range entry.at(member + ".plangate.args").([]any) {
			server.Args = append(server.Args, arg.(string))
		}
		server.Dir = "/"
		server.Env = []string{"PLANGATE_HOME=" + entry.text(member+".plangate.env.PLANGATE_HOME")}
		startMCP(t, server, "").ok("plan", nil).want(t, "actor", "bot", "status", "ready")
	}
	codex := printed("codex", "PLANGATE_STATE=postgres://user:hunter2@127.0.0.1/state")
	wantContains(t, codex, "[mcp_servers.plangate]\ncommand = \"/", fmt.Sprintf(`args = ["-C",%q,"mcp"`, e.dir))
	if strings.Contains(codex, "hunter2") {
		t.Errorf("a password was printed:\n%s", codex)
	}
	wantExit(t, e.command("mcp", "--print-config", "emacs"), 1, "claude-code")

	e.env = append(e.env, "AWS_PROFILE=hunter2", "KUBECONFIG=hunter2", "BUILTIN_X=hunter2", "UNRELATED=1")
	wantContains(t, printed("codex"), `env_vars = ["AWS_PROFILE","BUILTIN_X","KUBECONFIG"]`)
	both, err := e.command("mcp", "--print-config", "cursor").CombinedOutput()
	check(t, err)
	wantContains(t, string(both), "AWS_PROFILE, BUILTIN_X, KUBECONFIG.")
	if strings.Contains(printed("codex")+string(both), "hunter2") {
		t.Error("the value of a variable was printed")
	}
}

func TestPrintedConfigurationReachesADaemon(t *testing.T) {
	t.Parallel()
	e := newOpenQuickstart(t)
	url := e.startDaemon().url
	entry := parseObject(t, []byte(e.run("mcp", "--print-config", "claude-code", "--url", url+"/")))
	entry.want(t, "mcpServers.plangate.type", "http", "mcpServers.plangate.url", url+"/mcp",
		"mcpServers.plangate.headers.Authorization", "Bearer ${PLANGATE_TOKEN}")
	wantContains(t, e.run("mcp", "--print-config", "codex", "--url", url+"/mcp"),
		fmt.Sprintf("url = %q", url+"/mcp"), `bearer_token_env_var = "PLANGATE_TOKEN"`)
	for _, unsafe := range []string{"http://plangate.example", "https://me:word@plangate.example", "unix:x.sock"} {
		wantExit(t, e.command("mcp", "--print-config", "cursor", "--url", unsafe), 1, "the daemon's address")
	}
	wantExit(t, e.command("mcp", "--print-config", "claude-desktop", "--url", url), 1, "--connect")
	wantExit(t, e.command("mcp", "--url", url), 1, "--print-config")
}
