package packed

import (
	"encoding/binary"
	"maps"
	"math/big"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/plangate/plangate/engine/internal/model/values"
)

// Each value and each type starts with one of these.
const (
	tagSensitive byte = iota + 1
	tagEphemeral
	tagNull
	tagUnknown
	tagDynamic
	tagString
	tagNumber
	tagInteger
	tagBool
	tagList
	tagSet
	tagMap
	tagTuple
	tagObject
)

// Append adds the packed form of v to b.
func Append(b []byte, v cty.Value) []byte {
	if v.IsMarked() {
		if v.HasMark(values.Sensitive) {
			b = append(b, tagSensitive)
		}
		if v.HasMark(values.Ephemeral) {
			b = append(b, tagEphemeral)
		}
		v, _ = v.Unmark()
	}
	t := v.Type()
	switch {
	case !v.IsKnown():
		// Only msgpack spells refinements, such as a known prefix. It fails on no unknown value.
		refinements, _ := msgpack.Marshal(v, t)
		return AppendText(AppendType(append(b, tagUnknown), t), string(refinements))
	case v.IsNull():
		return AppendType(append(b, tagNull), t)
	case t == cty.String:
		return AppendText(append(b, tagString), v.AsString())
	case t == cty.Number:
		return appendNumber(b, v.AsBigFloat())
	case t == cty.Bool && v.True():
		return append(b, tagBool, 1)
	case t == cty.Bool:
		return append(b, tagBool, 0)
	}
	count := v.LengthInt()
	b = binary.AppendUvarint(append(b, containerTag(t)), uint64(count))
	if count == 0 && t.IsCollectionType() {
		return AppendType(b, t.ElementType())
	}
	keyed := t.IsObjectType() || t.IsMapType()
	for key, element := range v.Elements() {
		if keyed {
			b = AppendText(b, key.AsString())
		}
		b = Append(b, element)
	}
	return b
}

func appendNumber(b []byte, number *big.Float) []byte {
	if whole, accuracy := number.Int64(); accuracy == big.Exact {
		return binary.AppendVarint(append(b, tagInteger), whole)
	}
	exact, _ := number.GobEncode() // It never fails.
	return AppendText(append(b, tagNumber), string(exact))
}

// AppendText adds a string to b, after its length.
func AppendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// AppendType adds the packed form of a type to b. It leaves out which attributes are optional.
func AppendType(b []byte, t cty.Type) []byte {
	switch {
	case t == cty.String:
		return append(b, tagString)
	case t == cty.Number:
		return append(b, tagNumber)
	case t == cty.Bool:
		return append(b, tagBool)
	case t.IsCollectionType():
		return AppendType(append(b, containerTag(t)), t.ElementType())
	case t.IsTupleType():
		b = binary.AppendUvarint(append(b, tagTuple), uint64(t.Length()))
		for _, element := range t.TupleElementTypes() {
			b = AppendType(b, element)
		}
		return b
	case t.IsObjectType():
		attributes := t.AttributeTypes()
		b = binary.AppendUvarint(append(b, tagObject), uint64(len(attributes)))
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			b = AppendType(AppendText(b, name), attributes[name])
		}
		return b
	}
	return append(b, tagDynamic)
}

func containerTag(t cty.Type) byte {
	switch {
	case t.IsListType():
		return tagList
	case t.IsSetType():
		return tagSet
	case t.IsMapType():
		return tagMap
	case t.IsTupleType():
		return tagTuple
	}
	return tagObject
}
