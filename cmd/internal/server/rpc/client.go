package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/plangate/plangate/engine"
)

// Target is a daemon, and what it takes to reach it.
type Target struct {
	// Address is unix:PATH, or the daemon's URL.
	Address string
	// Token names the actor over HTTP.
	Token string
	// CAFile holds the certificates to trust in place of the system's.
	CAFile string
}

// Client calls a daemon. It connects when it is first used, and again after a connection is lost.
// It is safe for concurrent use, and every error is an [*engine.Error].
type Client struct {
	address   string
	transport transport
}

type transport interface {
	// call returns the daemon's refusal as a *jsonrpc2.Error or an *engine.Error.
	call(ctx context.Context, caller engine.Caller, method string, params json.RawMessage) (json.RawMessage, error)
	// watch returns, with an error, once the subscription has ended.
	watch(ctx context.Context, caller engine.Caller, watcher planWatcher) error
	close() error
}

// NewClient checks the target, and does not connect yet.
func NewClient(target Target) (*Client, error) {
	if path, ok := strings.CutPrefix(target.Address, "unix:"); ok && path != "" {
		return &Client{target.Address, &socketTransport{path: path}}, nil
	}
	transport, err := newHTTPTransport(target)
	if err != nil {
		return nil, err
	}
	return &Client{transport.url, transport}, nil
}

// Close ends the connection. An apply that the client started goes on.
func (c *Client) Close() error { return c.transport.close() }

// Call calls a method. On a socket, the first caller's actor is recorded under the OS user.
func (c *Client) Call(
	ctx context.Context, caller engine.Caller, method string, params json.RawMessage,
) (json.RawMessage, error) {
	if len(params) == 0 || string(params) == "null" {
		params = json.RawMessage("{}")
	}
	var inner string
	if json.Unmarshal(params, &inner) == nil && json.Valid([]byte(inner)) {
		params = json.RawMessage(inner) // A tool reads arguments that arrive in quotes, but JSON-RPC would refuse them.
	}
	result, err := c.transport.call(ctx, caller, method, params)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	return result, nil
}

// explain turns a transport's error into an [*engine.Error].
func (c *Client) explain(ctx context.Context, err error) error {
	if wire, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return fromWire(wire)
	}
	if _, refused := errors.AsType[*engine.Error](err); refused || ctx.Err() != nil {
		return engine.AsError(err, engine.Interrupted)
	}
	return engine.NewError(engine.StateError,
		"Check that the daemon is running, then make the same call again. "+
			"An apply that had started goes on, and never runs twice.",
		fmt.Sprintf("no answer from the daemon at %s: %v", c.address, err))
}
