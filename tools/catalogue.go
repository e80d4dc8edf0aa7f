package tools

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
)

// Tool describes one tool to a client.
type Tool struct {
	Name, Title, Description string
	// ReadOnly is set when a call changes no infrastructure, and nothing that another caller would notice.
	ReadOnly bool
	// Destructive is set when a call can delete or overwrite infrastructure.
	Destructive bool
	// Idempotent is set when repeating a call has no further effect.
	Idempotent bool
	// OpenWorld is set when a call reaches providers.
	OpenWorld bool

	input, output reflect.Type
	// bind checks arguments, and returns the call that they describe.
	bind func(arguments json.RawMessage) (boundCall, error)
}

type boundCall func(context.Context, call) (result any, err error)

var catalogue = []Tool{
	planTool, whyTool, applyTool, withdrawTool, driftTool, reserveTool, releaseTool, showPlanTool, listPlansTool,
	validateTool, schemaTool, sourceTool, stateTool, locksTool, logTool,
}

// Catalogue lists every tool.
func Catalogue() []Tool { return slices.Clone(catalogue) }

// InputSchema returns the JSON Schema of the tool's arguments.
func (t Tool) InputSchema() json.RawMessage { return inputSchema(t.input) }

// OutputSchema returns the JSON Schema of the tool's result.
func (t Tool) OutputSchema() json.RawMessage { return mustEncode(outputSchema(t.output)) }

// ShortOutputSchema is OutputSchema for a list of tools that a client gives to its model, which must stay small.
// It accepts the same results, and describes the members only of the objects that every result has.
func (t Tool) ShortOutputSchema() json.RawMessage {
	schema := outputSchema(t.output)
	foldOptional(schema)
	if t.Name == showPlanTool.Name { // The list describes the same objects under plan.
		for _, property := range schema.Properties {
			fold(property)
		}
	}
	return mustEncode(schema)
}

// define completes a tool. fetch gets the engine's whole result, and present makes one page of it.
func define[In, Whole, Page any](
	tool Tool,
	fetch func(context.Context, call, In) (Whole, error),
	present func(call, In, Whole) Page,
) Tool {
	tool.input = reflect.TypeFor[In]()
	tool.output = reflect.TypeFor[Page]()
	tool.bind = func(arguments json.RawMessage) (boundCall, error) {
		var in In
		if err := decodeArguments(tool.Name, arguments, &in); err != nil {
			return nil, err
		}
		return func(ctx context.Context, c call) (any, error) {
			whole, err := fetch(ctx, c, in)
			if running, ok := errors.AsType[runningError](err); ok {
				return running.page, nil
			}
			if err != nil || c.whole {
				return whole, err
			}
			return present(c, in, whole), nil
		}, nil
	}
	return tool
}

func toolNames() []string {
	names := make([]string, len(catalogue))
	for i, tool := range catalogue {
		names[i] = tool.Name
	}
	return names
}
