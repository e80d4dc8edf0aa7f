package review

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// few is how many things of a kind are named before the rest are counted.
const few = 3

// pick returns a if first is set, and else b.
func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// count writes a number with its noun, in the plural unless it is one.
func count(n int, noun string) string { return fmt.Sprint(n, " ", noun, pick(n == 1, "", "s")) }

// some lists the first few names and counts the rest.
func some(names []string) string {
	if len(names) <= few+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

// label spells a field's name.
func label(name string) string {
	for i, r := range name {
		letter := r == '$' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		inner := r == '_' || '0' <= r && r <= '9'
		if !letter && (i == 0 || !inner) {
			return strconv.Quote(name)
		}
	}
	return pick(name == "", `""`, name)
}

// labels returns the function that pads a label, so that the values of these fields line up.
func labels(siblings []string) func(name string) string {
	const widest = 48
	width := 0
	for _, sibling := range siblings {
		width = max(width, len(label(sibling)))
	}
	return func(name string) string { return fmt.Sprintf("%-*s ", min(width, widest)+1, label(name)+":") }
}

func fieldPath(path, name string) string { return string(addr.Addr(path).Field(name)) }

func indexPath(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

func plain(s string) Text { return Text{{Text: s}} }

// String returns the text without its marks.
func (t Text) String() string {
	if len(t) == 1 {
		return t[0].Text
	}
	var out strings.Builder
	for _, span := range t {
		out.WriteString(span.Text)
	}
	return out.String()
}

// String returns the row without its glyph and its indentation.
func (r Row) String() string {
	line := r.Label + r.Old.String() + pick(r.Old != nil && r.New != nil, " -> ", "") + r.New.String()
	return line + pick(r.Remark == "", "", " # "+r.Remark)
}

// IsEdit reports whether the row says something that the plan changes, and not only where that is.
func (r Row) IsEdit() bool {
	switch r.Role {
	case Close:
		return false
	case Open:
		return r.Glyph == Added || r.Glyph == Removed
	default:
		return r.Glyph != Kept || r.Role == Expression
	}
}

// groupBy gathers the items that share a key, in order of first appearance.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		at, seen := index[k]
		if !seen {
			at = len(groups)
			index[k] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}
