package outline

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"cuelang.org/go/cue/literal"

	"github.com/plangate/plangate/engine/internal/lang"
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
	// Numbers holds the spellings that the value can have, if it is a choice among numbers. See Respell.
	Numbers []string
}

// IsEmpty reports whether the formula reads nothing.
func (f *Formula) IsEmpty() bool { return len(f.Reads)+len(f.Shared) == 0 }

// Identity is all that a reader needs to know about the node it reads.
type Identity struct {
	Addr         addr.Addr
	Kind         lang.Kind
	Source, Type string
}

// Read is a reference to a part of a node, or to all of it if Path is empty.
type Read struct {
	Node Identity
	Path []addr.Step
}

// Name spells what is read, such as p.list[0].
func (r Read) Name() string { return string(r.Node.Addr.Append(r.Path...)) }

// IsData reports whether v is a scalar, a list or a struct. Its items need not be.
func (v *Value) IsData() bool { return v.Kind <= Struct }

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
	switch {
	case recorded.Kind == Number:
		recorded.Text = respellNumber(recorded.Text, written)
	case recorded.Kind == List && written.Kind == List:
		recorded.Items = slices.Clone(recorded.Items)
		for i := range min(len(recorded.Items), len(written.Items)) {
			recorded.Items[i] = Respell(recorded.Items[i], &written.Items[i])
		}
	case recorded.Kind == Struct && written.Kind == Struct:
		return respellFields(recorded, written)
	}
	return recorded
}

// respellNumber returns the one spelling that the source has for a number. A choice between 2 and 2.0 has none.
func respellNumber(text string, written *Value) string {
	var spellings []string
	if written.Kind == Number {
		spellings = []string{written.Text}
	} else if written.Formula != nil {
		spellings = slices.Clone(written.Formula.Numbers)
	}
	spellings = slices.Compact(slices.DeleteFunc(spellings, func(other string) bool {
		a, okA := new(big.Rat).SetString(text)
		b, okB := new(big.Rat).SetString(other)
		return !okA || !okB || a.Cmp(b) != 0
	}))
	if len(spellings) == 1 {
		return spellings[0]
	}
	return text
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

// Add adds a field to a struct or the next element to a list, unless the item is Absent.
func (v *Value) Add(l Label, item Value) {
	switch {
	case item.Kind == Absent:
	case v.Kind == List:
		v.Items = append(v.Items, item)
	default:
		v.Set(l.Name, item)
	}
}
