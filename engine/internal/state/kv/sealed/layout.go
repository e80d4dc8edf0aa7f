package sealed

import (
	"slices"
	"strings"
)

// Layout says which part of a key may be stored as it is. By default that is all up to its first slash.
type Layout struct {
	// Header is the key of the entry that every store has. Its value is a JSON object.
	Header string
	// Ordered lists the prefixes whose keys stay whole. Only these can be scanned without reading their whole group.
	Ordered []string
	// Nested lists the prefixes whose keys stay readable up to their second slash.
	Nested []string
}

func (l Layout) isOrdered(key string) bool {
	return slices.ContainsFunc(l.Ordered, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// visible returns the start of a key, or of a prefix, that is stored as it is.
func (l Layout) visible(key string) string {
	end := strings.IndexByte(key, '/') + 1
	if end == 0 || l.isOrdered(key) {
		return key
	}
	if !slices.Contains(l.Nested, key[:end]) {
		return key[:end]
	}
	more := strings.IndexByte(key[end:], '/') + 1
	if more == 0 {
		return key
	}
	return key[:end+more]
}
