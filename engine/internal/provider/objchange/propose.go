package objchange

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

// ProposedNew returns the state to propose to a provider: the configuration, except that an unset
// computed attribute keeps its prior value. Nested objects meet their prior ones by index or key;
// in a set, an object meets the first unused prior one that it could have led to.
func ProposedNew(block *schema.Block, prior, config cty.Value) cty.Value {
	if !present(config) || !present(prior) || config.LengthInt() == 0 {
		return config
	}
	attrs := config.AsValueMap()
	for name, configured := range attrs {
		before := prior.GetAttr(name)
		if a := block.Attributes[name]; a != nil && configured.IsNull() {
			if keepsPrior(a, before) {
				attrs[name] = before
			}
		} else if nested := nestedAt(block, name); nested != nil {
			attrs[name] = proposeNested(nested, before, configured)
		}
	}
	return cty.ObjectVal(attrs)
}

// keepsPrior reports whether an unset attribute's prior value may be the provider's own. A nested
// one that holds something only a user can set was configured before, and has now been removed.
func keepsPrior(a *schema.Attribute, prior cty.Value) bool {
	if !a.Computed || !a.Optional || a.Nested == nil {
		return a.Computed
	}
	configured := false
	mapObjects(a.Nested, prior, func(_, object cty.Value) cty.Value {
		return mapAttributes(a.Nested.Block, object, func(inner *schema.Attribute, v cty.Value) cty.Value {
			configured = configured || !inner.Computed && !v.IsNull()
			return v
		})
	})
	return !configured
}

func proposeNested(n *schema.Nested, prior, config cty.Value) cty.Value {
	if !present(prior) {
		return config
	}
	var unused []cty.Value
	if n.Nesting == schema.Set {
		unused = prior.AsValueSlice()
	}
	return mapObjects(n, config, func(key, object cty.Value) cty.Value {
		switch {
		case isSingle(n):
			return ProposedNew(n.Block, prior, object)
		case n.Nesting != schema.Set:
			return ProposedNew(n.Block, counterpart(prior, key), object)
		}
		leadsTo := func(candidate cty.Value) bool { return same(ProposedNew(n.Block, candidate, object), candidate) }
		if match, ok := take(&unused, leadsTo); ok {
			return match
		}
		return object
	})
}

// UnknownComputed returns the configuration with every unset computed attribute unknown:
// all that can be said of a data source or ephemeral resource that cannot be read yet.
func UnknownComputed(block *schema.Block, config cty.Value) cty.Value {
	return mapAttributes(block, config, func(a *schema.Attribute, v cty.Value) cty.Value {
		if a.Computed && v.IsNull() {
			return cty.UnknownVal(a.ImpliedType())
		}
		return v
	})
}

// Normalize gives every null block in v the value of an absent one. Providers on the
// legacy type system confuse the two, and any provider may after a read or an import.
func Normalize(block *schema.Block, v cty.Value) cty.Value {
	if !present(v) || len(block.Blocks) == 0 {
		return v
	}
	attrs := v.AsValueMap()
	for name, nested := range block.Blocks {
		if attrs[name].IsNull() {
			attrs[name] = nested.AbsentBlock()
			continue
		}
		attrs[name] = mapObjects(nested, attrs[name], func(_, object cty.Value) cty.Value {
			return Normalize(nested.Block, object)
		})
	}
	return cty.ObjectVal(attrs)
}
