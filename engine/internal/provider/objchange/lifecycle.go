package objchange

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// IgnoreChanges returns the configuration to plan with: config, holding the prior value at each of
// the paths, or everywhere if all is set. An ignored map key is there exactly if it was before.
// What only the provider can set stays unset, and a write-only attribute, which has no prior value,
// stays as configured.
func IgnoreChanges(block *schema.Block, prior, config cty.Value, paths []addr.Addr, all bool) cty.Value {
	if !present(prior) || !present(config) || len(paths) == 0 && !all {
		return config
	}
	before := mapAttributes(block, prior, func(a *schema.Attribute, v cty.Value) cty.Value {
		if a.Computed && !a.Optional {
			return cty.NullVal(a.ImpliedType())
		}
		return v
	})
	var ignored []cty.Path
	for _, path := range paths {
		ignored = append(ignored, ctyPath(path))
	}
	if all {
		for name, configured := range config.AsValueMap() {
			// The legacy SDK calls every id optional, yet refuses one that is set.
			if name != "id" || !configured.IsNull() {
				ignored = append(ignored, cty.GetAttrPath(name))
			}
		}
	}
	for _, path := range ignored {
		if _, writeOnly := cutAt(block, path, isWriteOnly); !writeOnly {
			config = restore(before, config, path)
		}
	}
	return config
}

// KeepIgnored returns a planned value with the prior one at each of the paths, or everywhere if all is set.
// The legacy SDK needs this besides IgnoreChanges, because it may rewrite what it is given:
// sent the recorded hash of user_data, it plans the hash of that hash.
func KeepIgnored(prior, planned cty.Value, paths []addr.Addr, all bool) cty.Value {
	if !present(prior) {
		return planned
	}
	if all {
		return prior
	}
	for _, path := range paths {
		planned = restore(prior, planned, ctyPath(path))
	}
	return planned
}

// WithoutIgnored returns a configuration with nothing at each of the paths. Marks on the way are kept.
func WithoutIgnored(config cty.Value, paths []addr.Addr) cty.Value {
	for _, path := range paths {
		config = without(config, ctyPath(path))
	}
	return config
}

func without(marked cty.Value, path cty.Path) cty.Value {
	if len(path) == 0 {
		return cty.NullVal(marked.Type())
	}
	v, marks := marked.Unmark()
	key := stepKey(path[0])
	inner, found := element(v, key)
	if !found || !v.IsKnown() {
		return marked
	}
	if !isKeyed(v.Type()) {
		elements := v.AsValueSlice()
		index, _ := key.AsBigFloat().Int64()
		elements[index] = without(inner, path[1:])
		return sequenceLike(v, elements).WithMarks(marks)
	}
	elements := v.AsValueMap()
	elements[key.AsString()] = without(inner, path[1:])
	if v.Type().IsMapType() && len(path) == 1 {
		delete(elements, key.AsString())
	}
	return keyedLike(v, elements).WithMarks(marks)
}

// DiffersAt reports whether the value at a path changes, or is unknown afterwards.
func DiffersAt(before, after cty.Value, path addr.Addr) bool {
	planned := valueAt(after, ctyPath(path))
	return !planned.IsWhollyKnown() || !same(valueAt(before, ctyPath(path)), planned)
}

func isWriteOnly(a *schema.Attribute) bool { return a.WriteOnly }

func ctyPath(a addr.Addr) cty.Path {
	var path cty.Path
	for _, step := range a.Steps() {
		if step.IsIndex {
			path = path.IndexInt(step.Index)
		} else {
			path = path.GetAttr(step.Label)
		}
	}
	return path
}

// restore returns config with prior's value at path. A path that config does not have changes nothing.
func restore(prior, config cty.Value, path cty.Path) cty.Value {
	if len(path) == 0 {
		return prior
	}
	key := stepKey(path[0])
	if config.IsKnown() && config.Type().IsMapType() && len(path) == 1 && key.Type() == cty.String {
		return restoreKey(prior, config, key)
	}
	before, inPrior := element(prior, key)
	configured, inConfig := element(config, key)
	if !inPrior || !inConfig {
		return config
	}
	restored := restore(before, configured, path[1:])
	if isKeyed(config.Type()) {
		elements := config.AsValueMap()
		elements[key.AsString()] = restored
		return keyedLike(config, elements)
	}
	elements := config.AsValueSlice()
	index, _ := key.AsBigFloat().Int64()
	elements[index] = restored
	return sequenceLike(config, elements)
}

func restoreKey(prior, config, key cty.Value) cty.Value {
	elements := map[string]cty.Value{}
	if !config.IsNull() {
		maps.Copy(elements, config.AsValueMap())
	}
	if before, ok := element(prior, key); ok {
		elements[key.AsString()] = before
	} else {
		delete(elements, key.AsString())
	}
	if len(elements) == 0 && (config.IsNull() || prior.IsNull() && config.LengthInt() > 0) {
		return cty.NullVal(config.Type())
	}
	return keyedLike(config, elements)
}

// ReplacePaths returns those of a provider's requires_replace paths that do force a replacement,
// sorted and without repeats: the ones that change, are unknown or are write-only. A create has none.
func ReplacePaths(block *schema.Block, prior, planned cty.Value, paths []cty.Path) []cty.Path {
	if prior.IsNull() {
		return nil
	}
	kept := map[string]cty.Path{}
	for _, path := range paths {
		after := valueAt(planned, path)
		_, writeOnly := cutAt(block, path, isWriteOnly)
		if writeOnly || !after.IsWhollyKnown() || !same(valueAt(prior, path), after) {
			kept[PathString(path)] = slices.Clone(path)
		}
	}
	var sorted []cty.Path
	for _, name := range sortedKeys(kept) {
		sorted = append(sorted, kept[name])
	}
	return sorted
}
