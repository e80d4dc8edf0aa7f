//go:build linux

package main_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// outlineAnswer reduces an answer to the id and the kind of each response, such as `[1 result, null -32600]`.
func outlineAnswer(t *testing.T, answer []byte) string {
	t.Helper()
	if len(answer) == 0 {
		return ""
	}
	var batch []json.RawMessage
	if json.Unmarshal(answer, &batch) == nil {
		var outlines []string
		for _, response := range batch {
			outlines = append(outlines, outlineAnswer(t, response))
		}
		slices.Sort(outlines)
		return "[" + strings.Join(outlines, ", ") + "]"
	}
	var members map[string]json.RawMessage
	err := json.Unmarshal(answer, &members)
	if err != nil || len(members) != 3 || string(members["jsonrpc"]) != `"2.0"` {
		t.Fatalf("not a response: %s", answer)
	}
	if members["result"] != nil {
		return fmt.Sprintf("%s result", members["id"])
	}
	return fmt.Sprintf("%s %s", members["id"], parseObject(t, members["error"])["code"])
}

// The first cases are the examples of the JSON-RPC 2.0 specification, with methods of ours where one must exist.
var conformance = []struct{ name, message, want string }{
	{"positional parameters", `{"jsonrpc": "2.0", "method": "locks", "params": [], "id": 1}`, `1 result`},
	{"named parameters", `{"jsonrpc": "2.0", "method": "log", "params": {"limit": 23}, "id": 3}`, `3 result`},
	{"a notification", `{"jsonrpc": "2.0", "method": "update", "params": [1,2,3,4,5]}`, ``},
	{"a notification without parameters", `{"jsonrpc": "2.0", "method": "foobar"}`, ``},
	{"a method that does not exist", `{"jsonrpc": "2.0", "method": "foobar", "id": "1"}`, `"1" -32601`},
	{"invalid JSON", `{"jsonrpc": "2.0", "method": "foobar, "params": "bar", "baz]`, `null -32700`},
	{"an invalid request", `{"jsonrpc": "2.0", "method": 1, "params": "bar"}`, `null -32600`},
	{
		"a batch of invalid JSON",
		`[{"jsonrpc": "2.0", "method": "sum", "params": [1,2,4], "id": "1"}, {"jsonrpc": "2.0", "method"]`,
		`null -32700`,
	},
	{"an empty batch", `[]`, `null -32600`},
	{"a batch of one invalid request", `[1]`, `[null -32600]`},
	{"a batch of invalid requests", `[1,2,3]`, `[null -32600, null -32600, null -32600]`},
	{"a batch", `[
		{"jsonrpc": "2.0", "method": "locks", "params": [], "id": "1"},
		{"jsonrpc": "2.0", "method": "notify_hello", "params": [7]},
		{"jsonrpc": "2.0", "method": "log", "params": {"limit": 42}, "id": "2"},
		{"foo": "boo"},
		{"jsonrpc": "2.0", "method": "foo.get", "params": {"name": "myself"}, "id": "5"},
		{"jsonrpc": "2.0", "method": "state", "id": "9"}
	]`, `["1" result, "2" result, "5" -32601, "9" result, null -32600]`},
	{
		"a batch of notifications",
		`[{"jsonrpc": "2.0", "method": "notify_sum", "params": [1,2,4]}, {"jsonrpc": "2.0", "method": "locks"}]`,
		``,
	},

	{"parameters by position", `{"jsonrpc": "2.0", "method": "log", "params": [42, 23], "id": 2}`, `2 -32602`},
	{"a negative id", `{"jsonrpc": "2.0", "method": "locks", "id": -7}`, `-7 result`},
	{"a fraction as id", `{"jsonrpc": "2.0", "method": "locks", "id": 1.50}`, `1.50 result`},
	{
		"a huge id",
		`{"jsonrpc": "2.0", "method": "locks", "id": 123456789012345678901234567890}`,
		`123456789012345678901234567890 result`,
	},
	{"an empty id", `{"jsonrpc": "2.0", "method": "locks", "id": ""}`, `"" result`},
	{"a null id", `{"jsonrpc": "2.0", "method": "locks", "id": null}`, `null result`},
	{"an object as id", `{"jsonrpc": "2.0", "method": "locks", "id": {}}`, `null -32600`},
	{"another version", `{"jsonrpc": "1.0", "method": "locks", "id": 0}`, `0 -32600`},
	{"no method", `{"jsonrpc": "2.0", "id": 4}`, `4 -32600`},
	{"no message", ``, `null -32700`},
	{
		"a repeated argument",
		`{"jsonrpc": "2.0", "method": "plan", "params": {"only": ["a"], "only": ["b"]}, "id": 5}`,
		`5 -32602`,
	},
	{
		"an error of the engine",
		`{"jsonrpc": "2.0", "method": "show-plan", "params": {"plan_id": "plan-00000000"}, "id": 6}`,
		`6 1`,
	},
	{
		"a request that is too long",
		`{"jsonrpc": "2.0", "method": "plan", "params": {"reason": "` + strings.Repeat("x", 9<<20) + `"}, "id": 7}`,
		`7 1`,
	},
	{
		"a request that is too deep",
		`{"jsonrpc": "2.0", "method": "plan", "params": ` + strings.Repeat("[", 101) + strings.Repeat("]",
			101) + `, "id": 8}`,
		`8 1`,
	},
	{"a batch that is too long", "[" + strings.Repeat("1,", 1000) + "1]", `null -32600`},
}

func TestJSONRPCConformsOnEveryTransport(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon := e.startDaemon()
	token := e.run("token", "create", "editor")
	streams := map[string]*rawPeer{
		"stdio":  startRaw(t, e.command("serve", "--stdio"), true),
		"socket": dialRaw(t, daemon.socket),
	}
	for _, c := range conformance {
		answers := map[string][]byte{}
		_, answers["HTTP"] = daemon.request(http.MethodPost, "/rpc", c.message, "Authorization", "Bearer "+token)
		for transport, peer := range streams {
			peer.send(c.message)
			if c.want != "" {
				answers[transport] = peer.receiveBytes()
			}
			// An answer that should not have come would arrive in place of a later one.
			peer.tools().ok("locks", nil)
		}
		for transport, answer := range answers {
			if got := outlineAnswer(t, answer); got != c.want {
				t.Errorf("%s on %s: got %s, want %s", c.name, transport, got, c.want)
			}
		}
	}
}

func TestAConnectionSurvivesBadFrames(t *testing.T) {
	t.Parallel()
	peer := startRaw(t, newEstate(t, quickstart(t)).command("serve", "--stdio"), true)
	request := rpcRequest(1, "locks", nil)
	peer.sendBytes(fmt.Sprintf("content-type: application/json\ncontent-length:%d\n\n%s\n", len(request), request))
	peer.receive().want(t, "result.locks", "[]")
	for _, frame := range []string{
		request + "\n", "Content-Length: many\r\n\r\n" + request, "Content-Length: -1\r\n\r\n",
	} {
		peer.sendBytes(frame)
		peer.receive().want(t, "error.code", "-32700")
		peer.tools().ok("locks", nil)
	}
}

func TestAClientThatStopsSendingStillGetsItsAnswers(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	stdio := startRaw(t, e.command("serve", "--stdio"), true)
	socket := dialRaw(t, e.startDaemon().socket)
	for peer, stopSending := range map[*rawPeer]func() error{
		stdio:  stdio.out.Close,
		socket: socket.out.(*net.UnixConn).CloseWrite,
	} {
		peer.send(rpcRequest(1, "plan", nil))
		check(t, stopSending())
		peer.receive().want(t, "result.summary.add", "2")
	}
}

func TestProgressCancellationAndSubscription(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon := e.startDaemon()
	peer := dialRaw(t, daemon.socket)
	watcher := dialRaw(t, daemon.socket)
	watcher.tools().ok("subscribe-plans", nil)
	nextEvent := subscribeOverHTTP(t, daemon, e.run("token", "create", "panel"))

	planID := peer.tools().ok("plan", nil).text("plan_id")
	for _, next := range []func() object{watcher.receive, nextEvent} {
		next().want(t, "method", "plan-status", "params.plan_id", planID, "params.status", "needs_approval")
	}
	peer.send(rpcRequest("waiting", "show-plan", object{"plan_id": planID, "wait": "1h"}))
	peer.exchange(`{"jsonrpc":"2.0","method":"$/cancelRequest","params":{"id":"waiting"}}`).want(t, "id", "waiting",
		"error.code", "-32800")

	e.run("approve", planID, "--yes", "--actor", "alice")
	for _, next := range []func() object{watcher.receive, nextEvent} {
		next().want(t, "params.status", "ready")
	}
	watcher.tools().ok("unsubscribe-plans", nil)

	var steps []string
	message := peer.exchange(rpcRequest(2, "apply-saved-plan", object{
		"plan_id": planID,
		"_meta":   object{"progressToken": "bar"},
	}))
	for ; message["id"] == nil; message = peer.receive() {
		message.want(t, "method", "$/progress", "params.token", "bar")
		steps = append(steps, message.text("params.value.addr")+" "+message.text("params.value.phase"))
	}
	message.want(t, "result.status", "applied")
	wantContains(t, strings.Join(steps, ", "), "release start, release done, config start, config done")
	watcher.tools().ok("locks", nil)
}

func subscribeOverHTTP(t *testing.T, daemon *runningDaemon, token string) (next func() object) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, daemon.url+"/rpc",
		strings.NewReader(rpcRequest(1, "subscribe-plans", nil)))
	check(t, err)
	request.Header.Set("Accept", "text/event-stream")
	response, err := (&http.Client{Transport: bearer(token), Timeout: patience}).Do(request)
	check(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	next = func() object {
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				return parseObject(t, []byte(data))
			}
		}
		t.Fatalf("the stream ended: %v", lines.Err())
		return nil
	}
	next().want(t, "result.subscribed", "true")
	return next
}

func TestEveryDiscoveredMethodExists(t *testing.T) {
	t.Parallel()
	peer := startRaw(t, newEstate(t, quickstart(t)).command("serve", "--stdio"), true)
	methods := peer.tools().ok("rpc.discover", nil).want(t, "openrpc", "1.3.2", "methods.2.params.0.name",
		"plan_id").list("methods")
	if len(methods) != 23 {
		t.Errorf("%d methods are described", len(methods))
	}
	for _, method := range methods {
		peer.tools().fails("invalid_argument", method.text("name"), object{"actor_to_be": "root"})
	}
	peer.tools().fails("forbidden", "identify", object{"actor": "somebody"})
}
