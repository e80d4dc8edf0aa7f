package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// agent is a session of the official MCP client.
type agent struct{ *mcp.ClientSession }

// connect starts the server, as every MCP client on stdio does.
func connect(ctx context.Context, server *exec.Cmd) (*agent, error) {
	server.Stderr = os.Stderr
	client := mcp.NewClient(&mcp.Implementation{Name: "example", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	return &agent{session}, err
}

type arguments map[string]any

// toolError is the object in a failed call's text.
type toolError struct{ Name, Message, Next string }

func (e *toolError) Error() string { return e.Name + ": " + e.Message }

// call calls a tool, and decodes its result or returns its error.
func (a *agent) call(ctx context.Context, tool string, args arguments, result any) error {
	shown, err := json.Marshal(args)
	if err != nil {
		return err
	}
	say("> %s %s", tool, shown)
	answer, err := a.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return err
	}
	text := []byte(answer.Content[0].(*mcp.TextContent).Text)
	if !answer.IsError {
		return json.Unmarshal(text, result)
	}
	failure := &toolError{}
	if err := json.Unmarshal(text, failure); err != nil {
		return fmt.Errorf("%s failed: %s", tool, text)
	}
	return failure
}
