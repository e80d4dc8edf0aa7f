//go:build linux

package main_test

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

func TestHTTPRefusesStrangers(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon := e.startDaemon("--allow-origin", "https://console.example")
	token := e.run("token", "create", "agent")
	revoked := e.run("token", "create", "former")
	daemon.rpcOverHTTP(revoked).ok("locks", nil)
	e.run("token", "revoke", "former")

	for path, body := range map[string]string{
		"/rpc":     rpcRequest(1, "locks", nil),
		"/mcp":     initializeRequest,
		"/metrics": "",
	} {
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
	check(t, err)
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
	check(t, os.MkdirAll(dir, 0o700))
	check(t,
		filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
			return errors.Join(err, os.Lchown(path, uid, uid))
		}))
	return func(args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		cmd.Dir = dir
		cmd.Env = []string{"HOME=" + dir, "PLANGATE_PLUGIN_DIR=" + dir}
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
		return asUser(t, 64101, base+"/root", binary), asUser(t, 64102, base+"/agent", binary), asUser(t, 64103,
			base+"/alice", binary), "uid-64102"
	}
	t.Log("not root: the daemon and its clients run as one user")
	in := func(dir string) func(...string) *exec.Cmd {
		return func(args ...string) *exec.Cmd {
			cmd := exec.Command(binary, args...)
			cmd.Dir = dir
			cmd.Env = []string{"HOME=" + dir, "PLANGATE_PLUGIN_DIR=" + dir}
			return cmd
		}
	}
	me, err := user.Current()
	check(t, err)
	return in(base + "/root"), in(t.TempDir()), in(base + "/alice"), me.Username
}

func TestAClientWithoutAccessProposesAndASignatureApproves(t *testing.T) {
	t.Parallel()
	base := shortTempDir(t)
	files := &estate{t: t, dir: base}
	files.write("root/main.cue", quickstart(t)["main.cue"])
	files.write("alice/.keep", "")
	for _, key := range []string{"listed", "unlisted"} {
		writeSSHKey(t, filepath.Join(base, "alice", key))
	}
	files.write("root/alice.pub", files.read("alice/listed.pub"))
	files.write("run/.keep", "")
	check(t, os.Chmod(base+"/run", 0o777))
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
	planID := agent.ok("plan", object{"files": object{"main.cue": proposal}}).want(t, "actor",
		agentUser+"/bot").text("plan_id")

	wantExit(t, alice("approve", planID, "--yes", connect), 5, "sign")
	outputOf(t, operator("approvers", "add", "alice", "alice.pub"))
	wantExit(t, alice("approve", planID, "--yes", "--key", "unlisted", connect), 5, "")
	agent.fails("approval_required", "apply-saved-plan", object{"plan_id": planID})
	if strings.Contains(files.read("root/main.cue"), "8443") {
		t.Fatal("the proposal was written before it was approved")
	}
	wantContains(t, outputOf(t, alice("show", planID, connect)), "-", "port = 8080", "port = 8443")
	outputOf(t, alice("approve", planID, "--yes", "--key", "listed", connect))
	agent.ok("show-plan", object{"plan_id": planID}).want(t, "status", "ready", "approvals.0.actor", "alice",
		"approvals.0.signed", "true")
	agent.ok("apply-saved-plan", object{"plan_id": planID}).want(t, "status", "applied")
	wantContains(t, files.read("root/main.cue"), "port = 8443")
	wantContains(t, files.read("root/app.conf"), "port = 8443")
}
