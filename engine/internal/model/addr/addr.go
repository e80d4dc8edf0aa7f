package addr

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Addr is a path in canonical spelling, so equal paths are equal strings.
// The empty Addr is the root: it covers everything and Parse never returns it.
type Addr string

// Field returns the address of a's regular field with that label.
func (a Addr) Field(label string) Addr {
	if !isBare(label) {
		label = quote(label)
	}
	if a == "" {
		return Addr(label)
	}
	return a + "." + Addr(label)
}

// Index returns the address of a's list element i.
func (a Addr) Index(i int) Addr {
	return a + "[" + Addr(strconv.Itoa(i)) + "]"
}

// Append returns the address that a path leads to from a.
func (a Addr) Append(path ...Step) Addr {
	for _, step := range path {
		if step.IsIndex {
			a = a.Index(step.Index)
		} else {
			a = a.Field(step.Label)
		}
	}
	return a
}

// Covers reports whether b is a or lies beneath it.
func (a Addr) Covers(b Addr) bool {
	if a == "" || a == b {
		return true
	}
	return strings.HasPrefix(string(b), string(a)) && (b[len(a)] == '.' || b[len(a)] == '[')
}

// Ancestors yields the addresses that cover a, the outermost first, without the root and a itself.
func (a Addr) Ancestors() iter.Seq[Addr] {
	return func(yield func(Addr) bool) {
		quoted := false
		for i := 0; i < len(a); i++ {
			switch c := a[i]; {
			case c == '\\':
				i++
			case c == '"':
				quoted = !quoted
			case !quoted && (c == '.' || c == '[') && !yield(a[:i]):
				return
			}
		}
	}
}

// Overlaps reports whether either address covers the other.
func (a Addr) Overlaps(b Addr) bool { return a.Covers(b) || b.Covers(a) }

// Rebase moves a, which from must cover, to the same place beneath to.
func (a Addr) Rebase(from, to Addr) Addr { return to + a[len(from):] }

// AnyCovers reports whether one of the roots covers a.
func AnyCovers(roots []Addr, a Addr) bool {
	return slices.ContainsFunc(roots, func(root Addr) bool { return root.Covers(a) })
}

// Strings converts addresses for a result or a message.
func Strings(addrs []Addr) []string {
	out := make([]string, len(addrs))
	for i, a := range addrs {
		out[i] = string(a)
	}
	return out
}

// Join lists addresses for a message, and counts those beyond the first twenty.
func Join(addrs []Addr) string {
	const most = 20
	if len(addrs) <= most {
		return strings.Join(Strings(addrs), ", ")
	}
	return Join(addrs[:most]) + " and " + strconv.Itoa(len(addrs)-most) + " more"
}

// Sorted sorts addrs in place and drops repeats.
func Sorted(addrs []Addr) []Addr {
	slices.Sort(addrs)
	return slices.Compact(addrs)
}
