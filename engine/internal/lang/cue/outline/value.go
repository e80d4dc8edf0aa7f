package outline

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strconv"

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
	Invalid    // Text says why; a struct or list keeps its Items
	Reference  // the one read of its Formula, as it is
	Expression // what CUE gives at this place, once all that its Formula reads is known
)

// Value is data, or data with gaps for what reads other nodes.
type Value struct {
	Kind  Kind
	Text  string
	Keys  []string
	Items []Value
	Pos   fault.Position
	// Formula, on a Struct or List, holds what decides whether it is there.
	Formula *Formula
	// Check, on a Struct or List, holds what its validators read.
	Check *Formula
	// Related holds the other places involved in an Invalid value.
	Related []fault.Position
	// Plain says that the Text of an Invalid value quotes no value.
	Plain bool
}

// Formula is the part of a Value that reads other nodes.
type Formula struct {
	Reads []Read
	// Shared holds further reads, as indexes into Delta.Shared. Many readers of one group share its list.
	Shared []int
	// Optional says that the reads also decide whether the value is there.
	Optional bool
	// Digest covers the source that the value is computed from.
	Digest string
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
}

// Name spells what is read, such as p.list[0].
func (r Read) Name() string { return string(r.Node.Addr.Append(r.Path...)) }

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
	if len(v.Keys) > 0 || step.Index >= len(v.Items) {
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

// AppendMeaning appends a text that differs for any two values which may evaluate differently.
// It leaves out where a value is written, and the order of a struct's fields, which does not reach a provider.
func (v *Value) AppendMeaning(b []byte) []byte {
	b = strconv.AppendQuote(append(b, byte(v.Kind)), v.Text)
	for _, formula := range []*Formula{v.Formula, v.Check} {
		if formula != nil {
			b = strconv.AppendQuote(b, formula.Digest)
		}
	}
	if v.Kind == Reference {
		b = fmt.Appendf(b, "%q%q", v.Formula.Reads[0].Name(), v.Formula.Reads[0].Node)
	}
	items := make([][]byte, len(v.Items))
	for i := range items {
		if len(v.Keys) > 0 {
			items[i] = strconv.AppendQuote(nil, v.Keys[i])
		}
		items[i] = v.Items[i].AppendMeaning(items[i])
	}
	if len(v.Keys) > 0 {
		slices.SortFunc(items, bytes.Compare)
	}
	return append(append(b, bytes.Join(items, nil)...), ';')
}

// AppendCUE appends data as a CUE literal. What is not known is written as _.
func (v *Value) AppendCUE(b []byte) []byte { return v.appendCUE(b, "") }

// AppendOpen is AppendCUE for data that stands in a definition, and must not be closed by it.
func (v *Value) AppendOpen(b []byte) []byte { return v.appendCUE(b, "...") }

func (v *Value) appendCUE(b []byte, tail string) []byte {
	switch v.Kind {
	case Null:
		return append(b, "null"...)
	case Bool, Number:
		return append(b, v.Text...)
	case String:
		return literal.String.Append(b, v.Text)
	case List:
		b = append(b, '[')
		for i := range v.Items {
			b = append(v.Items[i].appendCUE(b, tail), ',')
		}
		return append(b, ']')
	case Struct:
		b = append(b, '{')
		for i, key := range v.Keys {
			b = append(literal.String.Append(b, key), ':')
			b = append(v.Items[i].appendCUE(b, tail), ',')
		}
		return append(append(b, tail...), '}')
	default:
		return append(b, '_')
	}
}

// Respell returns recorded data with the numbers and the order of fields that the source gave it.
// A provider keeps neither: it returns {b: 2.0, a: 3.10} as {a: 3.1, b: 2}.
func Respell(recorded Value, written *Value) Value {
	if recorded.Kind != written.Kind {
		return recorded
	}
	switch recorded.Kind {
	case Number:
		a, okA := new(big.Rat).SetString(recorded.Text)
		b, okB := new(big.Rat).SetString(written.Text)
		if okA && okB && a.Cmp(b) == 0 {
			recorded.Text = written.Text
		}
	case List:
		recorded.Items = slices.Clone(recorded.Items)
		for i := range min(len(recorded.Items), len(written.Items)) {
			recorded.Items[i] = Respell(recorded.Items[i], &written.Items[i])
		}
	case Struct:
		return respellFields(recorded, written)
	default:
	}
	return recorded
}

func respellFields(recorded Value, written *Value) Value {
	out := Value{Kind: Struct}
	left := make(map[string]int, len(recorded.Keys))
	for i, key := range recorded.Keys {
		left[key] = i
	}
	for i, key := range written.Keys {
		if at, ok := left[key]; ok {
			out.Set(key, Respell(recorded.Items[at], &written.Items[i]))
			delete(left, key)
		}
	}
	for i, key := range recorded.Keys {
		if _, ok := left[key]; ok {
			out.Set(key, recorded.Items[i])
		}
	}
	return out
}

// RespellNode is Respell for the attributes of a node, which stay in order of name.
func RespellNode(id Identity, recorded Value, body *Value) Value {
	recorded.Items = slices.Clone(recorded.Items)
	for i, name := range recorded.Keys {
		if id.Type == "builtin_value" && name == "output" {
			name = "input" // The one is defined as the other.
		}
		if written, ok := body.Field(name); ok {
			recorded.Items[i] = Respell(recorded.Items[i], written)
		}
	}
	return recorded
}

// Set adds a field to a struct that lacks it.
func (v *Value) Set(name string, item Value) {
	v.Keys = append(v.Keys, name)
	v.Items = append(v.Items, item)
}
