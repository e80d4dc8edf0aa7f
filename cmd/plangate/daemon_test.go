//go:build linux

package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

func TestAClientReconnectsForTheResultOfItsApply(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, slowThings)
	daemon := e.startDaemon()
	token := e.run("token", "create", "monitor")
	first := dialRaw(t, daemon.socket)
	apply := object{"plan_id": first.tools().ok("plan", nil)["plan_id"], "wait": "1h"}
	first.send(rpcRequest(1, "apply-saved-plan", apply))
	eventually(t, "the create starts", func() bool { return e.ledger("wait") > 0 })
	_ = first.out.Close()
	eventually(t, "the lost call ends", func() bool { return daemon.metric(token, "plangate_calls_in_progress") == 0 })

	second := dialRaw(t, daemon.socket).tools()
	txn := second.ok("log", nil).want(t, "transactions.0.status", "running").text("transactions.0.txn")
	e.write("world/gates/slow", "")
	second.ok("apply-saved-plan", apply).want(t, "status", "applied", "txn", txn, "added", "2")
	if creates := e.ledger("create"); creates != 2 {
		t.Fatalf("%d creates ran", creates)
	}
}

func TestOneActorsCallsDoNotCrowdOutAnother(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon := e.startDaemon("--max-concurrent-calls", "2")
	token := e.run("token", "create", "other")
	greedy := dialRaw(t, daemon.socket)
	renamed := dialRaw(t, daemon.socket).tools()
	wait := object{"plan_id": greedy.tools().ok("plan", nil)["plan_id"], "wait": "1h"}
	greedy.send(rpcRequest(2, "show-plan", wait))
	greedy.send(rpcRequest(3, "show-plan", wait))
	eventually(t, "both calls wait", func() bool { return daemon.metric(token, "plangate_calls_in_progress") == 2 })
	greedy.tools().fails("limit_exceeded", "locks", nil).want(t, "details.limit", "--max-concurrent-calls")
	renamed.ok("identify", object{"actor": "fresh"})
	renamed.fails("limit_exceeded", "locks", nil)
	daemon.rpcOverHTTP(token).ok("locks", nil)

	check(t, daemon.server.Process.Signal(syscall.SIGTERM))
	for range 2 {
		greedy.receive().want(t, "result.status", "needs_approval")
	}
	if err := daemon.server.Wait(); err != nil {
		t.Errorf("the daemon ended with %v", err)
	}
	if _, err := os.Stat(daemon.socket); err == nil {
		t.Error("the socket was left behind")
	}
}

func TestADaemonTakesOverOnlyADeadSocket(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	first := e.startDaemon()
	wantExit(t, e.command("serve", "--socket", first.socket), 1, "in use")
	wantExit(t, e.command("serve", "--socket", filepath.Join(filepath.Dir(first.socket), "..")), 1, "in use")
	agent := e.startMCP("--connect", "unix:"+first.socket)
	agent.ok("validate", nil)

	_ = first.server.Process.Kill()
	_ = first.server.Wait()
	wantContains(t, agent.fails("state_error", "validate", nil).text("message"), "no answer from the daemon")
	startDaemon(t, e.command("serve"), first.socket)
	agent.ok("validate", nil).want(t, "valid", "true")
}

func TestARelativeSocketStartsInTheRootForServerAndClient(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	short := filepath.Join(shortTempDir(t), "root")
	check(t, os.Symlink(e.dir, short))
	e.dir = short
	startDaemon(t, e.command("serve"), "daemon.sock")
	wantContains(t, e.run("validate", "--connect", "unix:daemon.sock"), "Success!")
	e.startMCP("--connect", "unix:daemon.sock").ok("locks", nil)
}

func TestADaemonPicksUpANewPolicyAndANewInit(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t), "PLANGATE_PLUGIN_DIR="+enginetest.PluginDir(t))
	e.write("policy/gate.cue", "auto_approve: false\n")
	client := dialRaw(t, e.startDaemon("--policy", "policy/gate.cue").socket).tools()
	client.ok("plan", nil).want(t, "status", "needs_approval")
	e.write("policy/gate.cue", "auto_approve: true\n")
	e.write("pet.cue", `package quickstart

import "pravo.dev/providers/hashicorp/random"

$random: random.#Provider
pet: $random.#Resource.random_pet & {}
`)
	client.fails("invalid_spec", "plan", nil)
	e.run("init")
	client.ok("plan", nil).want(t, "status", "ready", "summary.add", "3")
}

func TestADriftSweepPostsWhatItFinds(t *testing.T) {
	t.Parallel()
	webhook, reports := startWebhook(t)
	e := newEstate(t, quickstart(t))
	e.run("apply", "--auto-approve")
	daemon := e.startDaemon("--drift-every", "50ms", "--webhook", webhook+"/hush")
	token := e.run("token", "create", "monitor")
	eventually(t, "a sweep ends", func() bool {
		return daemon.metric(token, `plangate_drift_sweeps_total{outcome="clean"}`) > 0
	})
	if reports.String() != "" {
		t.Fatalf("a clean sweep posted %s", reports)
	}
	e.write("app.conf", "edited by hand")
	eventually(t, "a report is posted", func() bool { return reports.String() != "" })
	parseObject(t, []byte(reports.String())).want(t, "drifted.0.addr", "config")
	drifted := daemon.metric(token, "plangate_drifted_resources")
	if drifted != 1 || strings.Contains(daemon.logs.String(), "hush") {
		t.Errorf("%v resources drifted, and the log is:\n%s", drifted, daemon.logs)
	}
}

func TestStoppingADaemonIsNoFailureOfItsSweep(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, `web: $test.#Resource.test_thing & {name: "web"}`)
	e.run("apply", "--auto-approve")
	e.write("world/faults/web", "read:wait")
	daemon := e.startDaemon("--drift-every", "1ms")
	eventually(t, "the sweep reads", func() bool { return e.ledger("wait") > 0 })
	check(t, daemon.server.Process.Signal(syscall.SIGTERM))
	check(t, daemon.server.Wait())
	if strings.Contains(daemon.logs.String(), `"level":"ERROR"`) {
		t.Error("the daemon logged an error")
	}
}

func TestServeRefusesFlagsThatDoNotGoTogether(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	for words, args := range map[string][]string{
		"either --stdio":          {},
		"learns each actor":       {"--socket", "s", "--actor", "alice"},
		"needs --tls-key":         {"--http", "127.0.0.1:0", "--tls-cert", "c"},
		"needs --drift-every":     {"--socket", "s", "--webhook", "http://127.0.0.1:1"},
		"octal":                   {"--socket", "s", "--socket-mode", "rw"},
		"Write a host and a port": {"--http", "8080"},
		"at least 8KiB":           {"--stdio", "--max-result-bytes", "100"},
	} {
		wantExit(t, e.command(slices.Concat([]string{"serve"}, args)...), 1, words)
	}
}

func TestTwoDaemonsShareAPostgreSQLEstate(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t),
		fmt.Sprintf("PLANGATE_STATE=postgres:///postgres?host=127.0.0.1&port=%d&user=postgres",
			enginetest.Postgres(t).Port))
	first := e.startDaemon()
	second := e.startDaemon()
	token := e.run("token", "create", "agent")
	watcher := dialRaw(t, second.socket)
	watcher.tools().ok("subscribe-plans", nil)
	plan := first.mcpOverHTTP(token, "").ok("plan", nil)
	watcher.receive().want(t, "params.plan_id", plan.text("plan_id"))
	applied := approveAndApply(e, second.rpcOverHTTP(token), plan)
	first.rpcOverHTTP(token).ok("apply-saved-plan", object{"plan_id": plan["plan_id"]}).want(t, "txn",
		applied.text("txn"))
}

func TestCommandsPrintTheSameThroughADaemon(t *testing.T) {
	t.Parallel()
	e := newOpenQuickstart(t)
	connect := "--connect=unix:" + e.startDaemon().socket
	wantContains(t, e.run(connect, "reserve", "spare", "--ttl", "90s", "--reason", "later"), "spare")
	output, err := e.command(connect, "apply", "--auto-approve").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	wantContains(t, string(output), "config: Creation complete", "Apply complete! Resources: 2 added")
	e.edit("main.cue", "8080", "8443")
	for _, args := range [][]string{
		{"validate"}, {"why", "config"}, {"drift"}, {"drift", "--due", "--limit", "5"}, {"schema", "builtin_file"},
		{"state", "list", "--json"}, {"state", "locks", "--json"}, {"state", "log", "--json"}, {"plans", "--json"},
	} {
		if remote, local := e.run(append(args, connect)...), e.run(args...); remote != local {
			t.Errorf("%v prints\n%s\nand through the daemon\n%s", args, local, remote)
		}
	}
	wantContains(t, e.run(connect, "release"), "spare")
	wantExit(t, e.command(connect, "plan", "--show-sensitive"), 1, "not available through a daemon")
	destroy := regexp.MustCompile(`plan-\w+`).FindString(e.run(connect, "plan", "--destroy", "--json"))
	wantContains(t, e.run(connect, "apply", destroy), "Destroy complete! Resources: 0 added, 0 changed, 2 destroyed.")
	e.write("bad.cue", "package quickstart\n\nrelease: bytes: 5\n")
	wantExit(t, e.command(connect, "validate"), 6, "bad.cue:3")
}
