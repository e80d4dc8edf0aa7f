package values

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

type mark string

const (
	// Sensitive marks a secret: it may be stored, and is never shown.
	Sensitive mark = "sensitive"
	// Ephemeral marks a value that may not be stored. It is always a secret too.
	Ephemeral mark = "ephemeral"
)

// Path leads into a value by attribute names, map keys and decimal indexes.
// It never enters a set, whose elements have no names.
type Path []string

// pathOf converts a cty path that does not enter a set.
func pathOf(path cty.Path) Path {
	out := make(Path, 0, len(path))
	for _, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			out = append(out, step.Name)
		case cty.IndexStep:
			key, _ := step.Key.Unmark()
			switch {
			case !key.IsKnown() || key.IsNull():
				return out
			case key.Type() == cty.String:
				out = append(out, key.AsString())
			case key.Type() == cty.Number:
				out = append(out, key.AsBigFloat().Text('f', 0))
			default:
				return out
			}
		}
	}
	return out
}

// Split removes every mark from v, and returns the sorted paths that were secret.
func Split(v cty.Value) (cty.Value, []Path) {
	if !Marked(v) {
		return v, nil
	}
	plain, marked := v.UnmarkDeepWithPaths()
	paths := make([]Path, len(marked))
	for i, at := range marked {
		paths[i] = pathOf(at.Path)
	}
	slices.SortFunc(paths, slices.Compare)
	return plain, slices.CompactFunc(paths, slices.Equal)
}

// MarkSensitive marks the parts of v that the paths lead to. A path that meets
// a set or an unknown value marks that; one that leads nowhere marks nothing.
func MarkSensitive(v cty.Value, paths []Path) cty.Value {
	if len(paths) == 0 || v.IsMarked() {
		return v
	}
	below := map[string][]Path{}
	for _, path := range paths {
		if len(path) == 0 {
			return v.Mark(Sensitive)
		}
		below[path[0]] = append(below[path[0]], path[1:])
	}
	if v.IsNull() {
		return v
	}
	if !v.IsKnown() || v.Type().IsSetType() || !v.CanIterateElements() {
		return v.Mark(Sensitive)
	}
	return MapElements(v, func(key string, element cty.Value) cty.Value { return MarkSensitive(element, below[key]) })
}

// MapElements rebuilds a known, unmarked collection or object from what change
// returns for each element, which must keep its type.
func MapElements(v cty.Value, change func(key string, element cty.Value) cty.Value) cty.Value {
	if v.LengthInt() == 0 {
		return v
	}
	t := v.Type()
	if t.IsObjectType() || t.IsMapType() {
		elements := v.AsValueMap()
		for key, element := range elements {
			elements[key] = change(key, element)
		}
		if t.IsMapType() {
			return cty.MapVal(elements)
		}
		return cty.ObjectVal(elements)
	}
	elements := v.AsValueSlice()
	for i, element := range elements {
		elements[i] = change(strconv.Itoa(i), element)
	}
	switch {
	case t.IsListType():
		return cty.ListVal(elements)
	case t.IsSetType():
		return cty.SetVal(elements)
	default:
		return cty.TupleVal(elements)
	}
}

// Plain returns v without marks.
func Plain(v cty.Value) cty.Value {
	if Marked(v) {
		v, _ = v.UnmarkDeep()
	}
	return v
}

// Marked reports whether any part of v has a mark. It is ContainsMarked without
// the sorting and the paths, which cost more than the rest of planning a resource.
func Marked(v cty.Value) bool {
	switch t := v.Type(); {
	case v.IsMarked():
		return true
	case t.IsPrimitiveType() || !v.IsKnown() || v.IsNull():
		return false
	case !t.IsObjectType():
		return v.ContainsMarked()
	}
	for name := range v.Type().AttributeTypes() {
		if Marked(v.GetAttr(name)) {
			return true
		}
	}
	return false
}
