package mcp

import (
	"context"
	"encoding/json"
	"strings"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

// Server answers MCP requests by calling tools.
type Server struct {
	front    *door.Front
	tools    door.Handler
	language string
	protocol *server.MCPServer
	inFlight inFlight
	offers   offers
}

// NewServer returns a server whose tools are run by call, here or in a daemon.
// The language is the root's, or "" if only the daemon knows it.
func NewServer(front *door.Front, call door.Handler, language string) *Server {
	s := &Server{front: front, tools: call, language: language}
	s.protocol = server.NewMCPServer("plangate", engine.Version(),
		server.WithInstructions(s.instructions()),
		server.WithToolCapabilities(false),
		server.WithResourceCapabilities(false, false),
		server.WithPromptCapabilities(false),
	)
	for _, tool := range tools.Catalogue() {
		s.protocol.AddTool(describe(tool), s.callTool)
	}
	s.addResources()
	s.addPrompt()
	return s
}

func describe(tool tools.Tool) mcpgo.Tool {
	return mcpgo.Tool{
		Name:            tool.Name,
		Description:     tool.Description,
		RawInputSchema:  tool.InputSchema(),
		RawOutputSchema: tool.ShortOutputSchema(),
		Annotations: mcpgo.ToolAnnotation{
			Title:           tool.Title,
			ReadOnlyHint:    &tool.ReadOnly,
			DestructiveHint: &tool.Destructive,
			IdempotentHint:  &tool.Idempotent,
			OpenWorldHint:   &tool.OpenWorld,
		},
	}
}

// peer is the client that a request came from. Its transport puts it in the context.
type peer interface {
	caller(ctx context.Context) engine.Caller
	notify(ctx context.Context, method string, params map[string]any)
	// offerSender returns what sends the client a request, or nil unless its handshake said that it opens URLs.
	offerSender() func(mcpgo.JSONRPCRequest)
}

type peerKey struct{}

func peerOf(ctx context.Context) peer { return ctx.Value(peerKey{}).(peer) }

// readable undoes the escapes that Go's JSON adds for HTML: a model reads the text, and CUE is full of &.
var readable = strings.NewReplacer(`\\`, `\\`, `\u0026`, "&", `\u003c`, "<", `\u003e`, ">")

func (s *Server) callTool(ctx context.Context, request mcpgo.CallToolRequest) (*mcpgo.CallToolResult, error) {
	caller := peerOf(ctx).caller(ctx)
	if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
		caller.Progress = progressTo(ctx, meta.ProgressToken)
	}
	mayOffer := takesOfferAsResult(ctx, request)
	if mayOffer {
		if offer := s.offerBeforeWait(ctx, caller, request); offer != nil {
			return offer, nil
		}
	}
	result, failure := s.front.Call(ctx, s.tools, caller, request.Params.Name, request.Params.RawArguments)
	if mayOffer && failure != nil {
		if offer := s.offerAsResult(caller.Actor, nil, failure); offer != nil {
			return offer, nil
		}
	}
	s.offerByRequest(ctx, caller.Actor, result, failure)
	if failure != nil {
		return errorResult(failure), nil
	}
	answer := mcpgo.NewToolResultText(readable.Replace(string(result)))
	answer.RawStructuredContent = result
	return answer, nil
}

// errorResult has no structured content, which clients would check against the output schema.
func errorResult(failure *engine.Error) *mcpgo.CallToolResult {
	text, _ := json.Marshal(failure) // An error holds only plain data.
	return mcpgo.NewToolResultError(readable.Replace(string(text)))
}

// refusal answers a message that was not parsed. A tool call fails as any tool call does.
func refusal(message door.Message, failure *engine.Error) mcpgo.JSONRPCMessage {
	id := mcpgo.NewRequestId(nil)
	hasID := message.ID() != nil && id.UnmarshalJSON(message.ID()) == nil
	if hasID && message.Method() == string(mcpgo.MethodToolsCall) {
		result := errorResult(failure)
		result.ResultType = mcpgo.ResultTypeComplete
		return mcpgo.NewJSONRPCResultResponse(id, result)
	}
	return mcpgo.NewJSONRPCError(id, mcpgo.INVALID_REQUEST, failure.Message, failure)
}
