package objchange

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// PathString spells a path like an address, as in rule[0].ports."a-b".
// It ends where the path enters a set, because the key of a set's element is its value.
func PathString(path cty.Path) string {
	var a addr.Addr
	for _, step := range path {
		switch key := stepKey(step); {
		case !present(key):
			return string(a)
		case key.Type() == cty.String:
			a = a.Field(key.AsString())
		case key.Type() == cty.Number:
			index, _ := key.AsBigFloat().Int64()
			a = a.Index(int(index))
		default:
			return string(a)
		}
	}
	return string(a)
}

// stepKey treats attributes and map keys alike, as providers do.
func stepKey(step cty.PathStep) cty.Value {
	if step, ok := step.(cty.GetAttrStep); ok {
		return cty.StringVal(step.Name)
	}
	key, _ := step.(cty.IndexStep).Key.Unmark()
	return key
}

// cutAt returns the path up to and including its first attribute that matches, and whether there is one.
func cutAt(block *schema.Block, path cty.Path, match func(*schema.Attribute) bool) (cty.Path, bool) {
	for i := 0; i < len(path); i++ {
		key := stepKey(path[i])
		if !present(key) || key.Type() != cty.String {
			break
		}
		if a := block.Attributes[key.AsString()]; a != nil && match(a) {
			return path[:i+1], true
		}
		nested := nestedAt(block, key.AsString())
		if nested == nil {
			break
		}
		block = nested.Block
		if !isSingle(nested) {
			i++
		}
	}
	return path, false
}

// valueAt follows a path as far as it leads into v: it stops at a set or an unknown, and gives null for what is absent.
func valueAt(v cty.Value, path cty.Path) cty.Value {
	for _, step := range path {
		if !present(v) || v.Type().IsSetType() {
			break
		}
		v = counterpart(v, stepKey(step))
	}
	return v
}
