package objchange

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

// CheckCompatible checks that actual, a later plan or the result of an apply, keeps the promises of
// planned: every known value is the same, and every unknown one is within its type and refinements.
func CheckCompatible(block *schema.Block, planned, actual cty.Value) []Problem {
	c := &checker{root: block}
	c.compare(planned, actual, nil)
	return c.problems
}

func (c *checker) compare(planned, actual cty.Value, path cty.Path) {
	switch {
	case !planned.IsKnown():
		if !admits(planned, actual) {
			c.report(path, "is outside what the plan said it could be")
		}
	case !actual.IsKnown():
		c.report(path, "was known in the plan, but is now unknown")
	case planned.IsNull() && actual.IsNull():
	case planned.IsNull():
		c.report(path, "was null in the plan, but now has a value")
	case actual.IsNull():
		c.report(path, "had a value in the plan, but is now null")
	case !sameShape(planned.Type(), actual.Type()):
		c.report(path, "has another type than in the plan")
	case planned.Type().IsSetType():
		if !setsCorrespond(planned, actual) {
			c.report(path, "has other elements than in the plan")
		}
	case planned.CanIterateElements():
		c.compareElements(planned, actual, path)
	case !planned.RawEquals(actual):
		c.report(path, "has another value than in the plan")
	}
}

func admits(unknown, actual cty.Value) bool {
	switch {
	case unknown.Type() == cty.DynamicPseudoType, !actual.IsKnown():
		return true
	case actual.IsNull():
		return !unknown.Range().DefinitelyNotNull()
	case unknown.Type().HasDynamicTypes():
		return sameShape(unknown.Type(), actual.Type())
	}
	return !unknown.Range().Includes(actual).RawEquals(cty.False)
}

func (c *checker) compareElements(planned, actual cty.Value, path cty.Path) {
	if planned.LengthInt() != actual.LengthInt() {
		c.report(path, "has another number of elements than in the plan")
		return
	}
	for key, promised := range planned.Elements() {
		found, ok := element(actual, key)
		switch {
		case !ok:
			c.report(path, "has other keys than in the plan")
		case planned.Type().IsObjectType():
			c.compare(promised, found, path.GetAttr(key.AsString()))
		default:
			c.compare(promised, found, path.Index(key))
		}
	}
}

// setsCorrespond reports whether every planned element became an actual one, and every actual one comes
// from a planned one. The set may shrink, because unknown elements can turn out to be equal.
func setsCorrespond(planned, actual cty.Value) bool {
	if planned.IsWhollyKnown() {
		return same(planned, actual)
	}
	promised := planned.AsValueSlice()
	found := actual.AsValueSlice()
	explained := make([]bool, len(found))
	for _, p := range promised {
		kept := false
		for i, a := range found {
			if len(CheckCompatible(&schema.Block{}, p, a)) == 0 {
				kept = true
				explained[i] = true
			}
		}
		if !kept {
			return false
		}
	}
	return len(found) <= len(promised) && !slices.Contains(explained, false)
}
