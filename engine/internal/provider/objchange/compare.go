package objchange

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// Differences names the top-level attributes in which two versions of an object differ. Each list is sorted.
type Differences struct {
	// Settable attributes differ in a part that a configuration can set, whether or not one does.
	Settable []string
	// Computed attributes differ only in parts that the provider alone sets.
	Computed []string
	// Ignored attributes differ only under ignore_changes.
	Ignored []string
}

// Compare sorts the differences between two known, unmarked objects. Equivalent values do not differ.
// The last two arguments are as for IgnoreChanges.
func Compare(block *schema.Block, before, after cty.Value, paths []addr.Addr, all bool) Differences {
	var found Differences
	if before.RawEquals(after) {
		return found
	}
	heeded := after
	for _, path := range paths {
		heeded = restore(before, heeded, ctyPath(path))
	}
	settableBefore := withoutComputed(block, before)
	settableAfter := withoutComputed(block, heeded)
	for _, name := range sortedKeys(before.Type().AttributeTypes()) {
		same := func(a, b cty.Value) bool { return Equivalent(a.GetAttr(name), b.GetAttr(name)) }
		switch {
		case same(before, after):
		case same(before, heeded), copiesIgnoredKeys(block, name, before, after, heeded):
			found.Ignored = append(found.Ignored, name)
		case same(settableBefore, settableAfter):
			found.Computed = append(found.Computed, name)
		case all:
			found.Ignored = append(found.Ignored, name)
		default:
			found.Settable = append(found.Settable, name)
		}
	}
	return found
}

func withoutComputed(block *schema.Block, object cty.Value) cty.Value {
	return mapAttributes(block, object, func(a *schema.Attribute, v cty.Value) cty.Value {
		if !a.Optional && !a.Required {
			return cty.NullVal(v.Type())
		}
		return v
	})
}

// copiesIgnoredKeys reports whether a computed map differs only where it repeats an ignored change of another map.
// With tags.Owner ignored, a new tags.Owner comes back in tags_all.Owner too, and that is the same change.
func copiesIgnoredKeys(block *schema.Block, name string, before, after, heeded cty.Value) bool {
	a := block.Attributes[name]
	if a == nil || !a.Computed || !a.ImpliedType().IsMapType() {
		return false
	}
	repeated := changedKeys(before.GetAttr(name), after.GetAttr(name))
	for other, t := range after.Type().AttributeTypes() {
		if other == name || !t.IsMapType() {
			continue
		}
		for _, key := range changedKeys(heeded.GetAttr(other), after.GetAttr(other)) {
			if same(entry(after.GetAttr(name), key), entry(after.GetAttr(other), key)) {
				repeated = slices.DeleteFunc(repeated, func(left string) bool { return left == key })
			}
		}
	}
	return len(repeated) == 0
}

func entry(keyed cty.Value, key string) cty.Value { return counterpart(keyed, cty.StringVal(key)) }

// changedKeys lists the keys under which two maps or objects differ. Either may be null.
func changedKeys(a, b cty.Value) []string {
	changed := map[string]bool{}
	for _, side := range []cty.Value{a, b} {
		if side.IsNull() {
			continue
		}
		for key := range side.AsValueMap() {
			if !same(entry(a, key), entry(b, key)) {
				changed[key] = true
			}
		}
	}
	return sortedKeys(changed)
}

// Rebase returns what a plan from base to planned comes to, once the object has moved from base to now.
// Where both changed one part, the plan wins. The values are unmarked, and only planned may hold unknowns.
//
//	base {a: 1, b: 1}, planned {a: 2, b: 1}, now {a: 1, b: 3}  gives  {a: 2, b: 3}
func Rebase(base, planned, now cty.Value) cty.Value {
	switch {
	case same(base, planned):
		return now
	case same(base, now), !present(planned), !present(now):
		return planned
	case isKeyed(planned.Type()) && isKeyed(now.Type()):
		return rebaseKeyed(base, planned, now)
	case !present(base) || !isOrdered(base.Type()) || !isOrdered(planned.Type()) || !isOrdered(now.Type()):
		return planned
	case planned.LengthInt() != base.LengthInt() || planned.LengthInt() != now.LengthInt():
		return planned
	}
	elements := planned.AsValueSlice()
	for i, element := range elements {
		index := cty.NumberIntVal(int64(i))
		elements[i] = Rebase(base.Index(index), element, now.Index(index))
	}
	return sequenceLike(planned, elements)
}

func rebaseKeyed(base, planned, now cty.Value) cty.Value {
	elements := map[string]cty.Value{}
	for key, element := range planned.AsValueMap() {
		elements[key] = element
	}
	for _, key := range changedKeys(planned, now) {
		elements[key] = Rebase(entry(base, key), entry(planned, key), entry(now, key))
		if elements[key].IsNull() && planned.Type().IsMapType() {
			delete(elements, key)
		}
	}
	return keyedLike(planned, elements)
}
