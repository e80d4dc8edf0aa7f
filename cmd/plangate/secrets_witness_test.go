//go:build linux

package main_test

import (
	"crypto/md5"  //nolint:gosec // Providers make these digests.
	"crypto/sha1" //nolint:gosec // Likewise.
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strings"
)

// witness keeps everything that plangate says, by where it said it, and which commands it has seen at work.
type witness struct {
	*estate
	daemon *runningDaemon
	// token is a bearer token of the daemon, and webhook a URL whose requests are kept.
	token, webhook string

	said map[string]string
	// streams go on filling until the test ends.
	streams map[string]*logs
	// worked holds the command lines that did their work.
	worked []string
}

func newWitness(e *estate) *witness {
	w := &witness{
		estate:  e,
		token:   e.run("token", "create", "agent"),
		said:    map[string]string{},
		streams: map[string]*logs{},
	}
	w.webhook, w.streams["the webhook"] = startWebhook(e.t)
	w.daemon = w.startDaemon("the daemon", "--notify", w.webhook)
	return w
}

func (w *witness) hear(where, text string) { w.said[fmt.Sprint(len(w.said), " ", where)] = text }

// cli runs command lines in order three times: as the daemon's client, verbosely, and for JSON.
// Failures are wanted too.
func (w *witness) cli(lines ...string) {
	for _, flag := range []string{"--connect=unix:" + w.daemon.socket, "-v", "--json"} {
		for _, line := range lines {
			cmd := w.command(append(strings.Fields(line), flag)...)
			output, _ := cmd.CombinedOutput()
			w.hear(line+" "+flag, string(output))
			if code := cmd.ProcessState.ExitCode(); code == 0 || code == 2 {
				w.worked = append(w.worked, line)
			}
		}
	}
}

// watch keeps the log of a server that has started.
func (w *witness) watch(name, command string, server *exec.Cmd) {
	w.streams["the log of "+name] = server.Stderr.(*logs)
	w.worked = append(w.worked, command)
}

func (w *witness) startDaemon(name string, args ...string) *runningDaemon {
	daemon := w.estate.startDaemon(append(args, "-v")...)
	w.watch(name, "serve", daemon.server)
	return daemon
}

func (w *witness) startMCP(name string, args ...string) *mcpClient {
	client := w.estate.startMCP(append(args, "-v")...)
	w.watch(name, "mcp", client.server)
	return w.overhearMCP(name, client)
}

func (w *witness) overhearMCP(name string, client *mcpClient) *mcpClient {
	w.streams["the progress of "+name] = client.progress
	call := client.call
	client.call = func(tool string, arguments any) object {
		result := call(tool, arguments)
		w.hear(fmt.Sprint(name, " ", tool, " ", arguments), result.String())
		return result
	}
	return client
}

// overhearRPC asks for progress where a call reaches providers.
// exchange returns all that a request brings, its response last.
func (w *witness) overhearRPC(name string, exchange func(request string) []object) toolClient {
	return rpcClient(w.t, func(text string) object {
		request := parseObject(w.t, []byte(text))
		method := request.text("method")
		if strings.HasSuffix(method, "plan") || strings.HasSuffix(method, "drift") || strings.HasSuffix(method, "why") {
			params := object{"_meta": object{"progressToken": "heard"}}
			given, _ := request["params"].(map[string]any)
			maps.Copy(params, given)
			request["params"] = params
		}
		messages := exchange(request.String())
		w.hear(name+" "+text, fmt.Sprint(messages))
		response := messages[len(messages)-1]
		if list, ok := response["result"].([]any); ok {
			response["result"] = map[string]any{"list": list}
		}
		return response
	})
}

func (w *witness) overhearStream(name string, peer *rawPeer) toolClient {
	return w.overhearRPC(name, func(request string) []object {
		messages := []object{peer.exchange(request)}
		for messages[len(messages)-1]["id"] == nil {
			messages = append(messages, peer.receive())
		}
		return messages
	})
}

func (w *witness) overhearHTTP(name string) toolClient {
	return w.overhearRPC(name, func(request string) (messages []object) {
		_, answer := w.daemon.request(http.MethodPost, "/rpc", request, "Authorization", "Bearer "+w.token, "Accept",
			"text/event-stream")
		for line := range strings.Lines(string(answer)) {
			line = strings.TrimSpace(strings.TrimPrefix(line, "data: "))
			if line != "" {
				messages = append(messages, parseObject(w.t, []byte(line)))
			}
		}
		return messages
	})
}

// commandsUnder lists the commands at or beneath a path that do something themselves, as the shell's
// completion finds them.
func (w *witness) commandsUnder(path ...string) (commands []string) {
	// What completes help is its argument.
	if !slices.Equal(path, []string{"help"}) {
		for line := range strings.Lines(w.run(slices.Concat([]string{"__complete"}, path, []string{""})...)) {
			if name, _, described := strings.Cut(line, "\t"); described {
				commands = append(commands, w.commandsUnder(append(slices.Clone(path), name)...)...)
			}
		}
	}
	if len(commands) == 0 {
		return []string{strings.Join(path, " ")}
	}
	return commands
}

func (w *witness) wantEveryCommandWorked() {
	commands := w.commandsUnder()
	if !slices.Contains(commands, "state backup") {
		w.t.Fatalf("the commands were not found: %q", commands)
	}
	for _, command := range commands {
		if !slices.ContainsFunc(w.worked, func(line string) bool { return strings.HasPrefix(line+" ", command+" ") }) {
			w.t.Errorf("the command %q never did its work, so nothing shows that it keeps secrets", command)
		}
	}
}

func (w *witness) wantNoneOf(canaries []string) {
	for where, stream := range w.streams {
		w.hear(where, stream.String())
		if stream.String() == "" {
			w.t.Errorf("%s said nothing, so it was not tested", where)
		}
	}
	for _, canary := range canaries {
		echoes := echoesOf(canary)
		for _, where := range slices.Sorted(maps.Keys(w.said)) {
			text := w.said[where]
			if i := slices.IndexFunc(echoes, func(echo string) bool { return strings.Contains(text, echo) }); i >= 0 {
				at := strings.Index(text, echoes[i])
				w.t.Errorf("%.250s\nshows %s as %s in: %s",
					where, canary, echoes[i], text[max(0, at-150):at+len(echoes[i])])
			}
		}
	}
}

func echoesOf(secret string) []string {
	data := []byte(secret)
	echoes := []string{
		secret[:12], strings.ToUpper(secret), hex.EncodeToString(data), base64.RawStdEncoding.EncodeToString(data),
	}
	a := md5.Sum(data)
	b := sha1.Sum(data)
	c := sha256.Sum256(data) //nolint:gosec // See the imports.
	for _, digest := range [][]byte{a[:], b[:], c[:]} {
		echoes = append(echoes, hex.EncodeToString(digest), base64.RawStdEncoding.EncodeToString(digest))
	}
	return echoes
}
