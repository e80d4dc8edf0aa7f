package lang

import (
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Quoter is a Language whose source a review can quote. It reads syntax alone, and only files that have evaluated.
// It may take a name for more declarations than it means: a review then shows more, and never less.
type Quoter interface {
	// Sketch returns what a file declares and mentions, or nil if it is not one that can be quoted.
	Sketch(file snapshot.File) *Sketch
	// Locate returns the path of a node's own declarations, and the names that Caller stands for in its mentions.
	Locate(node *Node) (path, callers []string)
	// ReadFile returns the content of a file that a Mention names.
	ReadFile(src *snapshot.Snapshot, name string) ([]byte, bool)
}

// Labels of a path that no source can spell.
const (
	// AnyLabel ends the path of a declaration that may apply to every label, as a pattern does.
	AnyLabel = "\x00any"
	// Caller stands in a mention for each of the calls that lead to the node's module.
	Caller = "\x00caller"
	// SomeFile stands in a mention for a file of data whose path is computed.
	SomeFile = "\x00file"
)

// Span is the bytes of a file from Start up to End.
type Span struct{ Start, End int }

// Holds reports whether inner lies within s.
func (s Span) Holds(inner Span) bool { return s.Start <= inner.Start && inner.End <= s.End }

// Point is a line and a column, as the language counts them in a node's positions.
type Point struct{ Line, Column int }

// Sketch is the syntax of one file, as far as quoting needs it.
type Sketch struct {
	Declarations []Declaration
	// Values gives the text of the value that a position of a node or an attribute may point at.
	Values   map[Point][]Span
	Mentions []Mention
	// Literals are the texts between quotes and interpolations, the numbers, and the comments.
	Literals []Literal
	// Secrets are the expressions and declarations that the syntax alone shows to be secret.
	Secrets []Span
	// IsData is set, and nothing else, for a source file that a review can only treat as a file of data.
	IsData bool
}

// Declaration is a piece of source that sets what is at a path. One piece may be listed under several.
type Declaration struct {
	Span
	Path []string
	// Divided is set if each of its parts is listed too, so that a mention of one does not draw on the others.
	Divided bool
	// DefaultOf is the name of the operand whose value it gives, unless that is set elsewhere.
	DefaultOf string
}

// Mention is a name in an expression. One of Path, Local, File and Tag says what it means.
type Mention struct {
	// At is its offset.
	At   int
	Path []string
	// MayBeNode says that Path is also the address of a node, if there is one. Another node's source is its own.
	MayBeNode bool
	// Local is a declaration inside the one that holds the mention.
	Local Span
	// Loops says that Local is the head of a loop. What it draws on is about all its nodes, and not this one.
	Loops bool
	// File is a file that is read. Its text is quoted only if it is a Template, since data may be secret.
	File     string
	Template bool
	// Tag is the name of a tag that may set the value.
	Tag string
}

// Literal is text that may be a secret.
type Literal struct {
	Span
	// Text is what it means, without escapes and indentation.
	Text      string
	IsComment bool
}
