package review

import (
	"github.com/plangate/plangate/engine/internal/model/report"
)

// Review is what a plan does, arranged for the person who must judge it.
type Review struct {
	// Destroyed and Forgotten list the rarest kinds first, so that they stand out.
	Destroyed, Forgotten []Loss
	// Edits are the proposed edits, which admission writes to the root.
	Edits []File
	// Sources say how the source of the plan's nodes changed since they were last applied, apart from Edits.
	Sources []File
	// Groups hold every change of a resource or data source: destructive ones first, and then the odd ones out.
	Groups []Group
	// Outputs are the changes of outputs. Their rows begin at depth 0, with the output's name.
	Outputs []*Change
}

// Loss lists the objects of one type that meet the same fate.
type Loss struct {
	Glyph Glyph
	Type  string
	// Fate is such as "deleted" or "replaced for filename".
	Fate  string
	Addrs []string
}

// File is a difference in one source file.
type File struct {
	Path string
	// Nodes lists the changes that the lines are source of. It is empty for a proposed edit.
	Nodes []string
	// Rows are lines of source. A row that is a Note heads each run of them.
	Rows []Row
}

// Group is changes that one example stands for. Most groups of a small plan have only the example.
type Group struct {
	Example *Change
	// Same make the example's edits, each with its own name in the attributes that OwnName lists.
	Same    []*Change
	OwnName []string
	// Variants make the example's edits, apart from their own rows.
	Variants []Variant
	// Unlike counts the changes in a larger group whose pattern this one breaks. The example's Odd rows say where.
	Unlike int
	// Departures are those rows alone, labelled as a Variant's are, and notes of the rows that the example lacks.
	Departures []Row
}

// Size counts the group's changes.
func (g Group) Size() int { return 1 + len(g.Same) + len(g.Variants) }

// Variant is a change with the rows in which it differs from its group's example. Each is labelled with its path.
type Variant struct {
	Change *Change
	Rows   []Row
}

// Change is one action on one node.
type Change struct {
	report.Change
	Glyph Glyph
	// Header says in words what happens: "web (local_file) must be replaced". Verb is its part after the type.
	Header, Verb string
	// Cautions lists what a person should know before allowing the change.
	Cautions []string
	// Rows are the attributes, at depth 1 and beneath.
	Rows []Row
}

// Glyph opens a row or a change.
type Glyph string

// The glyphs of rows. A change may also have "-/+", "+/-", "<=", "->", "<-", "." or "=".
const (
	Kept    Glyph = ""
	Added   Glyph = "+"
	Removed Glyph = "-"
	Changed Glyph = "~"
)

// Role says what a row is.
type Role string

// The roles.
const (
	// Value is a value on one line, or one line of a text.
	Value Role = "value"
	// Open and Close are the brackets around the rows of a larger value.
	Open  Role = "open"
	Close Role = "close"
	// Fold stands for what is the same: "(12 unchanged lines)".
	Fold Role = "fold"
	// Note is a remark of ours.
	Note Role = "note"
	// Expression is one line of the source of the unknown or secret value above it.
	Expression Role = "expression"
)

// Row is one line of a difference. It reads: Label, Old, " -> " if there are both, New, and Remark.
type Row struct {
	Role  Role
	Glyph Glyph
	Depth int
	// Attribute is the top-level attribute that the row belongs to, and Path the place of its value.
	// A path goes on into JSON and YAML that a string holds: policy.Statement[1].Action[0].
	Attribute, Path string
	// Line is the row's number in a text or source file: the old one if it is removed. Otherwise it is 0.
	Line int
	// Label is the field's name with its colon, padded so that the values of its siblings line up. It may be empty.
	Label string
	// Old is set on a removed row and on a changed value. Every other row has only New.
	Old, New Text
	// Remark is such as "forces replacement".
	Remark string
	// Odd marks where a change breaks the pattern of those like it.
	Odd bool
}

// Text is a value as it is spelt, or a line. It may hold any character, so whoever shows it must escape it.
type Text []Span

// Span is a stretch of a Text.
type Span struct {
	Text string
	Kind SpanKind
}

// SpanKind says how a span should look.
type SpanKind string

// The kinds of spans.
const (
	Plain SpanKind = ""
	// Differs is the part that the other side lacks.
	Differs SpanKind = "differs"
	// Folded stands for characters that are left out: "…(300 unchanged characters)…".
	Folded SpanKind = "folded"
	// Unknown and Secret are "(known after apply)" and "(sensitive value)".
	Unknown SpanKind = "unknown"
	Secret  SpanKind = "secret"
)
