package expand

import (
	"time"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// In these messages, each value is in the form of package packed.

// LoadRequest asks for the nodes of a version of the source.
type LoadRequest struct {
	// Fresh says that Changed is every file. Otherwise it is what changed since the last request.
	Fresh   bool
	Changed []snapshot.File
	Removed []string
	// Only, unless it is empty, asks for no more of the root than these nodes need.
	Only []addr.Addr
	// OnlyFiles, unless it is empty, lets the worker pass over the root module's other files of resources.
	// The nodes may then have mistakes or other fingerprints than in the whole root, so the parent checks them.
	OnlyFiles []string

	Providers []Provider
	// Schemas answers what earlier replies wanted.
	Schemas        []Schema
	Settings       []snapshot.Setting
	System         map[string]string
	KeepSecrets    bool
	UnsetIsUnknown bool
	Given          map[addr.Addr]string
	Occasion       Occasion
	MaxNodes       int
}

// Provider is one that is installed.
type Provider struct{ Source, Version, SchemaHash string }

// TypeID names a provider's configuration, or one of its types or functions, which have the kind lang.Call.
type TypeID struct {
	Kind         lang.Kind
	Source, Name string
}

// Schema describes a type. A large provider has thousands and a root uses a few, so the worker asks for those.
type Schema struct {
	TypeID
	// JSON is a schema.Type or a schema.Function. If there is no such type it is empty, and Hint may name another.
	JSON []byte
	Hint string
}

// Occasion is a lang.Occasion, with the answers to the calls that earlier replies wanted.
type Occasion struct {
	PlanTime          time.Time
	Applying, CanCall bool
	Answers           []Answer
}

// Call is a call of a provider's function. Args is a tuple.
type Call struct{ Source, Name, Args string }

// Answer is the result of a call, or else its error.
type Answer struct {
	Call
	Result []byte
	Error  string
}

// Wants lists what a request could not be answered without. The rest of such a reply is empty.
type Wants struct {
	// Lost says that the worker has been started anew, and needs a Fresh request.
	Lost  bool
	Types []TypeID
	Calls []Call
	Files []snapshot.Lookup
}

// Any reports whether anything is wanted.
func (w Wants) Any() bool { return w.Lost || len(w.Types)+len(w.Calls)+len(w.Files) > 0 }

// Delta is what has changed since the last one that had neither Wants nor Problems.
type Delta struct {
	Wants Wants
	// TooMany says that there are more resources than MaxNodes.
	TooMany            bool
	Problems, Warnings []fault.Diagnostic

	Nodes         []*Outline
	Removed       []addr.Addr
	Blocks        map[addr.Addr]lang.Block
	RemovedBlocks []addr.Addr

	// Shapes, Moves and Removals are complete.
	Shapes   []lang.Shape
	Moves    []lang.Move
	Removals []lang.Removal
	// Occasional says that another occasion may give other nodes.
	Occasional bool
	Work       Work
}

// Work counts what was done, so that tests can guard the speed without a clock.
type Work struct {
	// Files were parsed, and Nodes bound.
	Files, Nodes int
	// Bytes of those files were not taken over from an earlier version.
	Bytes int
	// Steps counts the cells that were checked, and the declarations that were put into modules.
	Steps int
}

// Outline is a node without its Recipe.
type Outline struct {
	Node lang.Node
	// Inputs holds what evaluating it reads.
	Inputs []lang.Reference
	// Constant is its Result.Value, if nothing can change that.
	Constant []byte
}

// EvalRequest asks for the configurations of nodes of the version that was loaded last.
type EvalRequest struct {
	Nodes    []addr.Addr
	Inputs   []Input
	Occasion Occasion
}

// Input is the value of a node, or of one of its attributes.
type Input struct {
	lang.Reference
	Value []byte
}

// EvalReply has a result for each node.
type EvalReply struct {
	Wants   Wants
	Results []Result
}

// Result is a lang.Config. Where a provider's schema describes the Value, that has only the attributes that are set.
type Result struct {
	Value          []byte
	Import         string
	ImportIdentity []byte
	ImportUnknown  bool
	Diagnostics    []fault.Diagnostic
}
