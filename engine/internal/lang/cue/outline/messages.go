package outline

import (
	"cmp"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// The worker's methods.
const (
	MethodLoad = "load" // LoadRequest to Delta
	MethodEval = "eval" // EvalRequest to Results
)

// Source moves the worker from the specification that it saw last to another.
type Source struct {
	// Base is the Version that Changed and Removed start from, or 0 to start from nothing.
	// A worker that does not have it answers with the fault not_found.
	Base, Version uint64
	Dir           string
	Changed       []snapshot.File
	Removed       []string
	// Providers lists the sources that init has generated, and Types those of their types that Changed names.
	Providers    []string
	Types        map[Identity]Attributes
	Tags, System map[string]string
}

// Attributes holds those of a provider's configuration, or of one of its types, by name.
type Attributes map[string]Attribute

// Attribute is all that the worker knows of one. The rest is checked where the schemas are.
type Attribute struct {
	// IsCollection says that it is a list or a struct.
	IsCollection bool
}

// LoadRequest asks for the nodes of a specification.
type LoadRequest struct {
	Source
	Given    map[addr.Addr]Value
	MaxNodes int
}

// Delta is the answer to a LoadRequest. Nodes and Removed are relative to the last Delta.
type Delta struct {
	// Stopped says that the Diagnostics kept the nodes from being looked at.
	Stopped bool
	// Fresh says that the nodes of earlier answers are void.
	Fresh bool
	// Nodes is a gob stream of []*Node, one for each build. Decoded, they would take seven times the worker's memory.
	// A node may come more than once. The last counts, unless it is among Removed.
	Nodes   []byte
	Removed []addr.Addr
	// Shared holds the long lists of reads that the Nodes refer to.
	Shared                [][]Read
	Shapes                []Shape
	Settings              *Value
	Diagnostics, Warnings []fault.Diagnostic
	Work                  Work
}

// Work counts what an evaluator has done, so that tests can guard its speed without a clock.
type Work struct {
	// Files were parsed, Declarations evaluated, and Nodes checked against their schemas.
	Files, Declarations, Nodes int
	// Expressions counts the nodes that CUE evaluated on the values of others.
	Expressions int
	// Calls went to the worker.
	Calls int
}

// Node is one declaration.
type Node struct {
	Identity
	Pos      fault.Position
	Instance addr.Addr
	// Path leads to the node, or to the field that an assertion is about.
	Path []Label
	// Body holds the attributes. It is a Struct unless their very names must be computed.
	// An assertion's is one Expression.
	Body Value
	// Meta is a Struct of the fields that start with $, but for $depends_on.
	Meta Value
	// From is the node's place beneath a group's $from.
	From addr.Addr
	// Reordered is that of lang.Node.
	Reordered bool
	// After holds the dependencies whose values the node does not need.
	After Formula
	// Given holds the reads that LoadRequest.Given answered. CUE needs them again to arrive at the node.
	Given       []Read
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

// EvalRequest asks what CUE gives for some nodes, once it is told the values of those that they read.
type EvalRequest struct {
	Source
	Targets []Target
	// Groups holds the members of the groups that the targets read.
	Groups map[addr.Addr][]addr.Addr
	Inputs map[addr.Addr]Input
}

// Target is a node or an assertion to evaluate.
type Target struct {
	Identity
	Path []Label
	// Reads holds the nodes and groups that it reads.
	Reads []addr.Addr
}

// Input is the value of a node, as far as it is read.
type Input struct {
	Identity
	Value Value
	// Written names the attributes that the node's source may set.
	Written []string
	// Whole says that all of the node is read as one value.
	Whole bool
}

// Results is the answer to an EvalRequest: the fields of each node, and Null or Invalid for each assertion.
type Results map[addr.Addr]*Value

// ComparePositions orders positions by file, line and column.
func ComparePositions(a, b fault.Position) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}
