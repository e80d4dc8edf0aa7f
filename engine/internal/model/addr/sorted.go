package addr

import "slices"

// Union joins sorted lists. It only copies the longest, and returns that itself if the others add nothing.
// The caller must not change the result.
func Union(lists ...[]Addr) []Addr {
	var longest, rest []Addr
	for _, list := range lists {
		if len(list) > len(longest) {
			longest, list = list, longest
		}
		rest = append(rest, list...)
	}
	var out []Addr
	left := longest
	for _, a := range Sorted(rest) {
		at, present := slices.BinarySearch(left, a)
		if present {
			continue
		}
		if out == nil {
			out = make([]Addr, 0, len(longest)+len(rest))
		}
		out = append(append(out, left[:at]...), a)
		left = left[at:]
	}
	if out == nil {
		return slices.Clip(longest)
	}
	return slices.Clip(append(out, left...))
}

// Without returns the members of one sorted list that another lacks.
func Without(list, other []Addr) []Addr {
	var out []Addr
	for _, a := range list {
		for len(other) > 0 && other[0] != a && other[0] < a {
			other = other[1:]
		}
		if len(other) > 0 && other[0] == a {
			other = other[1:]
		} else {
			out = append(out, a)
		}
	}
	return out
}
