//go:build linux

package main_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/enginetest"
)

// reader follows a task page of the manual, block by block:
//
//	```console          runs each "$ command", which must print the lines under it and nothing else
//	```cue file=NAME    writes that file
//	```text agent       makes each "> TOOL ARGUMENTS" call over MCP, whose result must hold the JSON under it
//
// "…" stands for any text within a line, or alone for any lines. Ids, times and durations may differ from the page's.
type reader struct {
	t      *testing.T
	page   string
	env    []string
	typed  io.Writer
	screen *bufio.Reader
	agent  *mcpClient
	// ids maps the page's ids of plans and transactions to the real ones.
	ids map[string]string
}

var (
	fencedBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")
	shownID     = regexp.MustCompile(`(?:plan|txn)-[0-9a-f]{8,}`)
	// changeable matches what is never the same twice. Each alternative also matches the real thing.
	changeable = regexp.MustCompile(shownID.String() + `|\d{4}-\d\d-\d\dT[\d:.]+Z|\b[\d.]+(?:ms|s|m)\b|(?m:^…\n)|…`)
	// leftOut matches the lines that no page shows: blank ones, and progress, whose order is not fixed.
	leftOut = regexp.MustCompile(`(?m)^(?:\S+: (?:\w+ing(?: state)?\.\.\.|Still |\w+ complete after ).*)?\n`)
	padding = regexp.MustCompile(` {2,}`)
)

func followPage(t *testing.T, page, dir string, env ...string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, page))
	check(t, err)
	r := &reader{t: t, page: page, ids: map[string]string{}}
	r.env = append([]string{
		pathWith(filepath.Dir(enginetest.Binary(t))), "HOME=" + t.TempDir(),
		"PLANGATE_HOME=" + t.TempDir(), "PLANGATE_PLUGIN_DIR=" + enginetest.PluginDir(t),
	}, env...)
	r.openShell(dir)
	for _, block := range fencedBlock.FindAllStringSubmatch(string(text), -1) {
		kind, body := block[1], block[2]
		_, name, isFile := strings.Cut(kind, " file=")
		switch {
		case isFile:
			check(t, os.WriteFile(filepath.Join(r.directory(), name), []byte(body), 0o600))
		case kind == "console":
			eachStep(body, "$ ", r.runCommand)
		case kind == "text agent":
			eachStep(body, "> ", r.callTool)
		}
	}
}

// eachStep splits a block at its prompts.
func eachStep(block, prompt string, step func(typed, shown string)) {
	for _, text := range strings.Split("\n"+block, "\n"+prompt)[1:] {
		typed, shown, _ := strings.Cut(text+"\n", "\n")
		step(typed, shown)
	}
}

func (r *reader) openShell(dir string) {
	screen, output, err := os.Pipe()
	check(r.t, err)
	defer output.Close()
	shell := exec.Command(enginetest.Program(r.t, "sh"))
	shell.Dir = dir
	shell.Env = r.env
	shell.Stdout = output
	shell.Stderr = output
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r.typed, err = shell.StdinPipe()
	check(r.t, err)
	check(r.t, shell.Start())
	check(r.t, screen.SetReadDeadline(time.Now().Add(5*patience)))
	r.screen = bufio.NewReader(screen)
	r.t.Cleanup(func() {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // With whatever the page left running.
		_ = shell.Wait()
		_ = screen.Close()
	})
}

// enter runs a command, and returns all that it printed. The next command sees its status.
func (r *reader) enter(command string) string {
	_, err := fmt.Fprintf(r.typed, "{ %s\n} </dev/null; last=$?; printf '\\0'; (exit $last)\n", command)
	check(r.t, err)
	printed, err := r.screen.ReadString(0)
	if err != nil {
		r.t.Fatalf("%s: %s: %v\n%s", r.page, command, err, printed)
	}
	return strings.TrimSuffix(printed, "\x00")
}

func (r *reader) directory() string { return strings.TrimSpace(r.enter("pwd")) }

func (r *reader) withRealIDs(text string) string {
	return shownID.ReplaceAllStringFunc(text, func(id string) string { return cmp.Or(r.ids[id], id) })
}

// tidied also evens out the width of columns, which depends on names and ages.
func tidied(output string) string {
	return padding.ReplaceAllString(leftOut.ReplaceAllString(output, ""), " ")
}

func (r *reader) runCommand(command, shown string) {
	printed := r.enter(r.withRealIDs(command)) + "\n"
	if !r.matches(tidied(shown), tidied(printed)) {
		r.t.Errorf("%s: $ %s\nprints:\n%s\nand the page shows:\n%s", r.page, command, printed, shown)
	}
}

func (r *reader) callTool(call, shown string) {
	if r.agent == nil {
		server := exec.Command(enginetest.Binary(r.t), "-C", r.directory(), "mcp", "--actor", "claude")
		server.Env = r.env
		r.agent = startMCP(r.t, server, "")
	}
	tool, arguments, _ := strings.Cut(r.withRealIDs(call), " ")
	result := r.agent.call(tool, json.RawMessage(arguments))
	var want any
	check(r.t, json.Unmarshal([]byte(shown), &want))
	if !r.holds(plainJSON(r.t, result), want) {
		r.t.Errorf("%s: > %s\ngives:\n%s\nand the page shows:\n%s", r.page, call, result, shown)
	}
}

// holds reports whether a result has all that the page shows of it. A list is shown from its start.
func (r *reader) holds(got, shown any) bool {
	switch shown := shown.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name, member := range shown {
			if !r.holds(members[name], member) {
				return false
			}
		}
		return members != nil
	case []any:
		items, isList := got.([]any)
		for i, item := range shown {
			if i >= len(items) || !r.holds(items[i], item) {
				return false
			}
		}
		return isList && (len(shown) > 0 || len(items) == 0)
	case string:
		text, isText := got.(string)
		return isText && r.matches(shown, text)
	default:
		return got == shown
	}
}

// matches compares a page's text with the real one, and learns the ids that the page shows for the first time.
func (r *reader) matches(shown, real string) bool {
	var newIDs []string
	pattern := "^"
	literals := changeable.Split(shown, -1)
	for i, part := range changeable.FindAllString(shown, -1) {
		pattern += regexp.QuoteMeta(literals[i])
		switch {
		case part == "…\n":
			pattern += `(?s:.*?)`
		case part == "…":
			pattern += `.*?`
		case r.ids[part] != "":
			pattern += r.ids[part]
		case shownID.MatchString(part):
			newIDs = append(newIDs, part)
			pattern += "(" + shownID.String() + ")"
		default:
			pattern += `\d\S*?`
		}
	}
	pattern += regexp.QuoteMeta(literals[len(literals)-1]) + "$"
	found := regexp.MustCompile(pattern).FindStringSubmatch(real)
	if found == nil {
		return false
	}
	for i, id := range newIDs {
		r.ids[id] = found[i+1]
	}
	return true
}
