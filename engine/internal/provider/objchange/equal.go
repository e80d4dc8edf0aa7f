package objchange

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Equivalent reports whether a and b are equal but for null against an empty collection or string,
// which providers exchange freely.
func Equivalent(a, b cty.Value) bool { return equal(a, b, true) }

// same is equality in which all unknowns are alike, as are all nulls.
func same(a, b cty.Value) bool { return equal(a, b, false) }

func equal(a, b cty.Value, emptyIsNull bool) bool {
	switch {
	case !a.IsKnown() || !b.IsKnown():
		return a.IsKnown() == b.IsKnown()
	case a.IsNull() || b.IsNull():
		return a.IsNull() == b.IsNull() || emptyIsNull && isEmpty(a) && isEmpty(b)
	case a.RawEquals(b):
		return true
	case !sameShape(a.Type(), b.Type()) || !a.CanIterateElements() || a.LengthInt() != b.LengthInt():
		return false
	case a.Type().IsSetType():
		unused := b.AsValueSlice()
		for _, x := range a.AsValueSlice() {
			if _, ok := take(&unused, func(y cty.Value) bool { return equal(x, y, emptyIsNull) }); !ok {
				return false
			}
		}
		return true
	}
	for key, x := range a.Elements() {
		if y, ok := element(b, key); !ok || !equal(x, y, emptyIsNull) {
			return false
		}
	}
	return true
}

// isEmpty is false for an object of a block, even one without attributes: that it is there means something.
func isEmpty(v cty.Value) bool {
	t := v.Type()
	return v.IsNull() ||
		t == cty.String && v.AsString() == "" ||
		(t.IsCollectionType() || t.IsTupleType()) && v.LengthInt() == 0
}

// sameShape reports whether values of two types can be compared part by part.
func sameShape(a, b cty.Type) bool {
	return isKeyed(a) && isKeyed(b) || isOrdered(a) && isOrdered(b) || a.IsSetType() && b.IsSetType() || a.Equals(b)
}

// take removes and returns the first of the candidates that matches.
func take(candidates *[]cty.Value, match func(cty.Value) bool) (cty.Value, bool) {
	i := slices.IndexFunc(*candidates, match)
	if i < 0 {
		return cty.NilVal, false
	}
	found := (*candidates)[i]
	*candidates = slices.Delete(*candidates, i, i+1)
	return found, true
}
