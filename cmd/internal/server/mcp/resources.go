package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/plangate/plangate/engine"
)

const (
	guideURI = "plangate://guide"
	plansURI = "plangate://plans"

	markdownType = "text/markdown"
	jsonType     = "application/json"
)

func (s *Server) addResources() {
	s.protocol.AddResource(
		mcpgo.NewResource(guideURI, "guide", mcpgo.WithMIMEType(markdownType),
			mcpgo.WithResourceDescription("How to write this root's specification.")),
		func(ctx context.Context, _ mcpgo.ReadResourceRequest) ([]mcpgo.ResourceContents, error) {
			guide, err := s.guide(ctx)
			return contents(guideURI, markdownType, guide), err
		})
	s.protocol.AddResource(
		mcpgo.NewResource(plansURI, "plans", mcpgo.WithMIMEType(jsonType),
			mcpgo.WithResourceDescription("The newest stored plans, as list-plans gives them.")),
		func(ctx context.Context, _ mcpgo.ReadResourceRequest) ([]mcpgo.ResourceContents, error) {
			return s.readThrough(ctx, plansURI, "list-plans", nil)
		})
	s.protocol.AddResourceTemplate(
		mcpgo.NewResourceTemplate(plansURI+"/{plan_id}", "plan", mcpgo.WithTemplateMIMEType(jsonType),
			mcpgo.WithTemplateDescription("The first page of a stored plan, as show-plan gives it.")),
		func(ctx context.Context, request mcpgo.ReadResourceRequest) ([]mcpgo.ResourceContents, error) {
			uri := request.Params.URI
			planID := strings.TrimPrefix(uri, plansURI+"/")
			return s.readThrough(ctx, uri, "show-plan", map[string]string{"plan_id": planID})
		})
}

// readThrough reads a resource by calling a tool, so that it meets the same limits and is transcribed.
func (s *Server) readThrough(
	ctx context.Context, uri, tool string, arguments map[string]string,
) ([]mcpgo.ResourceContents, error) {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	result, failure := s.front.Call(ctx, s.tools, peerOf(ctx).caller(ctx), tool, encoded)
	if failure != nil {
		return nil, protocolError(ctx, failure)
	}
	return contents(uri, jsonType, readable.Replace(string(result))), nil
}

// protocolError reports the failure of a request that is no tool call, with the error object as its data.
func protocolError(ctx context.Context, failure *engine.Error) error {
	code := mcpgo.INTERNAL_ERROR
	switch {
	case failure.Name == engine.NotFound && !mcpgo.IsModernProtocol(server.RequestProtocolVersion(ctx)):
		code = mcpgo.RESOURCE_NOT_FOUND
	case failure.Name == engine.NotFound || failure.Name == engine.InvalidArgument:
		code = mcpgo.INVALID_PARAMS
	}
	return server.NewHandlerError(codedError{code, failure})
}

type codedError struct {
	code    int
	failure *engine.Error
}

func (e codedError) Error() string { return e.failure.Message }

func (e codedError) JSONRPCError() mcpgo.JSONRPCError {
	return mcpgo.NewJSONRPCError(mcpgo.NewRequestId(nil), e.code, e.failure.Message, e.failure)
}

func contents(uri, mimeType, text string) []mcpgo.ResourceContents {
	return []mcpgo.ResourceContents{mcpgo.TextResourceContents{URI: uri, MIMEType: mimeType, Text: text}}
}

func (s *Server) addPrompt() {
	const description = "Make an infrastructure change safely: look, reserve, edit, plan, get approval, apply."
	s.protocol.AddPrompt(
		mcpgo.NewPrompt("make-change", mcpgo.WithPromptDescription(description),
			mcpgo.WithArgument("goal", mcpgo.RequiredArgument(),
				mcpgo.ArgumentDescription("The change, in your own words."))),
		func(ctx context.Context, request mcpgo.GetPromptRequest) (*mcpgo.GetPromptResult, error) {
			goal := strings.TrimSpace(request.Params.Arguments["goal"])
			if goal == "" {
				failure := engine.NewError(engine.InvalidArgument, "Say what should change.",
					`the argument "goal" is required`)
				return nil, protocolError(ctx, failure)
			}
			guide, err := s.guide(ctx)
			if err != nil {
				return nil, err
			}
			text := fmt.Sprintf("Make this change with the plangate tools, and no other change:\n\n%s\n\n"+
				"Before it is applied, tell me what the plan deletes or replaces.\n\n%s\n%s",
				goal, s.instructions(), guide)
			return mcpgo.NewGetPromptResult(description, []mcpgo.PromptMessage{
				mcpgo.NewPromptMessage(mcpgo.RoleUser, mcpgo.NewTextContent(text)),
			}), nil
		})
}
