package outline

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/suggest"
)

// The worker's methods.
const (
	MethodLoad = "load" // LoadRequest to Delta
	MethodRun  = "run"  // Program to []Value
)

// LoadRequest moves the worker from the source it last saw to another.
type LoadRequest struct {
	// Base is the Version that Changed and Removed start from, or 0 to start from nothing.
	Base, Version uint64
	Dir           string
	Changed       []snapshot.File
	Removed       []string
	// Providers lists the sources that init has generated.
	Providers    []string
	Tags, System map[string]string
	Given        map[addr.Addr]Value
	MaxNodes     int
}

// Delta is the answer to a LoadRequest. Nodes and Removed are relative to the last Delta.
type Delta struct {
	// Lost says that the worker does not have the Base; nothing else is set.
	Lost bool
	// Stopped says that the Diagnostics kept the nodes from being looked at.
	Stopped bool
	// Fresh says that the nodes of earlier answers are void.
	Fresh       bool
	Nodes       []*Node
	Removed     []addr.Addr
	Terms       []Term
	Shapes      []Shape
	Settings    *Value
	Diagnostics []fault.Diagnostic
	Work        Work
}

// Work counts what a load had to do.
type Work struct {
	Files, Declarations, Expressions int
}

// Node is one declaration.
type Node struct {
	Identity
	Pos      fault.Position
	Instance addr.Addr
	// Subject is the path of the field that an assertion is about.
	Subject addr.Addr
	// Body holds the attributes. It is a Struct unless their very names must be computed.
	// An assertion's is a List of expressions.
	Body Value
	// Meta is a Struct of the fields that start with $. The value of $depends_on is in After.
	Meta Value
	// From is the node's place beneath a group's $from.
	From addr.Addr
	// After holds the dependencies whose values the node does not need.
	After       []Read
	Files       []string
	Fingerprint string
}

// Shape is a guard, loop or label that reads nodes and may yield nodes.
type Shape struct {
	Pos   fault.Position
	Reads []Read
	Under addr.Addr
	// Open says why it could not be decided, or is empty.
	Open string
}

// Program asks for the values of some terms, none of which reads a node.
type Program struct {
	Terms []Term
	Roots []int
	// Asserted holds, in order, the places in Roots of the terms that need only be free of conflicts. Those give Null.
	Asserted []int
}

// Encode returns the wire form of a message.
func Encode[T any](message T) ([]byte, error) {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(message); err != nil {
		return nil, fmt.Errorf("encoding a message of the evaluator: %w", err)
	}
	return b.Bytes(), nil
}

// Decode reads what Encode wrote.
func Decode[T any](data []byte) (message T, err error) {
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&message); err != nil {
		return message, fmt.Errorf("decoding a message of the evaluator: %w", err)
	}
	return message, nil
}

// TooManyNodes is the error for a specification that declares more nodes than the limit.
func TooManyNodes(limit int) error {
	return fault.New(fault.LimitExceeded, "Split the root, or raise the limit with --max-resources.",
		"the specification declares more than %d resources", limit).With(fault.Details{Limit: "--max-resources"})
}

// Diagnose returns a diagnostic at a position.
func Diagnose(pos fault.Position, a addr.Addr, format string, args ...any) fault.Diagnostic {
	return fault.Diagnostic{
		Message: fmt.Sprintf(format, args...), File: pos.File, Line: pos.Line, Column: pos.Column, Addr: string(a),
	}
}

// Append returns the address that a path leads to from a.
func Append(a addr.Addr, path ...addr.Step) addr.Addr {
	for _, step := range path {
		if step.IsIndex {
			a = a.Index(step.Index)
		} else {
			a = a.Field(step.Label)
		}
	}
	return a
}

// ComparePositions orders positions by file, line and column.
func ComparePositions(a, b fault.Position) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}

// Suggest returns the end of a message about a misspelt name, or "" if no candidate is near.
func Suggest(name string, candidates []string) string {
	if nearest := suggest.Nearest(name, candidates); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	return ""
}
