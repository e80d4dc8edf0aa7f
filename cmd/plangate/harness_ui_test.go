//go:build linux

package main_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// runningUI is plangate ui.
type runningUI struct {
	t            *testing.T
	server       *exec.Cmd
	link, origin string
}

func (e *estate) startUI(args ...string) *runningUI {
	e.t.Helper()
	ui := &runningUI{t: e.t, server: e.command(append([]string{"ui", "--port", "0"}, args...)...)}
	printed := newLogs(e.t)
	ui.server.Stdout, ui.server.Stderr = printed, newLogs(e.t)
	check(e.t, ui.server.Start())
	e.t.Cleanup(func() {
		_ = ui.server.Process.Signal(syscall.SIGTERM)
		_ = ui.server.Wait()
	})
	eventually(e.t, "ui prints its link", func() bool { return strings.HasSuffix(printed.String(), "\n") })
	ui.link = strings.TrimSpace(printed.String())
	ui.origin, _, _ = strings.Cut(ui.link, "/enter#")
	return ui
}

// enter uses the link without a browser, and returns a function that gets a page's HTML.
func (ui *runningUI) enter() (get func(path string) string) {
	ui.t.Helper()
	jar, err := cookiejar.New(nil)
	check(ui.t, err)
	client := &http.Client{Jar: jar, Timeout: patience}
	fetch := func(method, path, sent string) string {
		ui.t.Helper()
		request, err := http.NewRequestWithContext(ui.t.Context(), method, ui.origin+path, strings.NewReader(sent))
		check(ui.t, err)
		response, err := client.Do(request)
		check(ui.t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		check(ui.t, err)
		if response.StatusCode != http.StatusOK {
			ui.t.Fatalf("%s answers %s: %s", response.Request.URL, response.Status, body)
		}
		return string(body)
	}
	_, secret, _ := strings.Cut(ui.link, "#")
	fetch(http.MethodPost, "/enter", object{"secret": secret}.String())
	return func(path string) string { return fetch(http.MethodGet, path, "") }
}
