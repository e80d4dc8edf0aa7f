package lang

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Evaluator turns the source of one root into nodes, and nodes into configurations. It is safe for concurrent use.
type Evaluator interface {
	// Load returns the graph of a specification. Whatever is wrong with it regardless
	// of the values of its nodes is an invalid_spec error that lists the diagnostics.
	Load(ctx context.Context, input Input) (*Graph, error)
	// Eval returns the configuration of each node, given the values of the nodes that it reads.
	Eval(ctx context.Context, graph *Graph, nodes []addr.Addr, valueOf func(addr.Addr) cty.Value) ([]Config, error)
}

// Package is a provider that init has generated.
type Package struct {
	Source, Version, SchemaFile, SchemaHash string
	Schema                                  func() (*schema.Provider, error)
}

// Input is all that a Graph depends on.
type Input struct {
	Source    *snapshot.Snapshot
	Providers []Package
	// System holds the values for @tag(name,var=now) and the like, or else an OpenTofu root's surroundings.
	Tags, System map[string]string
	// Settings holds what the environment and the command line say of variables, in the order given.
	Settings []snapshot.Setting
	// KeepSecrets makes a function that declares a secret public return it as it is.
	KeepSecrets bool
	// UnsetIsUnknown takes a required variable that has no value for unknown. Such a graph cannot be planned.
	UnsetIsUnknown bool
	// Given holds the values of the nodes that Shapes read.
	Given map[addr.Addr]cty.Value
}

// NeedsFiles is the error of a Load or an Eval that asked about files which its snapshot says nothing of.
// The same call can succeed on a snapshot that has the answers.
type NeedsFiles struct {
	Lookups []snapshot.Lookup
	// Late is set if the values of nodes may have gone into the paths. Finding those values can write the files,
	// as an archive_file does, so the next plan must not read them in advance.
	Late bool
}

// Error is seen only where no more files may be fetched. It names no path, since one can hold a secret.
func (*NeedsFiles) Error() string {
	return "a function reads a file whose path was not known when the plan was made, so the plan does not hold it; " +
		"plan again, now that the path is known"
}
