package handover

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
)

// echoes finds what repeats a secret, as an apply of plangate would have. Take a pet whose prefix is a password:
// OpenTofu shows its id, and a file named after that. Here both are secret from the import on.
type echoes struct {
	// byBlock holds the secrets of each block's objects, and all those of every block.
	byBlock map[addr.Addr]*secrets.Index
	all     secrets.Index
}

// inFlowOrder puts each object after those that it depends on. Its dependencies include all of theirs.
func inFlowOrder(objects []tfstate.Object) []tfstate.Object {
	return slices.SortedStableFunc(slices.Values(objects), func(a, b tfstate.Object) int {
		return cmp.Compare(len(a.Dependencies), len(b.Dependencies))
	})
}

// sourcesOf returns the secrets that may have flowed into an object.
// Any others may be in it by chance: a bucket's name is no secret because a sensitive parameter stores it.
func (e *echoes) sourcesOf(object tfstate.Object) (sources []*secrets.Index) {
	if object.Address.Mode == report.Data && len(e.byBlock) > 0 {
		return []*secrets.Index{&e.all} // A state file lists no dependencies for it.
	}
	for _, block := range object.Dependencies {
		if index := e.byBlock[block]; index != nil {
			sources = append(sources, index)
		}
	}
	return sources
}

// mark adds the echoes to the marks of an object's value, and remembers its secrets.
func (e *echoes) mark(object tfstate.Object, block *schema.Block, v cty.Value) cty.Value {
	if v.IsMarked() {
		return v
	}
	var received secrets.Set
	for _, source := range e.sourcesOf(object) {
		received = received.And(source.Find(v, secrets.Lenient))
	}
	v = markEchoes(v, received, func(name string) bool {
		attribute := block.Attributes[name]
		return name != "id" && (attribute == nil || attribute.Optional || attribute.Required)
	})
	v = markEchoes(v, secrets.Set(nil).With(v), func(name string) bool {
		attribute := block.Attributes[name]
		return attribute == nil || attribute.Computed
	})
	if values.Marked(v) {
		own := object.Address.Resource().WithoutKeys()
		if e.byBlock[own] == nil {
			e.byBlock[own] = new(secrets.Index)
		}
		e.byBlock[own].Add(v)
		e.all.Add(v)
	}
	return v
}

func markEchoes(object cty.Value, hidden secrets.Set, mayEcho func(attribute string) bool) cty.Value {
	if len(hidden) == 0 {
		return object
	}
	return values.MapElements(object, func(name string, v cty.Value) cty.Value {
		if !mayEcho(name) {
			return v
		}
		return hidden.MarkEchoes(v)
	})
}
