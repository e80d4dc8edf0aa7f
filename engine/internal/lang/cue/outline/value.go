package outline

import (
	"slices"

	"cuelang.org/go/cue/literal"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Kind says what a Value is.
type Kind uint8

// The kinds up to Struct are data.
const (
	Null   Kind = iota
	Bool        // Text is true or false
	Number      // Text is decimal, with every digit
	String
	Bytes
	List   // Items
	Struct // Keys and Items

	Absent     // a field or element that is not there
	Unknown    // not known yet; Formula, if any, has what it waits for
	Secret     // withheld from the worker
	Invalid    // Text says why
	Reference  // the one read of its Formula, as it is
	Template   // Items, joined into a string
	Expression // the term of its Formula
	Guarded    // the last of Items if all before it are true, else absent
)

// Value is data, or a recipe for data.
type Value struct {
	Kind    Kind
	Text    string
	Keys    []string
	Items   []Value
	Pos     fault.Position
	Formula *Formula
	// Related holds the other places involved in an Invalid value.
	Related []fault.Position
	// Plain says that the Text of an Invalid value quotes no value.
	Plain bool
}

// Formula is the part of a Value that reads other nodes.
type Formula struct {
	Reads []Read
	// Term is an index into the Terms that came with the value.
	Term int
	// Boxed says that the term gives {v: value}, or {} for a field that is absent.
	Boxed bool
	// Asserted says that the term need only be free of conflicts.
	Asserted bool
}

// Identity is all that a reader needs to know about the node it reads.
type Identity struct {
	Addr               addr.Addr
	Kind, Source, Type string
}

// Read is a reference to a part of a node, or to all of it if Path is empty.
type Read struct {
	Node Identity
	Path []addr.Step
	Pos  fault.Position
}

// Term is a closed CUE expression: it refers to nothing but other terms.
type Term struct {
	// Text holds a Hole for each of Deps, in order.
	Text string
	Deps []int
	// Closed terms are evaluated as definitions.
	Closed bool
	// Import makes the term a package of CUE's standard library.
	Import string
	// Read makes the term stand for a value of another node.
	Read *Read
	// Scalar terms are a literal, which is written in place.
	Scalar bool
	// Marks maps Text to the source, in order.
	Marks []Mark
}

// Fill makes a term that stands for a value of another node into that value.
func (t *Term) Fill(data *Value) {
	t.Text, t.Read, t.Scalar = string(data.AppendCUE(nil)), nil, data.Kind < List
}

// Hole is the place of a dependency in a term's text.
const Hole = '\x00'

// Missing is CUE for a reference to something that is not there.
func Missing(name string) string { return "{}[" + literal.String.Quote(name) + "]" }

// Mark says where the text from Offset on was written.
type Mark struct {
	Offset int
	Pos    fault.Position
}

// Field returns a struct's field.
func (v *Value) Field(name string) (*Value, bool) {
	if i := slices.Index(v.Keys, name); i >= 0 {
		return &v.Items[i], true
	}
	return nil, false
}

// Step returns the field or element that a step leads to.
func (v *Value) Step(step addr.Step) (*Value, bool) {
	if !step.IsIndex {
		return v.Field(step.Label)
	}
	if v.Kind != List || step.Index >= len(v.Items) {
		return nil, false
	}
	return &v.Items[step.Index], true
}

// Walk visits v and then all within it.
func (v *Value) Walk(visit func(*Value)) {
	visit(v)
	for i := range v.Items {
		v.Items[i].Walk(visit)
	}
}

// Holds reports whether v or anything within it is of that kind.
func (v *Value) Holds(kind Kind) (found bool) {
	v.Walk(func(part *Value) { found = found || part.Kind == kind })
	return found
}

// AppendCUE appends data as a CUE literal.
func (v *Value) AppendCUE(b []byte) []byte {
	switch v.Kind {
	case Null:
		return append(b, "null"...)
	case Bool, Number:
		return append(b, v.Text...)
	case String:
		return literal.String.Append(b, v.Text)
	case Bytes:
		return literal.Bytes.Append(b, v.Text)
	case List:
		b = append(b, '[')
		for i := range v.Items {
			b = append(v.Items[i].AppendCUE(b), ',')
		}
		return append(b, ']')
	case Struct:
		b = append(b, '{')
		for i, key := range v.Keys {
			b = append(literal.String.Append(b, key), ':')
			b = append(v.Items[i].AppendCUE(b), ',')
		}
		return append(b, '}')
	default:
		return append(b, Missing(v.Text)...)
	}
}
