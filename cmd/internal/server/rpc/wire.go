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
	methodTofuJSON    = "tofu-json"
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

// parseRequest returns a request that has the form which the specification asks for, or else its refusal.
func parseRequest(message json.RawMessage) (*jsonrpc2.Request, *response) {
	invalid := func(id json.RawMessage, problem string) (*jsonrpc2.Request, *response) {
		return nil, new(failed(id, protocolError(jsonrpc2.CodeInvalidRequest, errors.New(problem))))
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(message, &members) != nil || members == nil {
		return invalid(nil, "a request must be an object")
	}
	id := members["id"]
	if id != nil && string(id) != "null" && !door.ValidID(id) {
		return invalid(nil, "id must be a string, a number or null")
	}
	var version string
	if json.Unmarshal(members["jsonrpc"], &version) != nil || version != "2.0" {
		return invalid(id, `jsonrpc must be "2.0"`)
	}
	request := &jsonrpc2.Request{ID: spelledID(id), Notif: id == nil}
	method := members["method"]
	if json.Unmarshal(method, &request.Method) != nil || method[0] != '"' {
		return invalid(id, "method must be a string")
	}
	params := members["params"]
	if params == nil || string(params) == "null" { // Many clients send null for no parameters.
		return request, nil
	}
	if params[0] != '{' && params[0] != '[' {
		return invalid(id, "params must be an object or a list")
	}
	request.Params = &params
	return request, nil
}

// spelledID holds an id as its JSON text. The library's own numbers cannot be -7, 1.50 or null,
// and a response must give each of those back as it came.
func spelledID(id json.RawMessage) jsonrpc2.ID { return jsonrpc2.ID{Str: string(id), IsString: true} }

func paramsOf(request *jsonrpc2.Request) json.RawMessage {
	if request.Params == nil {
		return nil
	}
	return *request.Params
}

// response is a [jsonrpc2.Response] as it is written, with an id of any kind.
type response struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *jsonrpc2.Error `json:"error,omitempty"`
}

// toWire undoes spelledID in a response.
func toWire(r *jsonrpc2.Response) response {
	wire := response{Version: "2.0", ID: json.RawMessage(r.ID.Str), Error: r.Error}
	if r.Result != nil {
		wire.Result = *r.Result
	}
	return wire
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
