//go:build linux

package main_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// runningDaemon is plangate serve on a socket and on loopback.
type runningDaemon struct {
	t           *testing.T
	server      *exec.Cmd
	logs        *logs
	socket, url string
}

// shortTempDir returns a directory that any user can enter, with a path short enough for a socket.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "plangate-")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	check(t, os.Chmod(dir, 0o755))
	return dir
}

func (e *estate) startDaemon(args ...string) *runningDaemon {
	e.t.Helper()
	return startDaemon(e.t, e.command(append([]string{"serve"}, args...)...),
		filepath.Join(shortTempDir(e.t), "socket"))
}

func startDaemon(t *testing.T, server *exec.Cmd, socket string) *runningDaemon {
	t.Helper()
	d := &runningDaemon{t: t, server: server, logs: newLogs(t), socket: socket}
	server.Args = append(server.Args, "--json", "--http", "127.0.0.1:0", "--socket", socket)
	server.Stderr = d.logs
	check(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		_ = server.Wait()
	})
	eventually(t, "the daemon listens", func() bool {
		return strings.Count(d.logs.String(), `"listening"`) == 2 || !isRunning(server.Process.Pid)
	})
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(d.logs.String())
	if !isRunning(server.Process.Pid) {
		t.Fatal("the daemon did not start")
	}
	d.url = "http://" + address
	return d
}

// request makes an HTTP request with pairs of header names and values.
func (d *runningDaemon) request(method, path, body string, headers ...string) (status int, answer []byte) {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, d.url+path, strings.NewReader(body))
	check(d.t, err)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	check(d.t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	if err != nil {
		d.t.Fatal(err)
	}
	return response.StatusCode, answer
}

func (d *runningDaemon) rpcOverHTTP(token string) toolClient {
	return rpcClient(d.t, func(message string) object {
		_, answer := d.request(http.MethodPost, "/rpc", message, "Authorization", "Bearer "+token)
		return parseObject(d.t, answer)
	})
}

func (d *runningDaemon) mcpOverHTTP(token, revision string) *mcpClient {
	d.t.Helper()
	return connectMCP(d.t,
		&mcp.StreamableClientTransport{Endpoint: d.url + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}},
		revision)
}

func (d *runningDaemon) metric(token, name string) float64 {
	d.t.Helper()
	_, page := d.request(http.MethodGet, "/metrics", "", "Authorization", "Bearer "+token)
	_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(line, 64) // A counter that is not there yet is zero.
	return value
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}
