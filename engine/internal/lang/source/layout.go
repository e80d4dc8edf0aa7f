package source

import "strings"

// Layout is a language's rules for which files make up a specification. Its paths have slashes.
type Layout interface {
	// Name is the language's name in messages, such as "CUE".
	Name() string
	// Extension is that of the source files in messages, such as ".cue".
	Extension() string
	// IsSource reports whether a file of that name is written in the language.
	// Any other file of a snapshot is data that a source file embeds.
	IsSource(path string) bool
	// ModuleDir returns the directory at or above root whose files the root may use.
	// It is absolute, with links resolved.
	ModuleDir(root string) string
	// Scan finds what a source file needs of other files. It runs once for each version of a file.
	Scan(text []byte) Head
	// Collect keeps the files of the specification, starting from the tree's root.
	Collect(tree *Tree) error
	// OwnFileProblem says why a root-relative path is not one of the root's own source files, or returns "".
	// It completes a sentence that starts with the path.
	OwnFileProblem(path string) string
	// ProposalProblem says why a plain path inside the root may not be proposed, or returns "".
	// A file that is not source must also be one that the specification embeds or reads.
	ProposalProblem(path string) string
}

// OpenLayout is the Layout of a language that has no module to keep its files in. A path or a link may lead out of
// the root, a file's bytes count as they are, and an evaluation may ask for more: see [Reader.Extend].
type OpenLayout interface {
	Layout
	// CollectDir keeps the source files of a directory, and what they call for.
	CollectDir(tree *Tree, dir string) error
}

// Head is what a source file says of its place among other files.
type Head struct {
	// Package is the name of the package that the file belongs to, if it gives one.
	Package string
	Imports []Import
	Embeds  []Embed
}

// Import is a file's use of another package.
type Import struct {
	Path, Package string
	// Version is the major version that the import asks for, if any.
	Version      string
	Line, Column int
}

// Embed is a file's use of other files as data. Name is relative to the file's directory.
type Embed struct {
	Name string
	Glob bool
}

// IsAnySource reports whether a file is named as the source of any language is. As data of a root in another
// language, it could change which language that root is taken to be in.
func IsAnySource(path string) bool {
	path = strings.TrimSuffix(strings.ToLower(strings.TrimRight(path, ". ")), ".json")
	return strings.HasSuffix(path, ".cue") || strings.HasSuffix(path, ".tf") || strings.HasSuffix(path, ".tofu")
}
