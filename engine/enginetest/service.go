package enginetest

import (
	"bytes"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// loopback makes requests to the servers of this package, never through a proxy.
var loopback = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// startService runs an HTTP server until the test ends, and waits until a request is answered with status 200.
func startService(t testing.TB, cmd *exec.Cmd, ready *http.Request) {
	t.Helper()
	var log bytes.Buffer // Read only after the server has exited.
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Env, "HOME="+cmd.Dir)
	cmd.Stdout = &log
	cmd.Stderr = &log
	cmd.SysProcAttr = tiedProcess()
	if err := cmd.Start(); err != nil {
		t.Fatalf("starting %s: %v", cmd.Path, err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The log tells more than the exit code.
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // This fails only when the server has gone already.
		<-exited
	})
	for deadline := time.After(2 * time.Minute); !answers(ready); {
		select {
		case <-exited:
			t.Fatalf("%s stopped:\n%s", cmd.Path, &log)
		case <-deadline:
			t.Fatalf("%s did not become ready", cmd.Path)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func answers(request *http.Request) bool {
	response, err := loopback.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// send makes a request that must succeed, and returns the body of its answer.
func send(t testing.TB, request *http.Request) []byte {
	t.Helper()
	response, err := loopback.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s\n%s", request.Method, request.URL, response.Status, body)
	}
	return body
}

func newRequest(t testing.TB, method, url, body string) *http.Request {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	return request
}
