package snapshot

import (
	"maps"
	"slices"
)

// Draft is what a caller wants one file to become. Comparing it with the file on disk gives an Edit.
type Draft struct {
	// Path is relative to the root.
	Path string
	// Text is the whole new content, or nil to remove the file. It does not count if there are Replacements.
	Text *string
	// Base is the version that Text was made from. What others have changed since is kept.
	// If it is nil, Text replaces whatever the file holds.
	Base         *Version
	Replacements []Replacement
	// OnlyNew is set for a file that the caller may create, and may neither see nor replace.
	OnlyNew bool
}

// Version is a file as it once was.
type Version struct {
	// Hash is "" if there was no such file.
	Hash string
	// Text is nil if there was none, or if nobody has kept it.
	Text *string
}

// Replacement puts New where a file has Old, which it must have exactly once.
type Replacement struct{ Old, New string }

// DraftsOf returns the drafts that give some files their whole texts, in order of path.
func DraftsOf(files map[string]*string) []Draft {
	var drafts []Draft
	for _, path := range slices.Sorted(maps.Keys(files)) {
		drafts = append(drafts, Draft{Path: path, Text: files[path]})
	}
	return drafts
}

// Draft returns the draft that makes the edit again, on whatever the file has become.
func (e Edit) Draft() Draft {
	return Draft{Path: e.Path, Text: e.Text, Base: &Version{Hash: e.BaseHash, Text: e.BaseText}}
}

// Reverse returns the draft that takes the edit back. It reports false if the edit has not kept what it replaced.
func (e Edit) Reverse() (Draft, bool) {
	written := &Version{Text: e.Text}
	if e.Text != nil {
		written.Hash = Hash([]byte(*e.Text))
	}
	return Draft{Path: e.Path, Text: e.BaseText, Base: written}, e.BaseText != nil || e.BaseHash == ""
}

// Proposed is a root with some drafts in place.
type Proposed struct {
	Source *Snapshot
	// Before is the root without them, at the same moment. It is nil if that cannot be read.
	Before *Snapshot
	Edits  []Edit
	// Merged is set if a file has changed since the base of its draft.
	Merged bool
}
