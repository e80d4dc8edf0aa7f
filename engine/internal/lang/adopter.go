package lang

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Adopter is a Language whose roots OpenTofu runs too, so that an estate may exist before plangate has a state.
type Adopter interface {
	// Backend returns the root's backend or cloud block, or nil. It works before init and on broken files.
	Backend(src *snapshot.Snapshot) *Backend
	// Describe tells what a plan's source says, without evaluating a node.
	Describe(input Input) *Description
}

// Description is a root's source as tofu show -json presents it.
type Description struct {
	// Variables holds the values of the root's variables, marked where they are secret.
	Variables map[string]cty.Value
	// Outputs holds the addresses of the root's outputs, null ones too.
	Outputs []addr.Addr
	// Sources maps each addr.ProviderKey to the source with its host.
	Sources map[string]string
	// Configuration returns the member of that name, ready to marshal. It has show present each
	// constant, which is marked where its place makes it a secret.
	Configuration func(show func(cty.Value) any) any
}

// Backend is a block that says where OpenTofu keeps a root's state.
type Backend struct {
	// Header is how the block starts, such as: backend "s3"
	Header string
	Pos    fault.Position
	// Path is the state file of a local backend, if the block names one.
	Path string
}

// Dialect returns the dialect of the root's graphs.
func (r *Root) Dialect() Dialect {
	if _, ok := r.Language.(Adopter); ok {
		return OpenTofu
	}
	return CUE
}

// OutputName returns the name by which people know an output: that of output.url is url in an OpenTofu root.
func (d Dialect) OutputName(a addr.Addr) string {
	if d == OpenTofu {
		return strings.TrimPrefix(string(a), "output.")
	}
	return string(a)
}

// Backend returns the root's backend, or nil if it has none or cannot be read.
func (r *Root) Backend() *Backend {
	adopter, ok := r.Language.(Adopter)
	if !ok {
		return nil
	}
	src, err := r.Read()
	if err != nil {
		return nil
	}
	return adopter.Backend(src)
}
