package source

import (
	"encoding/hex"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// proposedAt returns the proposed file at a resolved location. It is nil for one that is removed.
func (t *Tree) proposedAt(location string) (*Entry, bool) {
	for name, entry := range t.overlay {
		if t.onDisk(name) == location {
			return entry, true
		}
	}
	return nil, false
}

// answerProposed answers a lookup as the disk will, once a proposed file is written or removed.
func answerProposed(lookup snapshot.Lookup, proposed *Entry) found {
	result := found{Answer: snapshot.Answer{Lookup: lookup}}
	newSum, isChecksum := checksums[lookup.Pattern]
	switch {
	case lookup.Kind == snapshot.Listing:
	case proposed == nil || lookup.Kind == snapshot.Sources:
		result.Missing = true
	case lookup.Kind == snapshot.Checksum && isChecksum:
		sum := newSum()
		sum.Write(proposed.Data)
		result.Hash = hex.EncodeToString(sum.Sum(nil))
	case lookup.Kind == snapshot.Content:
		result.Hash = proposed.Hash
		result.content = proposed.Data
	}
	return result
}

// withProposed brings the listing of a directory up to date with the proposed files.
func (t *Tree) withProposed(names []string, location, pattern string) []string {
	for proposed, entry := range t.overlay {
		rel, err := filepath.Rel(location, t.onDisk(proposed))
		rel = filepath.ToSlash(rel)
		if err != nil || !fs.ValidPath(rel) || !doublestar.MatchUnvalidated(pattern, rel) {
			continue
		}
		names = slices.DeleteFunc(names, func(name string) bool { return name == rel })
		if entry != nil {
			names = append(names, rel)
		}
	}
	slices.Sort(names)
	return names
}
