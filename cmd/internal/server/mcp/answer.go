package mcp

import (
	"bytes"
	"context"
	"errors"

	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"github.com/plangate/plangate/cmd/internal/server/door"
)

// answer returns the response to one message, or nil if it takes none or its client has cancelled it.
func (s *Server) answer(ctx context.Context, message door.Message, outbox *door.Outbox) mcpgo.JSONRPCMessage {
	var response mcpgo.JSONRPCMessage
	session := make(requestSession, 1)
	bug := s.front.Contain("a message", func() {
		response = s.protocol.HandleMessage(s.protocol.WithContext(ctx, session), message.Data)
	})
	if bug != nil {
		id := mcpgo.NewRequestId(nil)
		_ = id.UnmarshalJSON(message.ID()) // Without an id it stays null.
		return mcpgo.NewJSONRPCError(id, mcpgo.INTERNAL_ERROR, bug.Message, bug)
	}
	if len(session) > 0 {
		outbox.Notify(<-session)
	}
	if errors.Is(context.Cause(ctx), door.ErrCancelled) {
		return nil
	}
	return response
}

// requestSession takes the one notification that mcp-go sends by itself: it acknowledges a
// subscription, which then ends at once, because no list that is served here ever changes.
type requestSession chan mcpgo.JSONRPCNotification

func (requestSession) Initialize()       {}
func (requestSession) Initialized() bool { return true }
func (requestSession) SessionID() string { return "" }

func (s requestSession) NotificationChannel() chan<- mcpgo.JSONRPCNotification { return s }

func isBatch(message door.Message) bool {
	return bytes.HasPrefix(bytes.TrimSpace(message.Data), []byte("["))
}

// startBatch makes the requests of a batch cancellable, and returns the function that answers them.
// They run one after another, so that a long batch stays within its actor's limit.
func (s *Server) startBatch(ctx context.Context, client string, batch door.Message, outbox *door.Outbox) func() {
	members, err := door.SplitBatch(batch.Data)
	if err != nil {
		return func() { outbox.Answer(invalidRequest(err), 1) }
	}
	var calls []func() mcpgo.JSONRPCMessage
	for _, member := range members {
		message := door.NewMessage(len(member))
		_, _ = message.Write(member)
		if s.inFlight.cancels(client, message) {
			continue
		}
		ctx, done := s.inFlight.start(ctx, client, message)
		calls = append(calls, func() mcpgo.JSONRPCMessage {
			defer done()
			return s.answer(ctx, message, outbox)
		})
	}
	return func() {
		var responses []mcpgo.JSONRPCMessage
		for _, call := range calls {
			if response := call(); response != nil {
				responses = append(responses, response)
			}
		}
		if len(responses) > 0 {
			outbox.Answer(responses, len(responses))
		}
	}
}

func invalidRequest(err error) mcpgo.JSONRPCMessage {
	return mcpgo.NewJSONRPCError(mcpgo.NewRequestId(nil), mcpgo.INVALID_REQUEST, err.Error(), nil)
}

func notification(method string, params map[string]any) mcpgo.JSONRPCNotification {
	return mcpgo.JSONRPCNotification{
		JSONRPC:      mcpgo.JSONRPC_VERSION,
		Notification: mcpgo.Notification{Method: method, Params: mcpgo.NotificationParams{AdditionalFields: params}},
	}
}
