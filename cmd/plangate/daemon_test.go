//go:build linux

package main_test

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

func TestHTTPRefusesStrangers(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon := e.startDaemon("--allow-origin", "https://console.example")
	token, revoked := e.run("token", "create", "agent"), e.run("token", "create", "former")
	daemon.rpcOverHTTP(revoked).ok("locks", nil)
	e.run("token", "revoke", "former")

	for path, body := range map[string]string{"/rpc": rpcRequest(1, "locks", nil), "/mcp": initializeRequest, "/metrics": ""} {
		method := http.MethodPost
		if body == "" {
			method = http.MethodGet
		}
		for _, c := range []struct {
			authorization, origin string
			want                  int
		}{
			{"", "", http.StatusUnauthorized},
			{"Bearer " + token + "x", "", http.StatusUnauthorized},
			{"Bearer " + revoked, "", http.StatusUnauthorized},
			{"Basic " + token, "", http.StatusUnauthorized},
			{"Bearer " + token, "https://elsewhere.example", http.StatusForbidden},
			{"Bearer " + token, "null", http.StatusForbidden},
			{"Bearer " + token, "https://console.example", http.StatusOK},
			{"bearer " + token, "", http.StatusOK},
		} {
			status, answer := daemon.request(method, path, body, "Authorization", c.authorization, "Origin", c.origin)
			if status != c.want {
				t.Fatalf("%s with %+v: %d %s", path, c, status, answer)
			}
			if status != http.StatusOK {
				parseObject(t, answer).want(t, "name", "forbidden")
			}
		}
	}
	if status, _ := daemon.request(http.MethodGet, "/healthz", ""); status != http.StatusOK {
		t.Errorf("/healthz: %d", status)
	}
	if calls := daemon.metric(token, `plangate_calls_total{method="locks",outcome="ok"}`); calls != 3 {
		t.Errorf("%v calls were counted", calls)
	}
	wantContains(t, daemon.logs.String(), `"msg":"call","actor":"agent","method":"locks","outcome":"ok"`)
	if strings.Contains(daemon.logs.String(), token) || strings.Contains(daemon.logs.String(), revoked) {
		t.Error("a token is in the log")
	}
	daemon.rpcOverHTTP(token).fails("forbidden", "identify", object{"actor": "alice"})
}

func TestTLSServesAClientThatTrustsIt(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	wantExit(t, e.command("serve", "--http", "0.0.0.0:0"), 1, "TLS is required")

	lender := httptest.NewTLSServer(nil) // It has a certificate for loopback.
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	e.write("tls.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	e.write("tls.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	url := strings.Replace(e.startDaemon("--tls-cert", "tls.crt", "--tls-key", "tls.key").url, "http:", "https:", 1)

	e.env = append(e.env, "PLANGATE_TOKEN="+e.run("token", "create", "agent"))
	wantExit(t, e.command("plan", "--connect", url), 1, "certificate")
	e.env = append(e.env, "PLANGATE_CA_FILE=tls.crt")
	wantContains(t, e.run("plan", "--connect", url), "Plan: 2 to add")
}

// asUser returns a function that makes commands of another OS user, who owns dir and nothing else.
func asUser(t *testing.T, uid int, dir, binary string) func(args ...string) *exec.Cmd {
	t.Helper()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error { return errors.Join(err, os.Lchown(path, uid, uid)) }); err != nil {
		t.Fatal(err)
	}
	return func(args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PLANGATE_PLUGIN_DIR=" + dir}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}}
		return cmd
	}
}

// isolatedUsers runs the operator, the agent and the approver as three OS users. Only root can do that;
// for anyone else they share a user, and the agent is merely never told where the root is.
func isolatedUsers(t *testing.T, base string) (operator, agent, approver func(...string) *exec.Cmd, agentUser string) {
	t.Helper()
	binary := filepath.Join(base, "plangate")
	outputOf(t, exec.Command("install", "-m", "0755", enginetest.Binary(t), binary))
	if os.Getuid() == 0 {
		return asUser(t, 64101, base+"/root", binary), asUser(t, 64102, base+"/agent", binary), asUser(t, 64103, base+"/alice", binary), "uid-64102"
	}
	t.Log("not root: the daemon and its clients run as one user")
	in := func(dir string) func(...string) *exec.Cmd {
		return func(args ...string) *exec.Cmd {
			cmd := exec.Command(binary, args...)
			cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PLANGATE_PLUGIN_DIR=" + dir}
			return cmd
		}
	}
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	return in(base + "/root"), in(t.TempDir()), in(base + "/alice"), me.Username
}

func TestAClientWithoutAccessProposesAndASignatureApproves(t *testing.T) {
	t.Parallel()
	base := shortTempDir(t)
	files := &estate{t: t, dir: base}
	files.write("root/main.cue", quickstart(t)["main.cue"])
	files.write("alice/.keep", "")
	for _, key := range []string{"listed", "unlisted"} {
		outputOf(t, exec.Command(enginetest.Program(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(base, "alice", key)))
	}
	files.write("root/alice.pub", files.read("alice/listed.pub"))
	files.write("run/.keep", "")
	if err := os.Chmod(base+"/run", 0o777); err != nil {
		t.Fatal(err)
	}
	operator, agentCommand, alice, agentUser := isolatedUsers(t, base)
	outputOf(t, operator("init"))
	connect := "--connect=unix:" + startDaemon(t, operator("serve"), base+"/run/socket").socket
	if os.Getuid() == 0 {
		wantExit(t, agentCommand("-C", base+"/root", "plan"), 1, "permission denied")
	}

	agent := startMCP(t, agentCommand("mcp", connect, "--actor", "bot"), "")
	for _, path := range []string{"../outside.cue", base + "/outside.cue", "cue.mod/module.cue", "run.sh"} {
		agent.fails("invalid_argument", "plan", object{"files": object{path: "package quickstart\n"}})
	}
	agent.fails("invalid_argument", "source", object{"path": "../alice/listed"})
	proposal := strings.Replace(agent.ok("source", object{"path": "main.cue"}).text("text"), "8080", "8443", 1)
	planID := agent.ok("plan", object{"files": object{"main.cue": proposal}}).want(t, "actor", agentUser+"/bot").text("plan_id")

	wantExit(t, alice("approve", planID, "--yes", connect), 5, "sign")
	outputOf(t, operator("approvers", "add", "alice", "alice.pub"))
	wantExit(t, alice("approve", planID, "--yes", "--key", "unlisted", connect), 5, "")
	agent.fails("approval_required", "apply-saved-plan", object{"plan_id": planID})
	if strings.Contains(files.read("root/main.cue"), "8443") {
		t.Fatal("the proposal was written before it was approved")
	}
	wantContains(t, outputOf(t, alice("show", planID, connect)), "-", "port = 8080", "port = 8443")
	outputOf(t, alice("approve", planID, "--yes", "--key", "listed", connect))
	agent.ok("show-plan", object{"plan_id": planID}).want(t, "status", "ready", "approvals.0.actor", "alice", "approvals.0.signed", "true")
	agent.ok("apply-saved-plan", object{"plan_id": planID}).want(t, "status", "applied")
	wantContains(t, files.read("root/main.cue"), "port = 8443")
	wantContains(t, files.read("root/app.conf"), "port = 8443")
}

func TestAClientReconnectsForTheResultOfItsApply(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, slowThings)
	daemon, token := e.startDaemon(), e.run("token", "create", "monitor")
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
	greedy, renamed := dialRaw(t, daemon.socket), dialRaw(t, daemon.socket).tools()
	wait := object{"plan_id": greedy.tools().ok("plan", nil)["plan_id"], "wait": "1h"}
	greedy.send(rpcRequest(2, "show-plan", wait))
	greedy.send(rpcRequest(3, "show-plan", wait))
	eventually(t, "both calls wait", func() bool { return daemon.metric(token, "plangate_calls_in_progress") == 2 })
	greedy.tools().fails("limit_exceeded", "locks", nil).want(t, "details.limit", "--max-concurrent-calls")
	renamed.ok("identify", object{"actor": "fresh"})
	renamed.fails("limit_exceeded", "locks", nil)
	daemon.rpcOverHTTP(token).ok("locks", nil)

	if err := daemon.server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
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
	if err := os.Symlink(e.dir, short); err != nil {
		t.Fatal(err)
	}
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
	daemon, token := e.startDaemon("--drift-every", "50ms", "--webhook", webhook+"/hush"), e.run("token", "create", "monitor")
	eventually(t, "a sweep ends", func() bool { return daemon.metric(token, `plangate_drift_sweeps_total{outcome="clean"}`) > 0 })
	if reports.String() != "" {
		t.Fatalf("a clean sweep posted %s", reports)
	}
	e.write("app.conf", "edited by hand")
	eventually(t, "a report is posted", func() bool { return reports.String() != "" })
	parseObject(t, []byte(reports.String())).want(t, "drifted.0.addr", "config")
	if drifted := daemon.metric(token, "plangate_drifted_resources"); drifted != 1 || strings.Contains(daemon.logs.String(), "hush") {
		t.Errorf("%v resources drifted, and the log is:\n%s", drifted, daemon.logs)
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
	e := newEstate(t, quickstart(t), fmt.Sprintf("PLANGATE_STATE=postgres:///postgres?host=127.0.0.1&port=%d&user=postgres", enginetest.Postgres(t).Port))
	first, second, token := e.startDaemon(), e.startDaemon(), e.run("token", "create", "agent")
	watcher := dialRaw(t, second.socket)
	watcher.tools().ok("subscribe-plans", nil)
	plan := first.mcpOverHTTP(token, "").ok("plan", nil)
	watcher.receive().want(t, "params.plan_id", plan.text("plan_id"))
	applied := approveAndApply(e, second.rpcOverHTTP(token), plan)
	first.rpcOverHTTP(token).ok("apply-saved-plan", object{"plan_id": plan["plan_id"]}).want(t, "txn", applied.text("txn"))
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
	e.write("bad.cue", "package quickstart\n\nrelease: bytes: 5\n")
	wantExit(t, e.command(connect, "validate"), 6, "bad.cue:3")
}
