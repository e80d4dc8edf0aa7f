package rpc

import (
	"encoding/json"
	"errors"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

// The methods beyond the tools, and the notifications.
const (
	methodReview      = "review"
	methodApprove     = "approve"
	methodReject      = "reject"
	methodIdentify    = "identify"
	methodSubscribe   = "subscribe-plans"
	methodUnsubscribe = "unsubscribe-plans"
	methodDiscover    = "rpc.discover"
	methodCancel      = "$/cancelRequest"
	// wholePrefix before a tool's name asks for the engine's result, with nothing paged or cut.
	wholePrefix = "whole/"

	notifyProgress   = "$/progress"
	notifyPlanStatus = "plan-status"
)

// codeCancelled answers a request that its client cancelled, as in the Language Server Protocol.
const codeCancelled = -32800

var null = json.RawMessage("null")

// request is a message from a client that has the form which the specification asks for.
type request struct {
	// id is nil in a notification. Otherwise it is kept as it was spelt.
	id     json.RawMessage
	method string
	params json.RawMessage
}

// parseRequest returns the id of even an invalid request, if it has one.
func parseRequest(message json.RawMessage) (request, error) {
	var members map[string]json.RawMessage
	if json.Unmarshal(message, &members) != nil || members == nil {
		return request{}, errors.New("a request must be an object")
	}
	r := request{id: members["id"], params: members["params"]}
	if r.id != nil && string(r.id) != "null" && !door.ValidID(r.id) {
		return request{}, errors.New("id must be a string, a number or null")
	}
	var version string
	if json.Unmarshal(members["jsonrpc"], &version) != nil || version != "2.0" {
		return r, errors.New(`jsonrpc must be "2.0"`)
	}
	if method := members["method"]; json.Unmarshal(method, &r.method) != nil || method[0] != '"' {
		return r, errors.New("method must be a string")
	}
	if string(r.params) == "null" {
		r.params = nil // Many clients send it for no parameters.
	}
	if r.params != nil && r.params[0] != '{' && r.params[0] != '[' {
		return r, errors.New("params must be an object or a list")
	}
	return r, nil
}

type response struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *jsonrpc2.Error `json:"error,omitempty"`
}

func failed(id json.RawMessage, failure *jsonrpc2.Error) response {
	if id == nil {
		id = null
	}
	return response{Version: "2.0", ID: id, Error: failure}
}

// wireError carries the error object of every door in a JSON-RPC error.
func wireError(failure *engine.Error) *jsonrpc2.Error {
	if failure.Name == engine.InvalidArgument {
		return codedError(jsonrpc2.CodeInvalidParams, failure)
	}
	return codedError(int64(failure.Code), failure)
}

func codedError(code int64, failure *engine.Error) *jsonrpc2.Error {
	wire := &jsonrpc2.Error{Code: code, Message: failure.Message}
	wire.SetError(failure)
	return wire
}

// protocolError reports a message that is no JSON-RPC request.
func protocolError(code int64, cause error) *jsonrpc2.Error {
	return codedError(code, engine.NewError(engine.InvalidArgument,
		`Send a request such as {"jsonrpc": "2.0", "id": 1, "method": "plan", "params": {}}.`, cause.Error()))
}

// fromWire undoes wireError.
func fromWire(wire *jsonrpc2.Error) *engine.Error {
	var failure engine.Error
	if wire.Data == nil || json.Unmarshal(*wire.Data, &failure) != nil || failure.Name == "" {
		return engine.NewError(engine.StateError, "Check that the address is that of a plangate daemon.", wire.Message)
	}
	return &failure
}
