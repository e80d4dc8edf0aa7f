package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// lineWidth is how much of a long text a listing shows.
const lineWidth = 72

// Count writes a number with its noun, in the plural unless it is one.
func Count(n int, noun string) string {
	return fmt.Sprint(n, " ", noun, pick(n == 1, "", "s"))
}

// pick returns a if first is set, and else b.
func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// clip cuts text to at most limit characters, and says how many it left out.
func clip(text string, limit int) string {
	extra := utf8.RuneCountInString(text) - limit
	if extra <= 0 {
		return text
	}
	return fmt.Sprintf("%s... (%s cut)", string([]rune(text)[:limit]), Count(extra, "character"))
}

// some lists the first few names and counts the rest.
func some(names []string, shown int) string {
	if len(names) <= shown+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Time writes a moment as RFC 3339 in UTC.
func Time(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (s Style) age(t time.Time) string {
	switch age := max(s.Now.Sub(t), 0); {
	case age < time.Minute:
		return fmt.Sprintf("%ds", age/time.Second)
	case age < time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh", age/time.Hour)
	default:
		return fmt.Sprintf("%dd", age/(24*time.Hour))
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func bullets(lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = "- " + line
	}
	return out
}
