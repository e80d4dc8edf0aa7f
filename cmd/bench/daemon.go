package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// daemon is plangate serve on loopback.
type daemon struct {
	*exec.Cmd
	root *root
	url  string
}

func (t *trial) startDaemon(ctx context.Context, r *root) (*daemon, error) {
	cmd := t.plangate(ctx, r, "serve", "--json", "--http", "127.0.0.1:0", "--policy", "../policy.cue")
	logs, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(logs); lines.Scan(); {
		var entry struct {
			Address string `json:"address"`
		}
		if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Address != "" {
			go func() { _, _ = io.Copy(io.Discard, logs) }()
			return &daemon{cmd, r, "http://" + entry.Address + "/mcp"}, nil
		}
	}
	return nil, errors.Join(errors.New("the daemon did not listen"), cmd.Wait())
}

// stop kills the daemon, and with it its workers and providers.
func (d *daemon) stop() {
	_ = d.Process.Signal(os.Kill) // It may have ended already.
	_ = d.Wait()
}

// connect returns a client that acts under a new token of that name.
func (t *trial) connect(ctx context.Context, d *daemon, actor string) (*mcp.ClientSession, error) {
	token, err := t.plangate(ctx, d.root, "token", "create", actor).Output()
	if err != nil {
		return nil, err
	}
	transport := &mcp.StreamableClientTransport{
		Endpoint:   d.url,
		HTTPClient: &http.Client{Transport: bearer(strings.TrimSpace(string(token)))},
	}
	return mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}
