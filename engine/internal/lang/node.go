package lang

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Kind is a node's $kind.
type Kind string

// The kinds of nodes. Each comment gives the object that is the node's Config.Value,
// and then the object that readers of the node are given, where that differs.
const (
	Provider      Kind = "provider"       // the provider's configuration block
	Resource      Kind = "resource"       // the type's block
	Data          Kind = "data"           // the type's block
	Ephemeral     Kind = "ephemeral"      // the type's block
	Call          Kind = "call"           // {args: tuple, each of its parameter's type}; {result}
	Output        Kind = "output"         // {value, description: string, sensitive: bool}
	Env           Kind = "env"            // {name: string, default: string or null}; {value: string}
	SecretEnv     Kind = "secret_env"     // {name: string}; {value: string}
	RemoteOutputs Kind = "remote_outputs" // {path: string}; {outputs: object}
	// Assertion is no $kind. It stands for the constraints on a field that reads nodes, whether or not a node reads it.
	Assertion Kind = "assertion" // {}
	// Value is no $kind either. It only computes, so that many readers share one list of dependencies and one result.
	Value Kind = "value" // {value}
)

// Node is what is known of a declaration without the values of other nodes. It is immutable.
type Node struct {
	Addr addr.Addr
	Kind Kind
	Pos  fault.Position

	// Type is the provider's name for the type or function.
	Type string
	// Source is the provider's import path after pravo.dev/providers/, such as hashicorp/random.
	Source string
	// Instance is the provider node that this one was selected from.
	Instance addr.Addr
	// Path is a provider node's $path.
	Path string

	// Deps is every node this one depends on, sorted: those it reads, those in $depends_on,
	// those that a guard or loop around it reads, and its Instance. A group may stand for many; see [NewGroup].
	Deps []addr.Addr
	// Reads is the part of Deps whose values Eval needs, sorted.
	Reads []addr.Addr
	// Attributes describes the top-level attributes and blocks that the source sets, sorted by name.
	Attributes []Attribute
	// Awaits is the part of Deps whose pending changes put off reading a data source or opening an ephemeral.
	// A Value among them stands for what it gathers, and a Provider for all that it depends on.
	// It counts only in the dialect OpenTofu: in CUE, all of Deps do that.
	Awaits []addr.Addr
	// Whole is set on a Value that depends on every resource beneath that address.
	// The records of its dependents hold this one address in place of all those.
	Whole addr.Addr
	// DeletionsOf is set on a Value that stands, in Awaits, for the deletions of a resource in any instance of
	// its module. It is the resource's address without keys.
	DeletionsOf addr.Addr
	// Checks is set on an Assertion that is a postcondition. What depends on that node waits for the assertion.
	Checks addr.Addr
	// Warns makes the failure of an Assertion or data source a warning.
	Warns bool
	// Impure says that the node's configuration depends on the Occasion, so that every plan evaluates it.
	Impure bool

	// From is the address the object had before: the node's $from, or its place beneath a group's.
	From      addr.Addr
	Lifecycle Lifecycle
	// Reordered says that the node is in a list made from a struct whose order is not that of its source.
	// Earlier releases followed the source, so they may have recorded its object under another index.
	Reordered bool

	// Fingerprint digests the source that determines the node. Nodes with equal fingerprints
	// evaluate alike on equal inputs. Layout, comments and unrelated edits leave it alone.
	// It may cover a secret, so it is neither stored nor shown without being keyed.
	Fingerprint string
	// Files lists the source files that the fingerprint draws on, by their paths in the snapshot, sorted.
	Files []string

	// Recipe is how the front end that made the node evaluates it.
	Recipe Recipe
}

// Recipe is what a front end keeps of a node in order to evaluate it. Only that front end looks inside.
type Recipe interface {
	// Language names the front end, such as "cue".
	Language() string
}

// Attribute says where a top-level attribute gets its value.
type Attribute struct {
	Name string
	// Pos is where the value is written: through plain references to the literal, where there is one.
	Pos   fault.Position
	Reads []Reference
	// Operands and Templates are for the review of a value that may be unknown or secret. A language that can tell
	// gives the known values that go into it, and the paths of the templates that it renders.
	Operands  []Operand
	Templates []string
}

// Reference is a read of one top-level attribute of a node, or of the whole node if Attribute is empty.
type Reference struct {
	Addr      addr.Addr
	Attribute string
}

// Lifecycle is a resource's $lifecycle.
type Lifecycle struct {
	CreateBeforeDestroy bool
	// PreventDestroy is nil when the source does not say, which is not the same as false.
	PreventDestroy *bool
	// IgnoreChanges holds paths within the resource, spelt like addresses: tags, tags."a-b", rule[0].port.
	IgnoreChanges []addr.Addr
	IgnoreAll     bool
	// Refresh is a valid refresh age, or empty.
	Refresh string
	// Keep makes a plan forget the object where it would otherwise delete it.
	Keep bool
	// ReplaceTriggeredBy lists the changes that replace the resource. What they name is upstream of it.
	ReplaceTriggeredBy []Trigger
}

// Trigger names the planned changes of other resources.
type Trigger struct {
	// Addr is one instance, or covers several.
	Addr addr.Addr
	// Path narrows it to a change of one value, and is spelt as in IgnoreChanges.
	Path addr.Addr
}

// Config is a node evaluated against the values of the nodes it reads.
type Config struct {
	// Value has every attribute of its block: null where unset, and unknown where anything it
	// reads is unknown. The marks of what an attribute reads are on it.
	Value cty.Value
	// Import is the resource's $import.
	Import string
	// ImportIdentity, unless it is cty.NilVal, names the object to import in place of Import.
	ImportIdentity cty.Value
	// ImportUnknown says that the resource is to be imported, by an id or identity that is not known yet.
	ImportUnknown bool
	// Diagnostics is not empty when the node does not evaluate on these inputs, and Value is then unusable.
	Diagnostics []fault.Diagnostic
}

// Shape is a guard, loop or label that reads other nodes and may yield nodes.
type Shape struct {
	Pos   fault.Position
	Reads []Reference
	// Under covers every address that it could yield.
	Under addr.Addr
	// Open is not empty when Input.Given lacks something it reads, or has it unknown or secret,
	// so that its nodes are missing from the graph. It is the error to report if that stays so.
	Open []fault.Diagnostic
	// StandIn, if set, is a node on which all depend that would depend on the missing ones.
	StandIn addr.Addr
}

// Settings is the root's $settings.
type Settings struct {
	Refresh   string
	StatePath string
}
