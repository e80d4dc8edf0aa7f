//go:build linux

package main_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/textproto"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The clients here share no code with the servers.

// toolClient calls tools through one door. A failed call returns the error object.
type toolClient struct {
	t    *testing.T
	call func(tool string, arguments any) object
}

func (c toolClient) ok(tool string, arguments any) object {
	c.t.Helper()
	result := c.call(tool, arguments)
	if result["kind"] == "error" {
		c.t.Fatalf("%s failed: %s", tool, result)
	}
	return result
}

func (c toolClient) fails(name, tool string, arguments any) object {
	c.t.Helper()
	failure := c.call(tool, arguments).want(c.t, "kind", "error", "name", name)
	if failure["message"] == "" || failure["next"] == "" {
		c.t.Fatalf("the error lacks a cause or a next step: %s", failure)
	}
	return failure
}

// pages follows next_cursor to the end.
func (c toolClient) pages(tool string, arguments object) []object {
	c.t.Helper()
	arguments = maps.Clone(arguments)
	var pages []object
	for {
		page := c.ok(tool, arguments)
		if size := len(page.String()); size > 32<<10 {
			c.t.Fatalf("a page of %s has %d bytes", tool, size)
		}
		pages = append(pages, page)
		if page["next_cursor"] == nil {
			return pages
		}
		arguments["cursor"] = page["next_cursor"]
	}
}

// mcpClient is a session of the official Go SDK.
type mcpClient struct {
	toolClient
	session  *mcp.ClientSession
	progress *logs
	// server is nil over HTTP.
	server *exec.Cmd
}

func (e *estate) startMCP(args ...string) *mcpClient {
	e.t.Helper()
	return startMCP(e.t, e.command(append([]string{"mcp"}, args...)...), "")
}

func startMCP(t *testing.T, server *exec.Cmd, revision string) *mcpClient {
	t.Helper()
	server.Stderr = newLogs(t)
	client := connectMCP(t, &mcp.CommandTransport{Command: server, TerminateDuration: patience}, revision)
	client.server = server
	return client
}

func connectMCP(t *testing.T, transport mcp.Transport, revision string) *mcpClient {
	t.Helper()
	return connectMCPWith(t, transport, revision, mcp.ClientOptions{})
}

func connectMCPWith(t *testing.T, transport mcp.Transport, revision string, options mcp.ClientOptions) *mcpClient {
	t.Helper()
	c := &mcpClient{progress: &logs{}}
	options.ProgressNotificationHandler = func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
		fmt.Fprintln(c.progress, r.Params.Message)
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "Test Client", Version: "1"}, &options)
	var err error
	c.session, err = client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.session.Close() })
	c.toolClient = toolClient{t, func(tool string, arguments any) object {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		params := &mcp.CallToolParams{Name: tool, Arguments: arguments}
		params.SetProgressToken(tool)
		result, err := c.session.CallTool(ctx, params)
		if err != nil {
			t.Fatalf("%s: %v", tool, err)
		}
		return checkToolResult(t, result)
	}}
	return c
}

// checkToolResult checks that a result is given twice alike, and an error only as text.
func checkToolResult(t *testing.T, result *mcp.CallToolResult) object {
	t.Helper()
	text := []byte(result.Content[0].(*mcp.TextContent).Text)
	answer := parseObject(t, text)
	var loose any
	if !result.IsError {
		_ = json.Unmarshal(text, &loose)
	}
	fromText, _ := json.Marshal(loose)
	structured, _ := json.Marshal(result.StructuredContent)
	if string(fromText) != string(structured) || result.IsError != (answer["kind"] == "error") {
		t.Fatalf("isError is %v, the text is %.500s, and the structured content is %.500s",
			result.IsError, text, structured)
	}
	return answer
}

// rawPeer exchanges whole messages with a server on a stream.
type rawPeer struct {
	t      *testing.T
	out    io.WriteCloser
	in     *bufio.Reader
	framed bool
	server *exec.Cmd
}

// startRaw starts a server on stdio. Its messages are framed with Content-Length, or else are lines.
func startRaw(t *testing.T, server *exec.Cmd, framed bool) *rawPeer {
	t.Helper()
	server.Stderr = newLogs(t)
	stdin, err := server.StdinPipe()
	check(t, err)
	stdout, pipe, err := os.Pipe()
	check(t, err)
	defer pipe.Close()
	server.Stdout = pipe
	check(t, server.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = server.Wait()
		_ = stdout.Close()
	})
	_ = stdout.SetReadDeadline(time.Now().Add(5 * patience))
	return &rawPeer{t, stdin, bufio.NewReader(stdout), framed, server}
}

func dialRaw(t *testing.T, socket string) *rawPeer {
	t.Helper()
	conn, err := net.Dial("unix", socket)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(10 * patience))
	return &rawPeer{t: t, out: conn, in: bufio.NewReader(conn), framed: true}
}

func (p *rawPeer) sendBytes(text string) {
	p.t.Helper()
	if _, err := io.WriteString(p.out, text); err != nil {
		p.t.Fatal(err)
	}
}

func (p *rawPeer) send(message string) {
	p.t.Helper()
	if p.framed {
		p.sendBytes(fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(message), message))
	} else {
		p.sendBytes(message + "\n")
	}
}

func (p *rawPeer) receiveBytes() []byte {
	p.t.Helper()
	if !p.framed {
		line, err := p.in.ReadBytes('\n')
		check(p.t, err)
		return line
	}
	header, err := textproto.NewReader(p.in).ReadMIMEHeader()
	check(p.t, err)
	length, _ := strconv.Atoi(header.Get("Content-Length"))
	body := make([]byte, length)
	if _, err := io.ReadFull(p.in, body); err != nil {
		p.t.Fatal(err)
	}
	return body
}

func (p *rawPeer) receive() object {
	p.t.Helper()
	return parseObject(p.t, p.receiveBytes()).want(p.t, "jsonrpc", "2.0")
}

func (p *rawPeer) exchange(message string) object {
	p.t.Helper()
	p.send(message)
	return p.receive()
}

func (p *rawPeer) tools() toolClient { return rpcClient(p.t, p.exchange) }

func rpcRequest(id any, method string, params any) string {
	return object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}.String()
}

func rpcClient(t *testing.T, exchange func(message string) object) toolClient {
	return toolClient{t, func(method string, params any) object {
		t.Helper()
		response := exchange(rpcRequest(1, method, params)).want(t, "id", "1")
		if result, ok := response["result"].(map[string]any); ok {
			return result
		}
		code := response.text("error.data.code")
		if response.at("error.data.name") == "invalid_argument" {
			code = "-32602"
		}
		return response.want(t, "error.code", code, "error.message",
			response.text("error.data.message")).at("error.data").(map[string]any)
	}}
}
