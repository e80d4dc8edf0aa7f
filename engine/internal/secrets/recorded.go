package secrets

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Verbatim returns the longer secrets in the values, as they are written. It is for searching
// text that may have nothing to do with them, where a short one would be found by chance.
func Verbatim(vs ...cty.Value) Set {
	const shortest = 8
	var found []string
	for _, v := range vs {
		if v != cty.NilVal {
			found = collect(found, v, false)
		}
	}
	found = slices.DeleteFunc(found, func(secret string) bool { return len(secret) < shortest })
	return sorted(found)
}

// FoundIn reports whether text holds one of the secrets.
func (s Set) FoundIn(text string) bool {
	return slices.ContainsFunc(s, func(form string) bool { return index(text, form) >= 0 })
}
