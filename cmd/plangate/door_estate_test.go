//go:build linux

package main_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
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
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine/enginetest"
)

var updateGolden = flag.Bool("update-golden", false, "rewrite the golden transcript")

// patience bounds every wait for something that must happen.
const patience = 2 * time.Minute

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
	e.env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "PLANGATE_HOME=" + t.TempDir(), "PLANGATE_PLUGIN_DIR=" + t.TempDir()}, env...)
	for name, text := range files {
		e.write(name, text)
	}
	e.run("init")
	return e
}

func quickstart(t *testing.T) map[string]string {
	t.Helper()
	text, err := os.ReadFile("../../examples/quickstart/main.cue")
	if err != nil {
		t.Fatal(err)
	}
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
		"things.cue":      "package estate\n" + things,
		"policy/open.cue": "auto_approve: true\npermit: provider_paths: true\n",
	})
	e.run("policy", "set", "policy/open.cue")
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
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		e.t.Fatal(err)
	}
}

func (e *estate) read(name string) string {
	e.t.Helper()
	text, err := os.ReadFile(filepath.Join(e.dir, name))
	if err != nil {
		e.t.Fatal(err)
	}
	return string(text)
}

func (e *estate) edit(name, old, replacement string) {
	e.t.Helper()
	wantContains(e.t, e.read(name), old)
	e.write(name, strings.Replace(e.read(name), old, replacement, 1))
}

func (e *estate) remove(name string) {
	e.t.Helper()
	if err := os.Remove(filepath.Join(e.dir, name)); err != nil {
		e.t.Fatal(err)
	}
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

func outputOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// wantExit runs a command that must fail with the code and say the words.
func wantExit(t *testing.T, cmd *exec.Cmd, code int, words string) {
	t.Helper()
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(output), words) {
		t.Fatalf("%s: %v, want exit code %d and %q in:\n%s", cmd, cmd.ProcessState, code, words, output)
	}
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

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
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

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

// object is a JSON object whose numbers keep their spelling.
type object map[string]any

func parseObject(t *testing.T, text []byte) object {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var o object
	if err := decoder.Decode(&o); err != nil {
		t.Fatalf("%v in: %.500s", err, text)
	}
	return o
}

// at follows a path such as "changes.0.addr", and returns nil where there is nothing.
func (o object) at(path string) any {
	var node any = map[string]any(o)
	for step := range strings.SplitSeq(path, ".") {
		switch parent := node.(type) {
		case map[string]any:
			node = parent[step]
		case []any:
			var index int
			if _, err := fmt.Sscan(step, &index); err != nil || index >= len(parent) {
				return nil
			}
			node = parent[index]
		default:
			return nil
		}
	}
	return node
}

func (o object) text(path string) string { return fmt.Sprint(o.at(path)) }

func (o object) list(path string) []object {
	items, _ := o.at(path).([]any)
	objects := make([]object, len(items))
	for i, item := range items {
		objects[i], _ = item.(map[string]any)
	}
	return objects
}

func (o object) String() string {
	text, _ := json.Marshal(o)
	return string(text)
}

// want checks pairs of a path and the text of its value.
func (o object) want(t *testing.T, pairs ...string) object {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := o.text(pairs[i]); got != pairs[i+1] {
			t.Fatalf("%s is %.200s, want %s, in: %.3000s", pairs[i], got, pairs[i+1], o)
		}
	}
	return o
}

func wantContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func wantGolden(t *testing.T, path, got string) {
	t.Helper()
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Fatalf("%s differs (-want +got); if that is meant, run the test with -update-golden:\n%s", path, diff)
	}
}
