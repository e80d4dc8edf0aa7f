package packed

import (
	"encoding/binary"
	"math/big"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/plangate/plangate/engine/internal/model/values"
)

// Value reads what [Append] wrote. Only this program writes such bytes, so it panics on any others.
func Value(data []byte) cty.Value {
	r := reader{data}
	return r.value()
}

type reader struct{ rest []byte }

func (r *reader) tag() byte {
	tag := r.rest[0]
	r.rest = r.rest[1:]
	return tag
}

func (r *reader) count() int {
	count, size := binary.Uvarint(r.rest)
	r.rest = r.rest[size:]
	return int(count)
}

func (r *reader) bytes() []byte {
	size := r.count()
	data := r.rest[:size]
	r.rest = r.rest[size:]
	return data
}

func (r *reader) value() cty.Value {
	switch tag := r.tag(); tag {
	case tagSensitive:
		return r.value().Mark(values.Sensitive)
	case tagEphemeral:
		return r.value().Mark(values.Ephemeral)
	case tagNull:
		return cty.NullVal(r.typ())
	case tagUnknown:
		t := r.typ()
		refined, err := msgpack.Unmarshal(r.bytes(), t)
		if err != nil {
			return cty.UnknownVal(t) // msgpack bounds the size of refinements, and they are only hints.
		}
		return refined
	case tagString:
		return cty.StringVal(string(r.bytes()))
	case tagBool:
		return cty.BoolVal(r.tag() == 1)
	case tagInteger:
		whole, size := binary.Varint(r.rest)
		r.rest = r.rest[size:]
		// This is the precision of a number that was written in a file or a state.
		return cty.NumberVal(new(big.Float).SetPrec(512).SetInt64(whole))
	case tagNumber:
		number := new(big.Float)
		if err := number.GobDecode(r.bytes()); err != nil {
			panic(err)
		}
		return cty.NumberVal(number)
	case tagMap, tagObject:
		return r.keyed(tag)
	default:
		return r.sequence(tag)
	}
}

func (r *reader) keyed(tag byte) cty.Value {
	count := r.count()
	elements := make(map[string]cty.Value, count)
	for range count {
		key := string(r.bytes())
		elements[key] = r.value()
	}
	switch {
	case tag == tagObject:
		return cty.ObjectVal(elements)
	case count == 0:
		return cty.MapValEmpty(r.typ())
	}
	return cty.MapVal(elements)
}

func (r *reader) sequence(tag byte) cty.Value {
	elements := make([]cty.Value, r.count())
	for i := range elements {
		elements[i] = r.value()
	}
	switch {
	case tag == tagTuple:
		return cty.TupleVal(elements)
	case tag == tagList && len(elements) == 0:
		return cty.ListValEmpty(r.typ())
	case tag == tagList:
		return cty.ListVal(elements)
	case len(elements) == 0:
		return cty.SetValEmpty(r.typ())
	}
	return cty.SetVal(elements)
}

func (r *reader) typ() cty.Type {
	switch r.tag() {
	case tagString:
		return cty.String
	case tagNumber:
		return cty.Number
	case tagBool:
		return cty.Bool
	case tagList:
		return cty.List(r.typ())
	case tagSet:
		return cty.Set(r.typ())
	case tagMap:
		return cty.Map(r.typ())
	case tagTuple:
		elements := make([]cty.Type, r.count())
		for i := range elements {
			elements[i] = r.typ()
		}
		return cty.Tuple(elements)
	case tagObject:
		attributes := map[string]cty.Type{}
		for range r.count() {
			name := string(r.bytes())
			attributes[name] = r.typ()
		}
		return cty.Object(attributes)
	}
	return cty.DynamicPseudoType
}
