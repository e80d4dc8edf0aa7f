//go:build linux

package main_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

// estate is an initialised root that a test runs the built binary on.
type estate struct {
	t      *testing.T
	binary string
	dir    string
	env    []string
}

func newEstate(t *testing.T, files map[string]string, env ...string) *estate {
	t.Helper()
	e := &estate{t: t, binary: enginetest.Binary(t), dir: t.TempDir()}
	// With a mirror, even an empty one, init never turns to the network.
	e.env = append([]string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + t.TempDir(),
		"PLANGATE_HOME=" + t.TempDir(),
		"PLANGATE_PLUGIN_DIR=" + t.TempDir(),
	}, env...)
	for name, text := range files {
		e.write(name, text)
	}
	e.run("init")
	return e
}

func quickstart(t *testing.T) map[string]string {
	t.Helper()
	text, err := os.ReadFile("../../examples/quickstart/main.cue")
	check(t, err)
	return map[string]string{"main.cue": string(text)}
}

// newThingEstate declares things of the test provider, under a stored policy that lets every plan run.
func newThingEstate(t *testing.T, things string) *estate {
	t.Helper()
	e := newEstate(t, map[string]string{
		"main.cue": fmt.Sprintf(`package estate

import "pravo.dev/providers/plangate/test"

$test: test.#Provider & {$path: %q, dir: "world"}
`, enginetest.TestProvider(t)),
		"things.cue": "package estate\n" + things,
	})
	e.setPolicy("auto_approve: true\npermit: provider_paths: true")
	return e
}

// ledger counts the operations of a kind that the test provider has carried out.
func (e *estate) ledger(op string) int {
	text, _ := os.ReadFile(filepath.Join(e.dir, "world", "ledger.jsonl")) // There is none before the first.
	return strings.Count(string(text), fmt.Sprintf(`"op":%q`, op))
}

func (e *estate) write(name, text string) {
	e.t.Helper()
	path := filepath.Join(e.dir, name)
	check(e.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func (e *estate) read(name string) string {
	e.t.Helper()
	text, err := os.ReadFile(filepath.Join(e.dir, name))
	check(e.t, err)
	return string(text)
}

func (e *estate) edit(name, old, replacement string) {
	e.t.Helper()
	wantContains(e.t, e.read(name), old)
	e.write(name, strings.Replace(e.read(name), old, replacement, 1))
}

func (e *estate) remove(name string) {
	e.t.Helper()
	check(e.t, os.Remove(filepath.Join(e.dir, name)))
}

func (e *estate) command(args ...string) *exec.Cmd {
	cmd := exec.Command(e.binary, append([]string{"-C", e.dir}, args...)...)
	cmd.Env = e.env
	return cmd
}

// run runs a command that must succeed, and returns its standard output.
func (e *estate) run(args ...string) string {
	e.t.Helper()
	return outputOf(e.t, e.command(args...))
}

// logs collects what a server writes, and shows it when the test fails.
type logs struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func newLogs(t *testing.T) *logs {
	l := &logs{}
	t.Cleanup(func() {
		if text := l.String(); t.Failed() && text != "" {
			t.Logf("the server wrote:\n%s", text[max(0, len(text)-4000):])
		}
	})
	return l
}

func (l *logs) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// startWebhook returns a URL on loopback, and the bodies that are posted to it.
func startWebhook(t *testing.T) (url string, posted *logs) {
	posted = &logs{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // One write keeps a body whole.
		_, _ = posted.Write(body)
	}))
	t.Cleanup(server.Close)
	return server.URL, posted
}

func (e *estate) setPolicy(text string) {
	e.t.Helper()
	e.write("policy/stored.cue", text)
	e.run("policy", "set", "policy/stored.cue")
}

func (e *estate) exists(name string) bool {
	_, err := os.Stat(filepath.Join(e.dir, name))
	return err == nil
}

// newSSHKeys makes a key for each name, and returns their directory.
func newSSHKeys(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		writeSSHKey(t, filepath.Join(dir, name))
	}
	return dir
}

func writeSSHKey(t *testing.T, path string) {
	outputOf(t,
		exec.Command(enginetest.Program(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-C", "zoé@café", "-f",
			path))
}

func newOpenQuickstart(t *testing.T) *estate {
	t.Helper()
	e := newEstate(t, quickstart(t))
	e.setPolicy("auto_approve: true")
	return e
}

// approveAndApply takes a plan through the gate.
func approveAndApply(e *estate, agent toolClient, plan object) object {
	e.t.Helper()
	e.run("approve", plan.text("plan_id"), "--yes")
	return agent.ok("apply-saved-plan", object{"plan_id": plan["plan_id"], "wait": "2m"}).want(e.t, "status", "applied")
}
